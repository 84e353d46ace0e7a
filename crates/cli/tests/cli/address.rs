//! Drafts address the reader as the memory does, or as `--formality` says.

use crate::Desk;

const FORMAL: &str = "en\tde
Choose a file\tWählen Sie eine Datei
Choose a name\tWählen Sie einen Namen
Open a file\tÖffnen Sie eine Datei
Open a picture\tÖffnen Sie ein Bild
";
const OPTIONS: &str = "--from en --to de --memory formal.tsv";

#[test]
fn a_stated_formality_is_stored_with_the_engine_and_leaves_exact_matches_alone() {
    let desk = Desk::new();
    desk.write("formal.tsv", FORMAL);
    let (formal, informal) = ("Wählen Sie ein Bild\n", "Wähle ein Bild\n");
    assert_eq!(desk.translate(OPTIONS, "Choose a picture\n"), formal);
    assert_eq!(desk.translate(&format!("{OPTIONS} --formality Informal"), "Choose a picture\n"), informal);
    desk.run(&format!("build engine {OPTIONS} --formality informal"));
    desk.run("learn engine --pair Hello Hallo");
    assert_eq!(desk.json("info engine --json")["formality"], "informal");
    assert_eq!(desk.translate("--engine engine", "Choose a picture\n"), informal);
    assert_eq!(desk.translate("--engine engine --formality formal", "Choose a picture\n"), formal);
    assert_eq!(desk.translate("--engine engine", "Choose a file\n"), "Wählen Sie eine Datei\n");
}
