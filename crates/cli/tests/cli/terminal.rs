//! Control characters in a file, which a terminal would obey.

use crate::Desk;

const CLEAR: &str = "\u{1b}[2J";

#[test]
fn messages_and_reports_spell_out_control_characters_and_data_keeps_them() {
    let desk = Desk::new();
    desk.write("en", format!("the {CLEAR} vault\n"));
    desk.write("de", format!("der {CLEAR} Tresor\n"));
    desk.run("build engine --from en --to de --parallel en de");
    assert_eq!(desk.run("translate --engine engine en"), desk.read("de"));

    desk.write("bad.po", format!("msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=x{CLEAR}\\n\"\n"));
    let word = |tag: &str| format!("1\tgo\tgo\t{tag}\t_\t_\t0\troot\t_\t_\n\n");
    desk.write("train", word("VERB"));
    desk.write("test", word(CLEAR));
    desk.run("tag train train -o tagger --hidden 4 --embedding 4 --epochs 1");
    for line in [
        "translate --engine engine bad.po".to_owned(),
        "tag eval tagger test".to_owned(),
        format!("info {CLEAR}"),
        format!("info engine {CLEAR}"),
    ] {
        let output = desk.command(&line).output().unwrap();
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(shown.contains(r"\u001b") && !shown.contains('\u{1b}'), "{line:?}: {shown:?}");
    }
}
