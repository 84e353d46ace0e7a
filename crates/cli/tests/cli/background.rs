//! `--background`: other projects' translations teach the language, and are never the team's.

use std::fs;

use serde_json::json;

use crate::{BUILD_OPTIONS, Desk};

fn catalogue(language: &str, pairs: &[(&str, &str)]) -> String {
    let header = format!("msgid \"\"\nmsgstr \"Language: {language}\\nContent-Type: text/plain; charset=UTF-8\\n\"\n");
    let entries = pairs.iter().map(|(source, target)| format!("\nmsgid \"{source}\"\nmsgstr \"{target}\"\n"));
    header + &entries.collect::<String>()
}

const OTHERS: [(&str, &str); 6] = [
    ("_Paste the picture", "Bild ein_fügen"),
    ("Paste the table", "Tabelle einfügen"),
    ("Print the picture", "Bild drucken"),
    ("Print the page", "Seite drucken"),
    ("Close the page", "Seite schließen"),
    ("Close the table", "Tabelle schließen"),
];

/// A desk with a folder laid out as a Linux system's, in which one German file is damaged.
fn desk() -> Desk {
    let desk = Desk::new();
    for language in ["de", "fr"] {
        fs::create_dir_all(desk.path(&format!("system/{language}/LC_MESSAGES"))).unwrap();
    }
    desk.write("system/de/LC_MESSAGES/office.po", catalogue("de", &OTHERS));
    desk.write("system/de/LC_MESSAGES/broken.mo", "not a catalogue");
    desk.write("system/fr/LC_MESSAGES/office.po", catalogue("fr", &[("Print the table", "Imprimer le tableau")]));
    desk
}

#[test]
fn a_background_guides_and_is_never_a_match() {
    let desk = desk();
    for options in [BUILD_OPTIONS, "--from en --to de"] {
        desk.run(&format!("build engine --fresh {options} --background system"));
        let info = desk.json("info engine --json");
        assert_eq!([&info["pairs"], &info["background"]], [0, 6]);
        desk.write("input", "Print the page\n");
        let found = desk.json("translate --engine engine --json input");
        assert_eq!(found["translation"], "Seite drucken", "{options}");
        assert!(found["origin"] != "memory" && found["confidence"].as_f64().unwrap() < 1.0, "{found}");
        assert_eq!(found["matches"], json!([]));
    }
}

#[test]
fn a_background_outlasts_learning_and_forgetting_and_is_never_exported() {
    let desk = desk();
    for options in [BUILD_OPTIONS, "--from en --to de"] {
        desk.run(&format!("build engine --fresh {options} --memory old.po --background system"));
        let translate = || desk.translate("--engine engine", "Print the page\n");
        assert_eq!(translate(), "Seite drucken\n", "{options}");
        desk.run("learn engine --pair Print·the·page Blatt·ausgeben");
        assert_eq!(translate(), "Blatt ausgeben\n");
        desk.run("learn engine --merge");
        desk.run("forget engine --source Print·the·page");
        assert_eq!(translate(), "Seite drucken\n", "{options}");
        desk.run("export engine --memory all.tmx");
        assert!(desk.read("all.tmx").contains("Tresor") && !desk.read("all.tmx").contains("drucken"));
    }
}

#[test]
fn the_environment_names_a_background_unless_the_command_does() {
    let desk = desk();
    desk.write("small.po", catalogue("de", &OTHERS[..2]));
    for (option, pairs) in [("", 6), (" --background small.po", 2)] {
        let mut command = desk.command(&format!("build engine --fresh --from en --to de --memory old.po{option}"));
        assert!(command.env("LICHEN_BACKGROUND", desk.path("system")).status().unwrap().success());
        assert_eq!(desk.json("info engine --json")["background"], pairs);
    }
    desk.refuses("build other --from en --to de --memory old.po --background nowhere", "nowhere");
    desk.refuses("build other --from en --to de --background system/de/LC_MESSAGES/broken.mo", "broken.mo");
}

#[test]
fn sync_starts_a_language_from_the_background_of_lichen_toml() {
    let desk = desk();
    fs::create_dir(desk.path("locales")).unwrap();
    desk.write("locales/en.json", "{\"print\": \"Print the page\"}\n");
    let configure = |background: &str| {
        let files = "[[files]]\nsource = \"locales/en.json\"\ntarget = \"locales/{language}.json\"\n";
        desk.write("lichen.toml", format!("source_language = \"en\"\nbase = \"none\"\n{background}\n{files}"));
    };
    configure("background = [\"../system\"]");
    desk.refuses("sync --language de", "lichen.toml:3");
    configure("background = [\"system/\"]");
    desk.run("sync --all --language de");
    assert!(desk.read("locales/de.json").contains("Seite drucken"));

    // The cached engine has the old background, and must not be used.
    desk.write("system/de/LC_MESSAGES/office.po", catalogue("de", &OTHERS).replace("Seite", "Blatt"));
    ["locales/de.json", "lichen.lock"].iter().for_each(|name| fs::remove_file(desk.path(name)).unwrap());
    desk.run("sync --all --language de");
    assert!(desk.read("locales/de.json").contains("Blatt drucken"));

    #[cfg(unix)]
    {
        let outside = tempfile::NamedTempFile::new().unwrap();
        std::os::unix::fs::symlink(outside.path(), desk.path("system/de/private.po")).unwrap();
        desk.refuses("sync", "outside the repository");
    }
}
