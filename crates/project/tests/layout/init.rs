//! What `lichen init` finds, and what it leaves alone.

use std::fs;

use lichen_project::init;

use crate::Repository;

impl Repository {
    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Runs `init`, and gives each entry that it wrote as `source target`.
    fn entries(&self) -> Vec<String> {
        init(&self.root, None).unwrap();
        let text = self.read("lichen.toml");
        let values = |entry: &str| Vec::from_iter(entry.split('"').skip(1).step_by(2)).join(" ");
        text.split("[[files]]").skip(1).map(values).collect()
    }

    fn source_language(&self) -> String {
        init(&self.root, None).unwrap();
        self.open("").unwrap().settings.source_language.to_string()
    }
}

/// Files, and the one entry that describes them.
const CONVENTIONS: &[(&str, &str)] = &[
    (
        "res/values/strings.xml res/values/keys.xml res/values-pt-rBR/strings.xml res/values-night/keys.xml",
        "res/values/strings.xml res/values-{android}/strings.xml",
    ),
    ("en.lproj/A.strings de.lproj/A.strings en.lproj/B.strings", "en.lproj/*.strings {apple}.lproj/*.strings"),
    ("Base.lproj/A.strings zh-Hans.lproj/A.strings", "Base.lproj/A.strings {apple}.lproj/A.strings"),
    ("Ui.properties Ui_de.properties Ui_pt_BR.properties log.properties", "Ui.properties Ui_{locale}.properties"),
    ("My_Ui_en.properties My_Ui_pt_BR.properties", "My_Ui_en.properties My_Ui_{locale}.properties"),
    ("AboutForm.resx AboutForm.de.resx Main.resx Main.zh-CN.resx", "*.resx *.{language}.resx"),
    ("locales/en/a.json locales/en/b.json locales/de/a.json", "locales/en/*.json locales/{language}/*.json"),
    ("text/en.json text/de-DE.json text/percentages.json", "text/en.json text/{language}.json"),
    ("text/en-us.json text/pt-br.json", "text/en-us.json text/{lowercase}.json"),
    ("lib/app_en.arb lib/app_de.arb", "lib/app_en.arb lib/app_{locale}.arb"),
    (
        "_locales/en/messages.json _locales/de/messages.json",
        "_locales/en/messages.json _locales/{locale}/messages.json",
    ),
    ("config/locales/en.yml config/locales/de.yml", "config/locales/en.yml config/locales/{language}.yml"),
    ("config/devise.en.yml config/devise.de.yml", "config/devise.en.yml config/devise.{language}.yml"),
    ("po/app.pot po/de.po po/sr@latin.po", "po/app.pot po/{gettext}.po"),
    ("po/de.po po/fr.po", "po/{gettext}.po"),
    ("l/a.pot l/b.pot l/de/LC_MESSAGES/a.po l/de/LC_MESSAGES/b.po", "l/*.pot l/{gettext}/LC_MESSAGES/*.po"),
    ("l/en/LC_MESSAGES/a.po l/de/LC_MESSAGES/a.po", "l/en/LC_MESSAGES/a.po l/{gettext}/LC_MESSAGES/a.po"),
    ("app_en.ts app_de.ts", "app_en.ts app_{locale}.ts"),
    ("de/app_de.ts fr/app_fr.ts", "{locale}/app_{locale}.ts"),
    ("src/messages.xlf src/messages.de.xlf", "src/messages.xlf src/messages.{language}.xlf"),
    ("l/en-US/app.ftl l/es-ES/app.ftl", "l/en-US/app.ftl l/{language}/app.ftl"),
    ("_posts/a.md _posts/b.md _posts/de/a.md _posts/ja/b.md", "_posts/*.md _posts/{language}/*.md"),
    ("content/en/a.md content/en/api/b.md content/de/a.md", "content/en/**/*.md content/{language}/**/*.md"),
    ("README.md README.de.md CHANGELOG.md", "README.md README.{language}.md"),
    // These have only their sources so far.
    ("res/values/strings.xml res/values/keys.xml", "res/values/strings.xml res/values-{android}/strings.xml"),
    ("en.lproj/Localizable.strings", "en.lproj/Localizable.strings {apple}.lproj/Localizable.strings"),
    ("src/i18n/en.json", "src/i18n/en.json src/i18n/{language}.json"),
    ("lib/app_en.arb", "lib/app_en.arb lib/app_{locale}.arb"),
    ("po/app.pot", "po/app.pot po/{gettext}.po"),
    ("messages.properties", "messages.properties messages_{locale}.properties"),
];

#[test]
fn each_framework_s_convention_gives_its_entry() {
    for (files, entry) in CONVENTIONS {
        assert_eq!(Repository::with(files).entries(), [*entry], "{files}");
    }
}

#[test]
fn the_conventions_are_told_apart_in_one_repository() {
    let within = |place: usize, paths: &str| {
        Vec::from_iter(paths.split(' ').map(|path| format!("part{place:02}/{path}"))).join(" ")
    };
    let files = CONVENTIONS.iter().enumerate().map(|(place, (files, _))| within(place, files));
    let entries = CONVENTIONS.iter().enumerate().map(|(place, (_, entry))| within(place, entry));
    assert_eq!(Repository::with(&Vec::from_iter(files).join(" ")).entries(), Vec::from_iter(entries));
}

#[test]
fn what_only_looks_like_a_translation_is_left_alone() {
    let repository = Repository::with(
        "app.json app.min.json tsconfig.json tsconfig.es.json application.properties application-it.properties \
         index.md src/index.md lib/index.md api/index.md bin/index.md os/index.md how.md how-to.md data/en.json \
         node_modules/a/locales/en.json vendor/locales/en.json build/locales/en.json tests/locales/en.json \
         .cache/locales/en.json made/locales/en.json module/locales/en.json docs/guide.md \
         setup/App.locale.en-US.yaml Other.framework/en.lproj/A.strings",
    );
    let english = "The model learns from all of the files that you have put in the vault, and it is trained again \
                   whenever one of them has been changed or when a new one is added to it.\n";
    let colours = "<resources><color name=\"ink\">#000000</color></resources>";
    repository
        .write(".gitignore", "made/\n")
        .write("module/.git", "gitdir: ../.git/modules/module\n")
        .write("docs/ml/guide.md", english)
        .write("locales/en.ts", "export default { open: 'Open' };\n")
        .write("locales/de.ts", "export default { open: 'Öffnen' };\n")
        .write("res/values/colors.xml", colours)
        .write("res/values-de/colors.xml", colours)
        .write("terms.csv", "en,de,status\nvault,Tresor,preferred\n")
        .write("countries.csv", "id,en,de\n1,Spain,Spanien\n");
    let outcome = init(&repository.root, None).unwrap_err().to_string();
    assert!(outcome.contains("no locale files were found;"), "{outcome}");
    assert!(!repository.root.join("lichen.toml").exists());
}

#[test]
fn a_file_that_holds_every_language_gives_its_own() {
    let repository = Repository::with("");
    let catalogue = r#"{"sourceLanguage": "en", "version": "1.0", "strings": {"Open": {"localizations": {
        "de": {"stringUnit": {"state": "translated", "value": "Öffnen"}}}}}}"#;
    repository.write("A.xcstrings", catalogue).write("b.csv", "key,en,fr\nopen,Open,Ouvrir\n");
    assert_eq!(repository.entries(), ["A.xcstrings", "b.csv"]);
    assert_eq!(repository.files(""), ["A.xcstrings: de=A.xcstrings", "b.csv: fr=b.csv"]);
    assert_eq!(repository.files("it"), ["A.xcstrings: it=A.xcstrings", "b.csv: it=b.csv"]);

    let project = repository.write("A.xcstrings", "{\n<<<<<<< HEAD\n").open("").unwrap();
    assert!(project.problems[0].to_string().contains("A.xcstrings:2: "), "{}", project.problems[0]);
    assert_eq!(project.files[1].targets.len(), 1);
}

#[test]
fn the_fuller_of_two_sources_is_taken() {
    let repository = Repository::with("Ui_en.properties Ui_de.properties app_de.ts");
    repository.write("Ui.properties", "").write("app_en.ts", "<TS/>");
    assert_eq!(repository.entries(), ["Ui_en.properties Ui_{locale}.properties", "app_{locale}.ts"]);
    assert_eq!(repository.files("")[1], "app_{locale}.ts: de=app_de.ts");
}

#[test]
fn the_source_language_is_inferred() {
    assert_eq!(Repository::with("l/de.json l/en-GB.json l/en-US.json").source_language(), "en-US");

    let repository = Repository::with("values-en/strings.xml values-fr/strings.xml");
    let german = "<resources><string name=\"a\">Der Tresor ist voll, und die Dateien können nicht mehr gesichert \
                  werden, bis Sie einen der älteren Sicherungspunkte gelöscht haben.</string></resources>";
    assert_eq!(repository.write("values/strings.xml", german).source_language(), "de");
    assert_eq!(repository.files(""), ["values/strings.xml: en=values-en/strings.xml fr=values-fr/strings.xml"]);

    assert_eq!(Repository::with("").write("res/values/strings.xml", german).source_language(), "de");
    assert_eq!(Repository::with("locales/ja.json").source_language(), "ja");

    let repository = Repository::with("l/de.json");
    assert_eq!(repository.write("l/fr.json", r#"{"open": "Ouvrir", "save": "Enregistrer"}"#).source_language(), "fr");

    let repository = Repository::with("l/de.json l/en.json");
    let refusal = init(&Repository::with("l/de.json l/en.json").root, Some(&"ja".parse().unwrap())).unwrap_err();
    assert!(refusal.to_string().contains("l/*.json has no source in ja;"), "{refusal}");
    init(&repository.root, Some(&"de".parse().unwrap())).unwrap();
    assert_eq!(repository.files(""), ["l/de.json: en=l/en.json"]);
}

#[test]
fn init_shows_what_it_found_and_overwrites_nothing() {
    let repository = Repository::with("l/en.json l/de.json l/fr.json help/de/a.md help/ja/a.md");
    let shown = init(&repository.root, None).unwrap();
    assert!(shown.starts_with("l/en.json -> l/{language}.json\n  1 file in the format json, "), "{shown}");
    assert!(shown.contains("2 languages: de fr\n") && shown.contains("was found:\n  help/*/a.md\n"), "{shown}");
    assert!(!repository.root.join(".gitattributes").exists());

    repository.write("lichen.toml", "# Mine\n");
    assert!(init(&repository.root, None).unwrap_err().to_string().contains("it exists already;"));
    assert_eq!(repository.read("lichen.toml"), "# Mine\n");
}

#[test]
fn a_checkout_gets_a_merge_rule_for_the_lock() {
    for (before, after) in [
        (None, "lichen.lock merge=union\n"),
        (Some("* text=auto\r\n*.png binary"), "* text=auto\r\n*.png binary\r\nlichen.lock merge=union\r\n"),
        (Some("/lichen.lock merge=ours\n"), "/lichen.lock merge=ours\n"),
    ] {
        let repository = Repository::with("l/en.json l/de.json .git/HEAD");
        if let Some(before) = before {
            repository.write(".gitattributes", before);
        }
        let shown = init(&repository.root, None).unwrap();
        assert_eq!(repository.read(".gitattributes"), after);
        assert_eq!(shown.contains("Added `lichen.lock merge=union`"), before != Some(after));
    }
}

#[test]
fn the_example_needs_no_answers() {
    let repository = Repository::with("");
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../example/app");
    for (code, suffix) in [("en", ""), ("de", "-de"), ("fr", "-fr")] {
        for path in [format!("web/locales/{code}.json"), format!("android/res/values{suffix}/strings.xml")] {
            repository.write(&path, fs::read(format!("{example}/{path}")).unwrap());
        }
    }
    assert_eq!(repository.source_language(), "en");
    let android = "de=android/res/values-de/strings.xml fr=android/res/values-fr/strings.xml";
    let web = "web/locales/en.json: de=web/locales/de.json fr=web/locales/fr.json";
    assert_eq!(repository.files(""), [format!("android/res/values/strings.xml: {android}"), web.to_owned()]);
}

#[test]
fn a_damaged_file_is_read_or_refused() {
    let repository = Repository::with("l/en/a.json l/en/b.json l/de/a.json docs/a.md docs/a.de.md");
    init(&repository.root, None).unwrap();
    let text = repository.read("lichen.toml");
    let marks = ["", "*", "**/", "{", "{locale}", "/", "..", "é", "\"", "\n"];
    for at in text.find("[[files]]").unwrap()..text.len() {
        for mark in marks {
            repository.write("lichen.toml", [&text[..at], mark, &text[at + 1..]].concat());
            match repository.open("fr") {
                Ok(project) => {
                    let mut targets = project.files.iter().flat_map(|file| &file.targets);
                    assert!(targets.all(|(_, path)| path.is_relative() && path.iter().all(|name| name != "..")));
                }
                Err(error) => assert!(error.to_string().contains("lichen.toml:"), "{error}"),
            }
        }
    }
}
