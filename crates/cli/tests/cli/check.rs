//! `lichen check`.

use std::process::Command;

use serde_json::Value;

use crate::Desk;

const HEADER: &str = "msgid \"\"\nmsgstr \"Language: de\\nContent-Type: text/plain; charset=UTF-8\\n\"\n\n";

fn catalogue(pairs: &[(String, String)]) -> String {
    let entry =
        |(source, target): &(String, String)| format!("#, c-format\nmsgid \"{source}\"\nmsgstr \"{target}\"\n\n");
    HEADER.to_owned() + &String::from_iter(pairs.iter().map(entry))
}

/// Every verb with every noun, as a success and as a failure.
fn sound_pairs() -> Vec<(String, String)> {
    let verbs = "opened:geöffnet closed:geschlossen saved:gespeichert deleted:gelöscht copied:kopiert printed:gedruckt";
    let nouns = "file:Datei table:Tabelle list:Liste page:Seite layer:Ebene map:Karte row:Zeile column:Spalte";
    let words = |list: &'static str| list.split(' ').filter_map(|pair| pair.split_once(':'));
    let both = |((verb, done), (noun, thing)): ((&str, &str), (&str, &str))| {
        [("", ""), ("not ", "nicht ")].map(|(not, nicht)| {
            (format!("The selected {noun} was {not}{verb}."), format!("Die gewählte {thing} wurde {nicht}{done}."))
        })
    };
    words(verbs).flat_map(|verb| words(nouns).map(move |noun| (verb, noun))).flat_map(both).collect()
}

/// The findings, and whether the run has failed.
fn findings(desk: &Desk, options: &str) -> (Vec<Value>, bool) {
    let output = desk.command(&format!("check --json {options}")).output().unwrap();
    let lines = String::from_utf8(output.stdout).unwrap();
    (lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect(), !output.status.success())
}

fn places(found: &[Value]) -> Vec<String> {
    found.iter().map(|one| format!("{}:{} {}", one["file"], one["line"], one["kind"]).replace('"', "")).collect()
}

#[test]
fn faults_of_meaning_are_doubts_which_fail_the_run_only_if_asked() {
    let desk = Desk::new();
    let mut pairs = sound_pairs();
    desk.write("de.po", catalogue(&pairs));
    assert_eq!(findings(&desk, "de.po --strict"), (Vec::new(), false));
    pairs[1].1 = "Die gewählte Datei wurde geöffnet.".into();
    pairs[20].1 = "Die gewählte".into();
    pairs[40].1 = pairs[42].1.clone();
    desk.write("de.po", catalogue(&pairs));
    let (found, has_failed) = findings(&desk, "de.po");
    let mut lines = Vec::from_iter(found.iter().map(|one| one["line"].as_u64().unwrap()));
    lines.sort_unstable();
    assert_eq!((lines, has_failed), (vec![9, 85, 165], false), "{found:?}");
    let cut = found.iter().find(|one| one["line"] == 85).unwrap();
    assert_eq!((&cut["kind"], &cut["suggestion"]), (&"omission".into(), &sound_pairs()[20].1.clone().into()));
    assert!(findings(&desk, "de.po --strict").1);
    assert_eq!(desk.read("de.po"), catalogue(&pairs));

    desk.copy("crates/neural/tests/fixtures/bert", "bert");
    let (found, _) = findings(&desk, "de.po --base bert --threshold 0 --score-inputs --no-suggestions");
    assert!(found.len() == pairs.len() && found.iter().all(|one| one["inputs"]["cosine"].is_number()));
}

#[test]
fn an_error_fails_the_run_until_it_is_accepted_and_a_broken_file_hides_no_other() {
    let desk = Desk::new();
    desk.write("de.po", catalogue(&[("Delete %s [now]".into(), "Löschen".into())]));
    desk.write("broken.po", "msgid \"a\nmsgstr");
    let (found, has_failed) = findings(&desk, "broken.po de.po");
    assert_eq!(
        (places(&found), has_failed),
        (vec!["broken.po:1 unreadable".into(), "de.po:5 placeholder".into()], true)
    );
    let result = &desk.json("check de.po --sarif --exit-zero")["runs"][0]["results"][0];
    assert_eq!(
        (&result["level"], &result["locations"][0]["physicalLocation"]["region"]["startLine"]),
        (&"error".into(), &5.into())
    );
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[now\]"));
    desk.write(".lichen-accepted", format!("\u{feff}{} It has no room\r\n", found[1]["id"].as_str().unwrap()));
    assert_eq!(findings(&desk, "de.po"), (Vec::new(), false));
}

#[test]
fn a_project_is_checked_at_the_lines_of_its_translations_and_since_a_revision() {
    let desk = Desk::new();
    let in_app = |line: &str| desk.command(line).current_dir(desk.path("site")).output().unwrap();
    let git = |line: &str| {
        assert!(
            Command::new("git").args(line.split(' ')).current_dir(desk.path("site")).output().unwrap().status.success()
        )
    };
    std::fs::create_dir_all(desk.path("site/locales")).unwrap();
    desk.write("site/locales/en.json", "{\"a\": \"Hello {{name}}\", \"b\": \"Bye {{name}}\"}");
    desk.write("site/locales/de.json", "{\n\"b\": \"Tschüss {{name}}\",\n\"a\": \"Hallo\"\n}");
    assert!(in_app("init").status.success());
    ["init", "add .", "-c user.name=a -c user.email=a@example.org -c commit.gpgsign=false commit -m one"]
        .into_iter()
        .for_each(git);
    desk.write("site/locales/de.json", "{\n\"b\": \"Tschüss\",\n\"a\": \"Hallo\"\n}");
    let lines = |line: &str| {
        let found = String::from_utf8(in_app(line).stdout).unwrap();
        Vec::from_iter(
            found
                .lines()
                .filter_map(|line| Some(line.strip_prefix("locales/de.json:")?.split_once(": error")?.0.to_owned())),
        )
    };
    assert_eq!(lines("check"), ["3", "2"]);
    assert_eq!(lines("check locales/de.json --since HEAD"), ["2"]);
    assert!(String::from_utf8_lossy(&in_app("check --since=--all").stderr).contains("Git knows no revision"));
}

#[test]
fn a_table_may_have_its_translations_first() {
    let desk = Desk::new();
    desk.write("de.csv", "de,en\nDatei öffnen,open file\n4 Dateien kopieren,copy 3 files\n");
    assert_eq!(places(&findings(&desk, "de.csv --to de").0), ["de.csv:3 number"]);
}

#[test]
fn a_singular_that_has_no_count_in_its_source_either_is_only_a_doubt() {
    let desk = Desk::new();
    let message = |one: &str, other: &str| format!("age = {{ $n ->\n    [one] {one}\n   *[other] {other}\n}}\n");
    for language in ["en", "fr"] {
        std::fs::create_dir_all(desk.path("site/locales").join(language)).unwrap();
    }
    desk.write("site/locales/en/app.ftl", message("1 hour", "{ $n } hours"));
    desk.write("site/locales/fr/app.ftl", message("1 heure", "{ $n } heures"));
    let in_site = |line: &str| desk.command(line).current_dir(desk.path("site")).output().unwrap();
    assert!(in_site("init").status.success());
    let output = in_site("check");
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stdout).contains("{n} is missing"),
        "{output:?}"
    );
    desk.write("site/locales/fr/app.ftl", message("1 heure", "des heures"));
    assert!(!in_site("check").status.success());
}
