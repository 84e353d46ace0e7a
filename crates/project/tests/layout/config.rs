//! The settings in `lichen.toml`, its mistakes, and the paths that it may not name.

use lichen_project::Project;

use crate::Repository;

const ENTRY: &str = "[[files]]\nsource = 'en.json'\ntarget = '{language}.json'\n";

fn with_settings(repository: &Repository, settings: &str) {
    repository.write("lichen.toml", format!("source_language = 'en'\n{settings}\n{ENTRY}"));
}

#[test]
fn settings_are_read_from_a_folder_below() {
    let repository = Repository::with("en.json terms.csv old/1.tmx old/2.tmx models/small/config.json src/main.c");
    with_settings(&repository, "");
    let settings = repository.open("").unwrap().settings;
    assert_eq!(settings.base.as_deref(), Some("auto"));
    assert!(settings.threshold > 0.0 && settings.threshold < 1.0 && settings.memories.is_empty());

    with_settings(&repository, "threshold = 1\nglossaries = ['./terms.csv']\nmemories = ['old/2.tmx', 'old/1.tmx']");
    let project = Project::open(&repository.root.join("src"), &[]).unwrap();
    assert_eq!(project.root, repository.root);
    assert_eq!(project.settings.threshold, 1.0);
    assert_eq!(project.settings.glossaries, [repository.root.join("terms.csv")]);
    assert_eq!(project.settings.memories, ["old/2.tmx", "old/1.tmx"].map(|path| repository.root.join(path)));

    let folder = repository.root.join("models/small");
    for (written, base) in [("none", None), ("owner/model", Some("owner/model")), ("models/small/", folder.to_str())] {
        with_settings(&repository, &format!("base = '{written}'"));
        assert_eq!(repository.open("").unwrap().settings.base.as_deref(), base);
    }
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let repository = Repository::with("en.json de.json");
    let text = format!("\u{feff}# Notes\nsource_language='en'\n{ENTRY}").replace('\n', "\r\n");
    repository.write("lichen.toml", text.trim_end());
    assert_eq!(repository.files(""), ["en.json: de=de.json"]);
}

#[test]
fn a_wrong_setting_is_given_with_its_line() {
    let repository = Repository::with("en.json");
    assert!(repository.refusal("").ends_with("run `lichen init`"));
    for (setting, expected) in [
        ("llm = 'http://localhost/v1'", "\"llm\" is not a setting; remove it, or write one of source_language,"),
        ("target = 'de.json'", "target belongs to an entry;"),
        ("threshold = 50", "the threshold is not a number from 0 to 1;"),
        ("threshold = nan", "the threshold is not a number"),
        ("threshold = '0.5'", "the threshold is not a number"),
        ("threshold = 0,5", "this is not valid TOML"),
        ("source_language = 'de'", "this is not valid TOML"),
        ("<<<<<<< HEAD", "this is the marker of a merge conflict;"),
        ("exclude_languages = ['German']", "\"German\" is not a language code;"),
        ("glossaries = 'terms.csv'", "glossaries is not a list;"),
        ("memories = ['old.tmx']", "there is no file \"old.tmx\";"),
        ("memories = ['../old.tmx']", "\"../old.tmx\" has .. in it;"),
        ("base = false", "this is not a text;"),
        ("base = 'https://localhost/model'", "\"https://localhost/model\" is an address;"),
        ("base = '/models/small'", "\"/models/small\" is an absolute path;"),
        ("base = 'a/b/c'", "\"a/b/c\" is neither a hub id nor a folder;"),
    ] {
        with_settings(&repository, setting);
        let refusal = repository.refusal("");
        assert!(refusal.starts_with(&format!("lichen.toml:2: {expected}")), "{setting}: {refusal}");
    }
    repository.write("lichen.toml", format!("source_language = 'en'\n{ENTRY}threshold = 0.2\n"));
    assert!(repository.refusal("").starts_with("lichen.toml:5: threshold is a setting of the whole project; move"));
    repository.write("lichen.toml", b"source_language = 'en'\n# caf\xe9\n");
    assert!(repository.refusal("").starts_with("lichen.toml:2: this line is not valid UTF-8"));
    repository.write("lichen.toml", format!("source_language = 'en'\n{ENTRY}{ENTRY}"));
    assert!(repository.refusal("").starts_with("lichen.toml:5: en.json is also a file of the entry at line 2;"));
}

#[test]
fn a_wrong_entry_is_given_with_its_line() {
    let repository = Repository::with("en.json en.txt");
    for (source, target, expected) in [
        ("", "", "2: this entry names no file"),
        ("en.json", "", "2: the target is missing"),
        ("", "{language}.json", "2: the source is missing"),
        ("en.json", "de.json", "2: the target has no place for the language"),
        ("{language}.json", "{language}.json", "2: the source has a placeholder"),
        ("*.json", "{language}.json", "2: the source and the target have different wildcards"),
        ("english.json", "{language}.json", "2: no file fits \"english.json\""),
        ("en.txt", "{language}.txt", "2: \"{language}.txt\" is in no format that sync updates; set format"),
        ("en.json", "{lang}.json", "4: \"{lang}.json\" has an unknown placeholder"),
        ("**/**/a.json", "{language}.json", "3: \"**/**/a.json\" has ** twice"),
        ("**.json", "{language}.json", "3: \"**.json\" has two wildcards"),
        ("en.json", "/tmp/{language}.json", "4: \"/tmp/{language}.json\" is an absolute path"),
        ("en.json", "C:/{language}.json", "4: \"C:/{language}.json\" is an absolute path"),
        ("en.json", "a/../../{language}.json", "4: \"a/../../{language}.json\" has .. in it"),
        ("en.json", "..\\{language}.json", "4: \"..\\\\{language}.json\" has a backslash"),
        ("en.json", "a/.GIT/{language}.json", "4: \"a/.GIT/{language}.json\" is inside .git"),
    ] {
        let refusal = repository.entry(source, target).refusal("");
        assert!(refusal.starts_with(&format!("lichen.toml:{expected}")), "{refusal}");
    }
}

#[test]
fn a_wildcard_cannot_spell_a_way_out() {
    let repository = Repository::with("a...json");
    assert!(repository.entry("a*.json", "*/{language}.json").refusal("de").contains("\"../de.json\" has .. in it"));
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;
    use std::path::Path;

    use super::*;

    fn link(repository: &Repository, path: &str, to: impl AsRef<Path>) {
        symlink(to, repository.root.join(path)).unwrap();
    }

    #[test]
    fn a_link_cannot_lead_out() {
        let repository = Repository::with("en.json l/en/a.json l/de/b.json model/config.json .git/config");
        let outside = repository.outside.path();
        std::fs::write(outside.join("other.json"), "{}").unwrap();
        link(&repository, "out", outside);
        link(&repository, "l/fr", outside);
        link(&repository, "l/es", "../.git");
        link(&repository, "l/de/a.json", "../../../other.json");
        link(&repository, "it.json", "../unmade.json");
        link(&repository, "model/weights.json", outside.join("other.json"));
        let out = "is a symbolic link that leads outside the repository";
        for (source, target, language, expected) in [
            ("out/other.json", "{language}.json", "", format!("3: out {out}")),
            ("en.json", "out/new/{language}.json", "", format!("4: out {out}")),
            ("l/en/a.json", "l/{language}/a.json", "", format!("2: l/de/a.json {out}")),
            ("en.json", "l/{language}/new/a.json", "fr", format!("2: l/fr {out}")),
            ("en.json", "l/{language}/new.json", "es", "2: l/es is a symbolic link that leads into .git".into()),
            ("en.json", "{language}.json", "it", "2: it.json is a symbolic link that leads nowhere".into()),
        ] {
            let refusal = repository.entry(source, target).refusal(language);
            assert!(refusal.starts_with(&format!("lichen.toml:{expected}")), "{refusal}");
        }
        for setting in ["memories = ['out/other.json']", "base = 'out'", "base = 'model'"] {
            with_settings(&repository, setting);
            assert!(repository.refusal("").contains(out), "{setting}");
        }
    }

    #[test]
    fn a_link_to_another_language_is_not_a_second_target() {
        let repository = Repository::with("values/s.xml values-iw/s.xml shared/s.xml");
        link(&repository, "values-he", "values-iw");
        link(&repository, "values-en-rGB", "values");
        link(&repository, "values-de", "shared");
        repository.entry("values/s.xml", "values-{android}/s.xml");
        assert_eq!(repository.files(""), ["values/s.xml: de=shared/s.xml iw=values-iw/s.xml"]);
        assert_eq!(repository.files("he en-GB"), ["values/s.xml: iw=values-iw/s.xml"]);
    }
}
