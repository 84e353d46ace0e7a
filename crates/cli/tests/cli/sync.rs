//! `init`, `sync`, `status` and `approve` on a small project. With no base, each draft comes from the project's own
//! translations.

use std::fs;

use serde_json::{Value, json};

use crate::Desk;

const SOURCE: [(&str, &str); 6] = [
    ("a", "Delete the vault"),
    ("b", "Open the vault"),
    ("c", "Delete the key"),
    ("d", "The vault is full"),
    ("e", "The key is empty"),
    ("f", "OK"),
];
const GERMAN: [&str; 6] =
    ["Tresor löschen", "Tresor öffnen", "Schlüssel löschen", "Der Tresor ist voll", "Der Schlüssel ist leer", "OK"];

fn object<'a>(members: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let lines = Vec::from_iter(members.into_iter().map(|(key, text)| format!("\t\"{key}\": \"{text}\"")));
    format!("{{\n{}\n}}\n", lines.join(",\n"))
}

fn german() -> String {
    object(SOURCE.iter().map(|member| member.0).zip(GERMAN))
}

/// A project with German and Dutch JSON, whose drafts are written at any confidence from `threshold` on.
fn project(threshold: f32) -> Desk {
    let desk = Desk(tempfile::tempdir().unwrap());
    fs::create_dir(desk.path("locales")).unwrap();
    desk.write("locales/en.json", object(SOURCE));
    desk.write("locales/de.json", german());
    desk.write("locales/nl.json", german().replace("Tresor", "Kluis"));
    configure(&desk, threshold, "source = \"locales/en.json\"\ntarget = \"locales/{language}.json\"");
    desk.run("sync");
    desk
}

fn configure(desk: &Desk, threshold: f32, files: &str) {
    let settings =
        format!("source_language = \"en\"\nbase = \"none\"\nthreshold = {threshold:?}\n[[files]]\n{files}\n");
    desk.write("lichen.toml", settings);
}

impl Desk {
    fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} lacks {old}: {}", self.read(name));
        self.write(name, self.read(name).replacen(old, new, 1));
    }

    fn add_source(&self, key: &str, text: &str) {
        self.edit("locales/en.json", "\t\"d\"", &format!("\t\"{key}\": \"{text}\",\n\t\"d\""));
    }

    fn german(&self, key: &str) -> Value {
        serde_json::from_str::<Value>(&self.read("locales/de.json")).unwrap()[key].take()
    }

    /// German's translated, drafted, stale and missing messages.
    fn counts(&self) -> Value {
        let output = self.command("status --json --language de").output().unwrap();
        let status: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(status["has_work"], !output.status.success());
        ["translated", "drafted", "stale", "missing"].iter().map(|name| status["languages"][0][name].clone()).collect()
    }
}

#[test]
fn a_new_string_is_drafted_at_its_place_and_a_second_sync_changes_nothing() {
    let desk = project(0.0);
    desk.add_source("new", "The key is full");
    assert_eq!(desk.counts(), json!([6, 0, 0, 1]));
    desk.refuses("sync --check", "not up to date");
    let lock = desk.read("lichen.lock");
    assert!(desk.run("sync --dry-run").contains("\n+\t\"new\": \"Der Schlüssel ist voll\",\n"));
    assert_eq!((desk.read("locales/de.json"), desk.read("lichen.lock")), (german(), lock));

    desk.run("sync --report report.md");
    let drafted = german().replace("\t\"d\"", "\t\"new\": \"Der Schlüssel ist voll\",\n\t\"d\"");
    assert_eq!((desk.read("locales/de.json"), desk.counts()), (drafted.clone(), json!([6, 1, 0, 0])));
    assert!(desk.read("report.md").contains("| de | `new` | `The key is full` | `Der Schlüssel ist voll` |"));
    let lock = desk.read("lichen.lock");
    desk.run("sync --check");
    desk.run("sync --report report.md");
    assert_eq!((desk.read("locales/de.json"), desk.read("lichen.lock")), (drafted, lock));
    desk.refuses("sync --report locales/de.json", "would be lost");
}

#[test]
fn a_draft_is_learned_only_once_a_person_has_edited_or_approved_it() {
    let desk = project(1.0);
    desk.add_source("new", "The key is full");
    desk.run("sync --all");
    // An exact match would have had the confidence to be written.
    desk.add_source("again", "The key is full");
    desk.run("sync");
    assert_eq!((desk.german("again"), desk.counts()), (Value::Null, json!([6, 2, 0, 0])));
    desk.run("sync --check");

    desk.edit("locales/de.json", "Der Schlüssel ist voll", "Der Schlüssel ist belegt");
    desk.run("sync --redraft");
    assert_eq!([desk.german("new"), desk.german("again")], ["Der Schlüssel ist belegt"; 2]);
    assert_eq!(desk.counts(), json!([7, 1, 0, 0]));
    desk.refuses("approve --language de nothing", "no message has the key");
    desk.run("approve --language de again");
    assert_eq!(desk.counts(), json!([8, 0, 0, 0]));
}

#[test]
fn a_stale_translation_stays_until_its_draft_is_approved() {
    let desk = project(0.0);
    desk.edit("locales/en.json", "The vault is full", "The vault is empty");
    desk.edit("locales/en.json", "Delete the key", "Delete this key");
    // Dutch is left out of this run, and must be found stale in a later one.
    desk.run("sync --all --language de");
    assert_eq!((desk.read("locales/de.json"), desk.counts()), (german(), json!([4, 0, 2, 0])));
    desk.run("approve --language de d");
    desk.run("approve --language de --keep c");
    assert_eq!(desk.read("locales/de.json"), german().replace("ist voll", "ist leer"));
    assert_eq!(desk.counts(), json!([6, 0, 0, 0]));
    assert!(desk.run("status").contains("nl                 4        0      2        0"));
}

#[test]
fn a_translation_that_changes_with_its_source_is_not_stale() {
    let desk = project(0.0);
    desk.edit("locales/en.json", "The vault is full", "The vault is locked");
    desk.edit("locales/de.json", "ist voll", "ist gesperrt");
    assert_eq!(desk.counts(), json!([6, 0, 0, 0]));
}

#[test]
fn an_untouched_draft_follows_its_source_and_its_key() {
    let desk = project(0.0);
    desk.add_source("new", "The key is full");
    desk.run("sync");
    desk.edit("locales/en.json", "The key is full", "The vault is empty");
    desk.run("sync");
    assert_eq!(desk.german("new"), "Der Tresor ist leer");
    ["locales/en.json", "locales/de.json"].iter().for_each(|name| desk.edit(name, "\"new\"", "\"renamed\""));
    desk.run("sync");
    assert_eq!(desk.counts(), json!([6, 1, 0, 0]));
}

#[test]
fn an_empty_text_and_a_copied_sentence_are_missing_and_a_shared_word_is_not() {
    let desk = project(0.0);
    desk.add_source("new", "The key is full");
    desk.edit("locales/de.json", "\t\"d\"", "\t\"new\": \"The key is full\",\n\t\"d\"");
    desk.edit("locales/de.json", "Tresor öffnen", "");
    assert_eq!(desk.counts(), json!([5, 0, 0, 2]));
    desk.run("sync");
    assert_eq!(desk.german("new"), "Der Schlüssel ist voll");
}

#[test]
fn a_deleted_translation_does_not_come_back_from_the_cache() {
    let desk = project(1.0);
    desk.add_source("new", "The key is full");
    desk.run("sync");
    desk.edit("locales/de.json", "Der Tresor ist voll", "");
    desk.run("sync");
    assert_eq!(desk.german("d"), "");
}

#[test]
fn only_prune_removes_a_lost_key() {
    let desk = project(0.0);
    desk.edit("locales/en.json", "\t\"a\": \"Delete the vault\",\n", "");
    desk.run("sync");
    assert_eq!(desk.read("locales/de.json"), german());
    desk.refuses("sync --check --prune", "not up to date");
    desk.run("sync --prune");
    assert_eq!(desk.read("locales/de.json"), german().replace("\t\"a\": \"Tresor löschen\",\n", ""));
}

#[test]
fn a_broken_file_gets_its_line_and_the_other_languages_are_done() {
    for (broken, words) in [
        ("<<<<<<< HEAD\n\t\"b\"", "nl.json:3: this is the marker of a merge conflict"),
        ("\t\"a\"", "nl.json:3: line 2 has this key too"),
        ("\tb", "nl.json:3: "),
    ] {
        let desk = project(0.0);
        desk.add_source("new", "The key is full");
        desk.edit("locales/nl.json", "\t\"b\"", broken);
        let dutch = desk.read("locales/nl.json");
        desk.refuses("sync", words);
        assert_eq!((desk.german("new"), desk.read("locales/nl.json")), (json!("Der Schlüssel ist voll"), dutch));
    }
}

#[test]
fn the_lines_of_two_locks_together_take_no_draft_for_a_translation() {
    let desk = project(0.0);
    desk.add_source("new", "The key is full");
    desk.run("sync");
    let earlier = [desk.read("lichen.lock"), desk.read("locales/de.json")];
    desk.edit("locales/en.json", "The key is full", "The vault is empty");
    desk.run("sync");
    let later = [desk.read("lichen.lock"), desk.read("locales/de.json")];
    // This is what a merge leaves, and what a run leaves that stops before or after it writes the file.
    for file in [&earlier[1], &later[1]] {
        desk.write("lichen.lock", [&*later[0], &earlier[0]].concat());
        desk.write("locales/de.json", file);
        desk.run("sync");
        assert_eq!([desk.read("lichen.lock"), desk.read("locales/de.json")], later);
    }
    desk.write("lichen.lock", format!("{}<<<<<<< HEAD\n", later[0]));
    desk.refuses("sync", "keep the lines of both sides");
}

#[test]
fn a_file_that_cannot_be_written_is_done_by_the_next_run() {
    let desk = project(0.0);
    desk.add_source("new", "The key is full");
    let writable = fs::metadata(desk.path("locales/de.json")).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(desk.path("locales/de.json"), read_only).unwrap();
    desk.refuses("sync --report report.md", "read-only");
    assert!(desk.read("report.md").contains("waiting: its file could not be written"));
    fs::set_permissions(desk.path("locales/de.json"), writable).unwrap();
    desk.refuses("sync --check", "not up to date");
    desk.run("sync");
    assert_eq!((desk.german("new"), desk.counts()), (json!("Der Schlüssel ist voll"), json!([6, 1, 0, 0])));
}

#[test]
fn a_catalogue_gets_every_draft_as_fuzzy_and_taking_the_flag_away_approves_it() {
    let desk = Desk(tempfile::tempdir().unwrap());
    let entries = |targets: [&str; 6]| -> String {
        let entry = |((_, source), target)| format!("\nmsgid \"{source}\"\nmsgstr \"{target}\"\n");
        SOURCE.into_iter().zip(targets).map(entry).collect()
    };
    let header = "msgid \"\"\nmsgstr \"Language: de\\nContent-Type: text/plain; charset=UTF-8\\n\"\n";
    desk.write("app.pot", entries([""; 6]).replace("vault is full", "vault is empty"));
    desk.write("de.po", header.to_owned() + &entries(GERMAN));
    configure(&desk, 1.0, "source = \"app.pot\"\ntarget = \"{locale}.po\"");
    desk.run("sync");
    let draft =
        "#, fuzzy\n#| msgid \"The vault is full\"\nmsgid \"The vault is empty\"\nmsgstr \"Der Tresor ist leer\"";
    assert!(desk.read("de.po").contains(draft), "{}", desk.read("de.po"));
    assert!(desk.read("lichen.lock").contains("Der Tresor ist voll"));
    assert_eq!(desk.counts(), json!([5, 1, 0, 0]));
    desk.edit("de.po", "#, fuzzy\n", "");
    assert_eq!(desk.counts(), json!([6, 0, 0, 0]));
}

#[test]
fn a_word_that_phrases_can_only_copy_makes_its_draft_wait() {
    let desk = project(0.0);
    desk.add_source("new", "The vault is yellow");
    desk.run("sync");
    assert_eq!((desk.german("new"), desk.counts()), (Value::Null, json!([6, 1, 0, 0])));
}

#[test]
fn a_language_with_nothing_to_learn_from_is_no_work_until_it_has_a_translation() {
    let desk = project(0.0);
    desk.write("locales/pl.json", "{}");
    desk.refuses("sync --language pl", "no translation to learn from");
    desk.run("sync --check");
    desk.write("locales/pl.json", object([("a", "Usuń sejf")]));
    desk.refuses("sync --check", "not up to date");
}

#[test]
fn a_text_that_version_control_brings_back_is_known_again() {
    let desk = project(0.0);
    desk.add_source("new", "The key is full");
    desk.run("sync");
    let earlier = desk.read("locales/de.json");
    desk.edit("locales/en.json", "The key is full", "The vault is empty");
    desk.edit("locales/en.json", "The key is empty", "The vault is full");
    desk.run("sync");
    desk.run("approve --language de e");
    desk.write("locales/de.json", earlier);
    assert_eq!(desk.counts(), json!([5, 0, 2, 0]));
}

#[test]
fn drafts_stay_drafts_when_their_files_move() {
    let desk = project(0.0);
    desk.add_source("new", "The key is full");
    desk.run("sync");
    fs::rename(desk.path("locales/de.json"), desk.path("locales/de-DE.json")).unwrap();
    assert_eq!(desk.counts(), json!([6, 1, 0, 0]));
    fs::rename(desk.path("locales"), desk.path("texts")).unwrap();
    configure(&desk, 0.0, "source = \"texts/en.json\"\ntarget = \"texts/{language}.json\"");
    desk.run("sync --prune --language nl");
    assert_eq!(desk.counts(), json!([6, 1, 0, 0]));
}

#[test]
fn a_translation_that_msgmerge_gives_another_message_is_stale_even_if_it_was_approved() {
    let desk = Desk(tempfile::tempdir().unwrap());
    let header = "msgid \"\"\nmsgstr \"Language: de\\nContent-Type: text/plain; charset=UTF-8\\n\"\n";
    let entry = |((_, source), target)| format!("\nmsgid \"{source}\"\nmsgstr \"{target}\"\n");
    let entries: String = SOURCE.into_iter().zip(GERMAN).map(entry).collect();
    desk.write("de.po", format!("{header}{entries}\nmsgid \"The key is full\"\nmsgstr \"\"\n"));
    configure(&desk, 0.0, "target = \"{locale}.po\"");
    desk.run("sync");
    desk.run("approve");
    desk.edit("de.po", "msgid \"The key is full\"", "#, fuzzy\nmsgid \"The vault is empty\"");
    assert_eq!(desk.counts(), json!([6, 0, 1, 0]));
    desk.run("sync");
    assert!(desk.read("de.po").contains("msgstr \"Der Tresor ist leer\""));
}

#[test]
fn an_android_string_that_another_file_of_the_folder_translates_is_not_added_again() {
    let desk = Desk(tempfile::tempdir().unwrap());
    let resources = |strings: &[(&str, &str)]| {
        let string = |(name, text): &(&str, &str)| format!("  <string name=\"{name}\">{text}</string>\n");
        format!("<resources>\n{}</resources>\n", strings.iter().map(string).collect::<String>())
    };
    let german = Vec::from_iter(SOURCE.iter().map(|member| member.0).zip(GERMAN));
    ["values", "values-de"].iter().for_each(|folder| fs::create_dir(desk.path(folder)).unwrap());
    desk.write("values/strings.xml", resources(&SOURCE));
    desk.write("values-de/strings.xml", resources(&german[1..]));
    desk.write("values-de/more.xml", resources(&german[..1]));
    configure(&desk, 0.0, "source = \"values/strings.xml\"\ntarget = \"values-{android}/strings.xml\"");
    desk.run("sync --all");
    assert_eq!((desk.read("values-de/strings.xml"), desk.counts()), (resources(&german[1..]), json!([5, 0, 0, 0])));
}
