//! What becomes of the file that an output names.

use std::fs;

use crate::{BUILD_OPTIONS, Desk};

const ENGLISH: &str = r#"{"a": "Move to the bin", "b": "Open the vault", "c": "Move to the bin"}"#;

#[test]
fn an_existing_translation_stays_and_serves_as_memory() {
    let desk = Desk::new();
    desk.write("en.json", ENGLISH);
    desk.run("build engine --from en --to de --memory old.po");
    for options in [BUILD_OPTIONS, "--engine engine", "--from en --to de"] {
        desk.write("de.json", r#"{ "a": "Ab in die Tonne", "b": "Tresor \u00f6ffnen"}"#);
        desk.run(&format!("translate {options} en.json -o de.json --overwrite"));
        let expected = r#"{ "a": "Ab in die Tonne", "b": "Tresor \u00f6ffnen", "c": "Ab in die Tonne"}"#;
        assert_eq!(desk.read("de.json"), expected);
    }
    assert!(!desk.run("export engine --memory -").contains("Tonne"));
}

#[test]
fn a_sentence_that_was_left_untranslated_stays_and_is_no_memory() {
    let desk = Desk::new();
    let sentence = "The vault is not in the list of vaults.";
    desk.write("en.json", format!(r#"{{"a": "{sentence}", "b": "{sentence}"}}"#));
    desk.write("de.json", format!(r#"{{"a": "{sentence}"}}"#));
    desk.run("translate --from en --to de --memory old.po en.json -o de.json");
    let strings: serde_json::Value = serde_json::from_str(&desk.read("de.json")).unwrap();
    assert!(strings["a"] == sentence && strings["b"].as_str().unwrap().contains("Tresor"), "{strings}");
}

#[test]
fn a_catalogue_may_be_drafted_in_place_or_into_its_own_memory() {
    let desk = Desk::new();
    let old = desk.read("old.po");
    desk.run(&format!("translate {BUILD_OPTIONS} --memory old.po new.po -o old.po"));
    let updated = desk.read("old.po");
    assert!(updated.contains("#, fuzzy") && old.split("\n\n").all(|entry| updated.contains(entry)), "{updated}");
    desk.run(&format!("translate {BUILD_OPTIONS} new.po -o new.po"));
    let drafted = desk.read("new.po");
    assert!(drafted.contains("#, fuzzy"));
    desk.run(&format!("translate {BUILD_OPTIONS} new.po -o ./new.po"));
    assert_eq!(desk.read("new.po"), drafted);
}

#[test]
fn a_page_is_replaced_only_on_request() {
    let desk = Desk::new();
    desk.write("a.csv", "en,de\nOpen the vault,Tresor auf\n");
    for extension in ["md", "html"] {
        let output = format!("de.{extension}");
        desk.write(&format!("en.{extension}"), "Open the vault\n");
        desk.write(&output, "Handarbeit\n");
        let line = format!("translate --from en --to de --memory a.csv en.{extension} -o {output}");
        desk.refuses(&line, "--overwrite");
        assert_eq!(desk.read(&output), "Handarbeit\n");
        desk.run(&format!("{line} --overwrite"));
        assert_eq!(desk.read(&output), "Tresor auf\n");
    }
    let cue = "1\n00:00:01,000 --> 00:00:02,000\n";
    desk.write("en.srt", format!("{cue}Open the vault\n"));
    for (source, output) in [("en.srt", "de.srt"), ("a.txt", "subtitles")] {
        desk.write("a.txt", "Open the vault\n");
        desk.write(output, format!("{cue}Handarbeit\n"));
        desk.refuses(&format!("translate --from en --to de --memory a.csv {source} -o {output}"), "--overwrite");
    }
}

#[test]
fn an_output_that_would_lose_something_is_refused() {
    let desk = Desk::new();
    desk.write("en.json", ENGLISH);
    desk.write("text", "the vault\n");
    desk.write("other", "der Tresor\n");
    desk.write("terms.tsv", "en\tde\nvault\tTresor\n");
    desk.write("rows.csv", "en,de\nthe vault is full,\n");
    desk.write("page.md", "the vault\n");
    desk.write("catalogue", desk.read("old.po"));
    desk.write("locked", "kept\n");
    let mut permissions = fs::metadata(desk.path("locked")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(desk.path("locked"), permissions).unwrap();
    fs::hard_link(desk.path("text"), desk.path("link")).unwrap();
    desk.run("build engine --from en --to de --memory old.po");
    desk.run("build small --from en --to de --parallel text other");
    desk.run("export engine --memory all.tmx");
    for (line, output, words) in [
        ("translate --engine engine text -o", "link", "its text would be lost"),
        ("translate --engine engine en.json -o", "./en.json", "its text would be lost"),
        ("translate --engine engine page.md --overwrite -o", "page.md", "its text would be lost"),
        ("translate --engine engine text --glossary terms.tsv -o", "terms.tsv", "as its glossary"),
        ("translate --engine engine text -o", "terms.tsv", "a table"),
        ("translate --engine engine text --format text --overwrite -o", "terms.tsv", "choose another name"),
        ("translate --engine engine en.json -o", "terms.tsv", "choose another name"),
        ("translate --engine engine rows.csv --glossary terms.tsv -o", "terms.tsv", "as its glossary"),
        ("translate --from en --to de rows.csv --memory terms.tsv -o", "terms.tsv", "as a memory"),
        ("translate --from en --to de rows.csv --memory . -o", "terms.tsv", "as a memory"),
        ("lm train text -o", "terms.tsv", "choose another name"),
        ("translate --engine engine text -o", "old.po", "a PO catalogue"),
        ("translate --engine engine text -o", "catalogue", "something other than plain text"),
        ("translate --engine engine new.po -o", "all.tmx", "a TMX memory"),
        ("translate --engine engine new.po -o", "text", "text:1"),
        ("translate --engine engine text -o", "locked", "read-only"),
        ("translate --engine engine en.json -o", "engine/manifest.json", "part of the engine"),
        ("translate --from en --to de --parallel text other link -o", "other", "would be lost"),
        ("export engine --memory", "old.po", "a PO catalogue"),
        ("export small --memory", "all.tmx", "translations that would be lost"),
        ("export engine --phrase-table", "engine/models/phrases.bin", "part of the engine"),
        ("lm train text -o", "text", "would be lost"),
        ("align text other -o", "other", "would be lost"),
        ("align text other --lexicon", "terms.tsv", "something other than a lexicon"),
    ] {
        let before = fs::read(desk.path(output)).unwrap();
        desk.refuses(&format!("{line} {output}"), words);
        assert!(fs::read(desk.path(output)).unwrap() == before, "{line}");
    }
    desk.refuses("export engine --memory fresh.po", "a PO catalogue");
    assert!(!desk.path("fresh.po").exists());
}

#[test]
fn a_command_may_replace_its_own_earlier_output() {
    let desk = Desk::new();
    desk.write("text", "the vault\n");
    desk.write("other", "der Tresor\n");
    desk.run("build engine --from en --to de --memory old.po");
    for line in [
        "translate --engine engine text -o out.txt",
        "translate --engine engine text --json -o out.json",
        "export engine --memory all.tmx.gz --phrase-table table",
        "align text other -o links --lexicon lexicon.tsv --draw links.svg --save aligner",
        "compare --engine engine text other --report report.html",
    ] {
        desk.run(line);
        desk.run(line);
    }
}

#[test]
fn a_format_is_known_by_its_name_or_named_outright() {
    let desk = Desk::new();
    desk.write("a.csv", "en,de\nOpen the vault,Tresor auf\n");
    let translate = "translate --from en --to de --memory a.csv";
    for extension in ["toml", "INI", "plist", "tsx", "rst", "xaml", "tab"] {
        desk.write(&format!("en.{extension}"), "Open the vault\n");
        desk.refuses(&format!("{translate} en.{extension}"), "--format text");
        assert_eq!(desk.run(&format!("{translate} en.{extension} --format text")), "Tresor auf\n");
    }
    desk.write("en.yml", "Open the vault\n");
    desk.run(&format!("{translate} en.yml --format text -o de.yml"));
    assert_eq!(desk.read("de.yml"), "Tresor auf\n");
    desk.write("en.lang", r#"{"key": "Open the vault"}"#);
    desk.run(&format!("{translate} en.lang --format json -o de.lang"));
    assert_eq!(desk.read("de.lang"), r#"{"key": "Tresor auf"}"#);
    let input = fs::File::open(desk.path("en.lang")).unwrap();
    let piped = desk.command(&format!("{translate} --format json")).stdin(input).output().unwrap();
    assert_eq!(piped.stdout, desk.read("de.lang").as_bytes());
}
