//! A translator's own texts, put back into PO and XLIFF.

use lichen_formats::{Catalogue, Target};

use crate::{assert_refused, folder, memory, shown};

fn target(text: &str, is_confirmed: bool) -> Target {
    Target { text: text.to_owned(), is_confirmed }
}

fn reviewed_po(entries: &str, messages: &[&[Target]]) -> String {
    let mut catalogue = Catalogue::read(folder(&[("a.po", entries.as_bytes())]).path().join("a.po")).unwrap();
    messages.iter().enumerate().for_each(|(index, forms)| catalogue.set_targets(index, forms));
    String::from_utf8(catalogue.to_bytes()).unwrap()
}

/// Each segment as `source = target`, with a `!` if it is confirmed; the file with `targets`; and those left out.
fn reviewed(xliff: &str, targets: &[Target]) -> (Vec<String>, String, Vec<usize>) {
    let document = crate::read_document(&folder(&[("a.xlf", xliff.as_bytes())]).path().join("a.xlf")).unwrap();
    let languages = &crate::languages("en", "de");
    let (passages, given): (Vec<_>, Vec<_>) = document.segments(languages).unwrap().into_iter().unzip();
    assert_eq!(document.with_targets(languages, &given).unwrap().0, xliff.as_bytes());
    let listed = passages.iter().zip(&given).map(|(passage, target)| {
        format!("{} = {}{}", passage.source(), target.text, if target.is_confirmed { "!" } else { "" })
    });
    let (bytes, left_out) = document.with_targets(languages, targets).unwrap();
    (listed.collect(), String::from_utf8(bytes).unwrap(), left_out)
}

fn version_1(units: &str) -> String {
    format!(
        r#"<xliff version="1.2"><file source-language="en" target-language="de"><body>{units}</body></file></xliff>"#
    )
}

#[test]
fn confirming_a_message_takes_out_its_flag_and_its_previous_source() {
    for (before, after) in [
        ("#: a.c:1\n#, fuzzy, c-format\n#| msgid \"old\"\n", "#: a.c:1\n#, c-format\n"),
        ("# note\r\n#, c-format fuzzy, range: 1..9\r\n", "# note\r\n#, c-format, range: 1..9\r\n"),
        ("#, fuzzy\n#: fuzzy.c:2\n", "#: fuzzy.c:2\n"),
    ] {
        let entry = "msgid \"new\" msgstr \"n\"  \"eu\"";
        assert_eq!(reviewed_po(&format!("{before}{entry}"), &[&[target("neu", true)]]), format!("{after}{entry}"));
    }
}

#[test]
fn a_message_is_fuzzy_until_all_its_forms_are_confirmed() {
    let plural = |flags: &str, [one, many]: [&str; 2]| {
        format!("{flags}msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[0] \"{one}\"\nmsgstr[1] \"{many}\"\n")
    };
    let old = plural("", ["x", "y"]);
    assert_eq!(reviewed_po(&old, &[&[target("x", true), target("z", false)]]), plural("#, fuzzy\n", ["x", "z"]));
    assert_eq!(reviewed_po(&old, &[&[target("x", true), target("\"z", true)]]), plural("", ["x", "\\\"z"]));
    assert_eq!(reviewed_po(&old, &[&[Target::default(), Target::default()]]), plural("", ["", ""]));
}

#[test]
fn xliff_1_keeps_what_is_closed_and_takes_no_broken_codes() {
    let units = [
        r#"<trans-unit id="1"><source>Open <g id="a">it</g></source></trans-unit>"#,
        r#"<trans-unit id="2" approved="yes"><source>Yes</source><target>Ja</target></trans-unit>"#,
        r#"<trans-unit id="3"><source>No<x id="b"/></source><target state="needs-review-translation" state-qualifier="mt-suggestion">N&#101;in<x id="b" /></target></trans-unit>"#,
        r#"<trans-unit id="4"><source>Close</source><target state="translated">Zu</target></trans-unit>"#,
        r#"<trans-unit id="5"><source><g id="c">Save</g></source></trans-unit>"#,
    ];
    let targets = [
        target("<g1>Es</g1> <öffnen>", true),
        target("Nein<x1/>", true),
        target("Schließen", false),
        target("<g1>Sichern", true),
    ];
    let (listed, written, left_out) = reviewed(&version_1(&units.concat()), &targets);
    assert_eq!(listed, ["Open <g1>it</g1> = ", "No<x1/> = Nein<x1/>", "Close = Zu!", "<g1>Save</g1> = "]);
    let expected = [
        r#"<trans-unit id="1"><source>Open <g id="a">it</g></source><target state="translated"><g id="a">Es</g> &lt;öffnen&gt;</target></trans-unit>"#,
        units[1],
        r#"<trans-unit id="3"><source>No<x id="b"/></source><target state="translated">N&#101;in<x id="b" /></target></trans-unit>"#,
        r#"<trans-unit id="4"><source>Close</source><target state="needs-review-translation" state-qualifier="mt-suggestion">Schließen</target></trans-unit>"#,
        units[4],
    ];
    assert_eq!((written, left_out), (version_1(&expected.concat()), vec![3]));
}

#[test]
fn a_memory_gets_just_the_confirmed_segments_of_each_dialect() {
    let marks = r#"<source>One. Two.</source><seg-source><mrk mtype="seg" mid="1">One.</mrk> <mrk mtype="seg" mid="2">Two.</mrk></seg-source>"#;
    let records = r#"<sdl:seg-defs><sdl:seg id="1"/><sdl:seg id="2"/></sdl:seg-defs>"#;
    let version_2 = r#"<xliff version="2.0" srcLang="en"><file id="f"><unit id="u"><segment><source>One.</source></segment><segment><source>Two.</source></segment></unit></file></xliff>"#;
    // Without Trados's records, the segments of version 1 share one state.
    for (xliff, of_half) in [
        (version_2.to_owned(), &["One. = Eins."][..]),
        (version_1(&format!(r#"<trans-unit id="1">{marks}{records}</trans-unit>"#)), &["One. = Eins."]),
        (version_1(&format!(r#"<trans-unit id="1">{marks}</trans-unit>"#)), &[]),
    ] {
        let pairs = |written: &str| memory("a.xlf", written, ["en", "de"]).map_or(Vec::new(), |read| shown(&read.0));
        let half = reviewed(&xliff, &[target("Eins.", true), target("Zwei.", false)]).1;
        assert_eq!(pairs(&half), of_half, "{half}");
        let whole = reviewed(&half, &[target("Eins.", true), target("Zwo.", true)]).1;
        assert_eq!(pairs(&whole), ["One. = Eins.", "Two. = Zwo."], "{whole}");
    }
}

#[test]
fn a_format_with_no_states_is_not_reviewed() {
    let document = crate::read_document(&folder(&[("a.json", br#"{"a": "b"}"#)]).path().join("a.json")).unwrap();
    assert_refused(document.segments(&crate::languages("en", "de")), "convert it to XLIFF");
}
