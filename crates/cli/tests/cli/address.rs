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

#[test]
fn phrases_take_the_stated_form_of_address_from_a_rarer_pair() {
    let desk = Desk::new();
    let nouns = [("file", "archivo"), ("name", "nombre"), ("colour", "color"), ("text", "texto"), ("mode", "modo")];
    let formal =
        String::from_iter(nouns.map(|(source, target)| format!("Select a {source}\tSeleccione un {target}\n")));
    desk.write(
        "es.tsv",
        format!("en\tes\n{formal}Select a user\tSelecciona un usuario\nOpen a book\tAbrir un libro\n"),
    );
    for (formality, draft) in [("formal", "Seleccione un libro\n"), ("informal", "Selecciona un libro\n")] {
        assert_eq!(
            desk.translate(&format!("--from en --to es --memory es.tsv --formality {formality}"), "Select a book\n"),
            draft
        );
    }
}
