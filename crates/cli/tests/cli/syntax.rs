//! The syntax inside a string comes through any file and any method. A random network keeps nothing by itself.

use lichen_formats::Catalogue;
use regex::Regex;

use crate::phrases::with_pairs;
use crate::{BUILD_OPTIONS, Desk};

/// Each source, and a pattern that its translation must match.
const STRINGS: [[&str; 2]; 9] = [
    ["Do _not_ close the **vault**", r"\b_[^_ ].*_\b.*\*\*.+\*\*|\*\*.+\*\*.*\b_[^_ ].*_\b|\b_\*\*.+\*\*_\b"],
    ["Read [the terms](terms) of the vault", r"\[.+\]\(terms\)"],
    ["Open the vault with ``open all``", "``open all``"],
    ["See :doc:`the notes <changes>` first", ":doc:`[^`]+ <changes>`"],
    ["The :attribute is empty", r":attribute\b"],
    ["EEEE, MMMM d, yyyy", "^EEEE, MMMM d, yyyy$"],
    ["Opened on %d %B at noon", "%d %B"],
    ["Keys (*.key *.pem);;All files (*)", r"^.+ \(\*\.key \*\.pem\);;.+ \(\*\)$"],
    [
        "<style>b { color: red }</style>Type <code>the key</code>",
        "^<style>b . color: red .</style>.*<code>the key</code>",
    ],
];

#[track_caller]
fn check<'a>(translations: impl Iterator<Item = &'a str>, how: &str) {
    let translations: Vec<_> = translations.collect();
    assert_eq!(translations.len(), STRINGS.len(), "{how}");
    for ([_, pattern], translation) in STRINGS.iter().zip(translations) {
        assert!(Regex::new(pattern).unwrap().is_match(translation), "{how}: {translation}");
    }
}

#[test]
fn every_method_keeps_the_syntax() {
    let desk = Desk::new();
    let lines: String = STRINGS.iter().flat_map(|[source, _]| [source, "\n"]).collect();
    for method in ["neural", "guided", "phrase", "rerank", "lattice", "joint", "mbr"] {
        let options = format!("{BUILD_OPTIONS} --memory old.po --gate shipped --method {method}");
        check(desk.translate(&options, &lines).lines(), method);
    }
}

#[test]
fn a_catalogue_and_a_json_file_keep_the_syntax() {
    let desk = Desk::new();
    desk.write("in.po", String::from_iter(STRINGS.map(|[source, _]| format!("msgid {source:?}\nmsgstr \"\"\n\n"))));
    desk.run(&format!("translate {BUILD_OPTIONS} in.po -o out.po"));
    let catalogue = Catalogue::read(desk.path("out.po")).unwrap();
    let messages = catalogue.messages().iter().filter(|message| !message.source.is_empty());
    check(messages.map(|message| &*message.translations[0]), "PO");

    let strings = STRINGS.iter().zip(0..).map(|([source, _], number)| (format!("k{number}"), (*source).into()));
    desk.write("in.json", serde_json::Value::Object(strings.collect()).to_string());
    let drafts = desk.json(&format!("translate {BUILD_OPTIONS} in.json"));
    check(drafts.as_object().unwrap().values().map(|draft| draft.as_str().unwrap()), "JSON");
}

#[test]
fn marks_go_around_the_words_that_translate_theirs() {
    let input = "The _cat_ eats\nThe [dog](the-dog) **sleeps**\nThe \x1b[1mfox\x1b[0m runs\nThe `cat` eats\n";
    let right = "Le _chat_ mange\nLe [chien](the-dog) **dort**\nLe \x1b[1mrenard\x1b[0m court\nLe `cat` mange\n";
    assert_eq!(with_pairs().translate("--from en --to fr --parallel en fr", input), right);
}

#[test]
fn code_is_kept_where_a_file_has_it_as_elements() {
    let desk = with_pairs();
    let xliff_1 = |source: &str| {
        format!(
            "<xliff version=\"1.2\"><file source-language=\"en\" target-language=\"fr\"><body><trans-unit id=\"1\">\
             <source>The {source} eats</source></trans-unit></body></file></xliff>"
        )
    };
    let xliff_2 = |source: &str| {
        format!(
            "<xliff version=\"2.0\" srcLang=\"en\" trgLang=\"fr\"><file id=\"f\"><unit id=\"1\"><originalData>\
             <data id=\"a\">&lt;code></data><data id=\"b\">&lt;/code></data></originalData>\
             <segment><source>The {source} eats</source></segment></unit></file></xliff>"
        )
    };
    let android = |source: &str| format!("<resources><string name=\"a\">The {source} eats</string></resources>");
    let files = [
        ("xlf", xliff_1 as fn(&str) -> String, "<bpt id=\"1\">&lt;code></bpt>cat<ept id=\"1\">&lt;/code></ept>"),
        ("xlf", xliff_1, "<g id=\"1\" ctype=\"x-html-code\">cat</g>"),
        ("xlf", xliff_2, "<pc id=\"1\" dataRefStart=\"a\" dataRefEnd=\"b\">cat</pc>"),
        ("xml", android, "<code>cat</code>"),
        ("xml", android, "<b translate=\"no\">cat</b>"),
    ];
    for (extension, file, code) in files {
        desk.write(&format!("in.{extension}"), file(code));
        let draft = desk.run(&format!("translate --from en --to fr --parallel en fr in.{extension}"));
        assert!(draft.contains(&format!("Le {code} mange")), "{draft}");
    }
}
