//! What is done for a file as a whole, and for a message with branches.

use crate::Desk;

const OPTIONS: &str = "--from en --to de --memory old.tsv";

#[test]
fn the_notes_of_a_large_job_say_what_to_review_first() {
    let desk = Desk::new();
    desk.write("old.tsv", "en\tde\nOpen the file\tDatei öffnen\nClose the file\tDatei schließen\n");
    let mut sources = Vec::from_iter((10..30).map(|number| format!("Open {number}")));
    sources.extend(["Easing", "Keyframe", "Keyframe easing"].map(String::from));
    let catalogue =
        |sources: &[String]| String::from_iter(sources.iter().map(|one| format!("msgid \"{one}\"\nmsgstr \"\"\n\n")));
    desk.write("large.po", catalogue(&sources));
    let drafted = desk.run(&format!("translate {OPTIONS} large.po"));
    let marked = drafted.split("\n\n").filter(|message| message.contains("review first"));
    assert_eq!(Vec::from_iter(marked.filter_map(|message| message.split('"').nth(1))), ["Open 10", "Keyframe easing"]);
    desk.write("small.po", catalogue(&sources[10..]));
    assert!(!desk.run(&format!("translate {OPTIONS} small.po")).contains("review first"));
}

#[test]
fn each_branch_gets_its_exact_match_from_the_whole_message() {
    let desk = Desk::new();
    let source = "Delete {n, plural, one {this goat} other {these # goats}}?";
    desk.write(
        "old.tsv",
        format!("en\tde\n{source}\t{{n, plural, one {{Diese Ziege}} other {{Diese # Ziegen}}}} entfernen?\n"),
    );
    desk.write("a.json", format!("{{\"a\": \"{source}\"}}"));
    let expected = "{\"a\": \"{n, plural, one {Diese Ziege entfernen?} other {Diese # Ziegen entfernen?}}\"}";
    assert_eq!(desk.run(&format!("translate {OPTIONS} a.json")), expected);
}
