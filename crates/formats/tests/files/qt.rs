//! Qt's translation files.

use crate::assert_refused;
use crate::bilingual_units::redraft;
use crate::units::Files;

/// A file with one context for each of `contexts`, which is a name and its messages' children.
fn file(language: &str, contexts: &[(&str, &[&str])]) -> String {
    let message = |children: &&str| {
        let plural = if children.contains("%n") { " numerus=\"yes\"" } else { "" };
        format!("\n    <message{plural}>\n        {}\n    </message>", children.replace('|', "\n        "))
    };
    let context = |(name, messages): &(&str, &[&str])| {
        format!("\n<context>\n    <name>{name}</name>{}\n</context>", String::from_iter(messages.iter().map(message)))
    };
    let contexts = String::from_iter(contexts.iter().map(context));
    format!("<?xml version=\"1.0\"?>\n<!DOCTYPE TS>\n<TS version=\"2.1\"{language}>{contexts}\n</TS>\n")
}

fn qt<'a>(source: &'a str, target: Option<&'a str>) -> Files<'a> {
    Files { name: "a.ts", to: "de", source, target }
}

const GERMAN: &str = " language=\"de\"";
const OPEN: &str = "<source>&amp;Open</source>|<comment>gate</comment>|<extracomment>A verb</extracomment>|\
                    <translation type=\"unfinished\"></translation>";
const FEED: &str = "<source>Feed</source>|<translation type=\"unfinished\"></translation>";
const FED: &str = "<source>Feed</source>|<translation>Füttern</translation>";
const GOATS: &str = "<source>%n goat(s)</source>|<translation type=\"unfinished\"></translation>";
const GONE: &str = "<source>Shear</source>|<translation type=\"vanished\">Scheren</translation>";

fn with(message: &str, draft: &str) -> String {
    message.replace("></translation>", &format!(">{draft}</translation>"))
}

#[test]
fn only_the_chosen_messages_and_their_contexts_are_added() {
    let source = file("", &[("Gate", &[OPEN]), ("Barn", &[OPEN, FEED, GOATS])]);
    let target = file(GERMAN, &[("Barn", &[FED])]);
    let files = qt(&source, Some(&target));
    assert_eq!(files.missing(), ["Gate|&Open|gate", "Barn|&Open|gate", "Barn|%n goat(s)"]);
    assert_eq!(files.unit("Gate|&Open|gate").comment.as_deref(), Some("A verb"));
    assert_eq!(files.drafted(&[]), target);
    let open = with(OPEN, "Ü&amp;Open");
    let expected = file(GERMAN, &[("Gate", &[&open]), ("Barn", &[&open, FED])]);
    assert_eq!(files.drafted(&["Gate|&Open|gate", "Barn|&Open|gate"]), expected);
    let crlf = target.replace('\n', "\r\n");
    assert_eq!(
        qt(&source, Some(&crlf)).drafted(&["Gate|&Open|gate", "Barn|&Open|gate"]),
        expected.replace('\n', "\r\n")
    );
    assert_eq!(qt(&source, None).drafted(&["Gate|&Open|gate"]), file(GERMAN, &[("Gate", &[&open])]));
}

#[test]
fn a_plural_has_as_many_forms_as_qt_gives_its_language() {
    let source = file("", &[("Barn", &[GOATS])]);
    for (to, count) in [("de", 2), ("tr", 1), ("hu", 1), ("pl", 3), ("cy", 5), ("ar", 6), ("he", 2), ("mk", 3)] {
        let forms = "|    <numerusform>Ü%n goat(s)</numerusform>".repeat(count) + "|";
        let expected = file(&format!(" language=\"{to}\""), &[("Barn", &[&with(GOATS, &forms)])]);
        assert_eq!(Files { to, ..qt(&source, None) }.translated(), expected);
    }
}

#[test]
fn an_english_file_gives_the_singular_and_the_plural_and_a_persons_form_stays() {
    let plural = |mark: &str, one: &str, other: &str| {
        format!(
            "<source>%n goat(s)</source>|<translation{mark}>|    <numerusform>{one}</numerusform>\
                |    <numerusform>{other}</numerusform>|</translation>"
        )
    };
    let source = file(" language=\"en\"", &[("Barn", &[&plural("", "%n goat", "%n goats")])]);
    let target = file(GERMAN, &[("Barn", &[&plural("", "Eine Ziege", "")])]);
    let expected = file(GERMAN, &[("Barn", &[&plural(" type=\"unfinished\"", "Eine Ziege", "Ü%n goats")])]);
    assert_eq!(qt(&source, Some(&target)).drafted(&["Barn|%n goat(s)"]), expected);
}

#[test]
fn a_draft_records_its_old_source_until_it_is_approved() {
    let variants = "<source>Feed</source>|<translation variants=\"yes\"><lengthvariant>Füttern</lengthvariant>\
                    <lengthvariant>F.</lengthvariant></translation>";
    let target = file(GERMAN, &[("Barn", &[variants])]);
    assert_eq!(qt(&target, None).pairs(), ["Feed = Füttern"]);
    let drafted = qt(&target, Some(&target)).changed("Barn|Feed", redraft("\"Gib\u{1b}\"\u{a0}<b>", "Feed it"));
    let text = "&quot;Gib<byte value=\"x1b\"/>&quot;&#xa0;&lt;b&gt;";
    let marked = format!(
        "<source>Feed</source>|<oldsource>Feed it</oldsource>|<translation type=\"unfinished\">{text}</translation>"
    );
    assert_eq!(drafted, file(GERMAN, &[("Barn", &[&marked])]));
    let files = qt(&drafted, Some(&drafted));
    let unit = files.unit("Barn|Feed");
    assert_eq!(
        (&*unit.translation.texts[0], &*unit.previous_source.unwrap()[0]),
        ("\"Gib\u{1b}\"\u{a0}<b>", "Feed it")
    );
    assert!(unit.is_unreviewed && files.pairs().is_empty());
    assert_eq!(files.approved("Barn|Feed"), file(GERMAN, &[("Barn", &[&FED.replace("Füttern", text)])]));
}

#[test]
fn vanished_messages_are_obsolete_and_one_that_returns_keeps_its_translation() {
    let target = file(GERMAN, &[("Barn", &[FED, GONE]), ("Shed", &[FED])]);
    let source = file("", &[("Barn", &[FEED])]);
    assert_eq!(qt(&source, Some(&target)).obsolete(), ["Barn|Shear", "Shed|Feed"]);
    assert_eq!(qt(&source, Some(&target)).pruned(), file(GERMAN, &[("Barn", &[FED])]));
    let source = file("", &[("Barn", &[&FEED.replace("Feed", "Shear")])]);
    assert_eq!(qt(&source, Some(&target)).drafted(&["Barn|Shear"]), target.replace(" type=\"vanished\"", ""));
}

#[test]
fn relative_locations_keep_their_meaning() {
    let at = |attributes: &str, message: &str| format!("<location {attributes}/>|{message}");
    let source = file(
        "",
        &[("Barn", &[&at("filename=\"a.cpp\" line=\"4\"", OPEN), &at("filename=\"a.cpp\" line=\"9\"", FEED)])],
    );
    let target = file(GERMAN, &[("Barn", &[&at("filename=\"a.cpp\" line=\"+9\"", FED)])]);
    let open = at("filename=\"a.cpp\" line=\"+4\"", &with(OPEN, "Ü&amp;Open"));
    let drafted = qt(&source, Some(&target)).drafted(&["Barn|&Open|gate"]);
    assert_eq!(drafted, file(GERMAN, &[("Barn", &[&open, &at("line=\"+5\"", FED)])]));
    assert_eq!(qt(&file("", &[("Barn", &[FEED])]), Some(&drafted)).pruned(), target);
}

#[test]
fn a_message_with_an_id_is_stale_when_its_source_differs() {
    let with_id =
        |language, message: &str| file(language, &[("", &[message])]).replace("<message>", "<message id=\"feed\">");
    let source = with_id("", &FEED.replace("Feed", "Feed all"));
    let target = with_id(GERMAN, FED);
    assert_eq!(qt(&source, Some(&target)).unit("feed").previous_source.unwrap(), ["Feed"]);
    assert_eq!(
        qt(&source, Some(&target)).drafted(&["feed"]),
        with_id(GERMAN, &with(&FEED.replace("Feed", "Feed all"), "ÜFeed all"))
    );
}

#[test]
fn an_existing_output_gains_what_it_lacks() {
    let source = file("", &[("Barn", &[OPEN, FEED])]);
    let unused = FEED.replace("Feed", "Milk");
    let target = file(GERMAN, &[("Barn", &[FED, &unused])]);
    let expected = file(GERMAN, &[("Barn", &[&with(OPEN, "Ü&amp;Open"), FED, &unused])]);
    assert_eq!(qt(&source, Some(&target)).translated(), expected);
}

#[test]
fn what_is_no_sound_file_for_the_language_is_refused() {
    assert_refused(qt("export const a: Array<string> = [];", None).units(), "if it is TypeScript");
    let source = file("", &[("Barn", &[OPEN, FEED, GOATS])]);
    let refused = |target: String, words| assert_refused(qt(&source, Some(&target)).units(), words);
    refused(file(" language=\"fr\"", &[]), "a.ts:3: its language is fr");
    refused(file(GERMAN, &[("Barn", &[FED, &with(FEED, "Nähren")])]), "a.ts:10: line 6 has this message too");
    refused(file(GERMAN, &[("Barn", &[&with(FEED, "<b>Gib</b>")])]), "a.ts:8: <translation> holds an element");
    refused(file(GERMAN, &[]).replace("</TS>", "<<<<<<< a\n=======\n>>>>>>> b\n</TS>"), "a.ts:4: this is the marker");
    qt(&source, Some(&file(GERMAN, &[("Barn", &[FED, GONE, GOATS])]))).check_damaged();
}
