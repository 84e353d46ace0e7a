//! Which languages a project has, and the paths of their files.

use crate::Repository;

/// The languages of the files that are among `names`, where `pattern` has `{}` for a name.
fn languages_among(names: &str, source: &str, pattern: &str, placeholder: &str) -> String {
    let paths = Vec::from_iter(names.split(' ').map(|name| pattern.replace("{}", name)));
    let repository = Repository::with(&format!("{source} {}", paths.join(" ")));
    let project = repository.entry(source, &pattern.replace("{}", placeholder)).open("").unwrap();
    Vec::from_iter(project.files[0].targets.iter().map(|(language, _)| language.to_string())).join(" ")
}

#[test]
fn real_names_are_languages_and_words_are_not() {
    let names = "kab-KAB kaa ku-TR sr@latin es-419 pt-br en-GB en-US percentages api nav min to-do qqq en-XA de.old";
    assert_eq!(languages_among(names, "en.json", "{}.json", "{language}"), "en-GB es-419 kaa kab ku-TR pt-BR sr-latin");
    let names = "zh-rCN iw in b+sr+Latn en night land v21 sw600dp car de-land de-v21 tv";
    assert_eq!(languages_among(names, "values/s.xml", "values-{}/s.xml", "{android}"), "in iw sr-Latn zh-CN");
    assert_eq!(languages_among("Base zh-Hans", "en.lproj/a.json", "{}.lproj/a.json", "{apple}"), "zh-Hans");
    let names = "de fil zh-hant src lib api bin ast_ES mix IT";
    assert_eq!(languages_among(names, "a.md", "{}/a.md", "{language}"), "ast-ES de fil zh-Hant");
}

#[test]
fn a_new_file_follows_the_convention_and_is_found_again() {
    for (placeholder, expected) in [
        ("{language}", "es-419 he pt-BR sr-Latn zh-CN zh-Hant"),
        ("{lowercase}", "es-419 he pt-br sr-latn zh-cn zh-hant"),
        ("{locale}", "es_419 he pt_BR sr_Latn zh_CN zh_Hant"),
        ("{gettext}", "es_419 he pt_BR sr@latin zh_CN zh_TW"),
        ("{android}", "b+es+419 iw pt-rBR b+sr+Latn zh-rCN b+zh+Hant"),
        ("{apple}", "es-419 he pt-BR sr-Latn zh-Hans zh-Hant"),
    ] {
        let repository = Repository::with("en.json");
        repository.entry("en.json", &format!("{placeholder}.json"));
        let started = repository.open("es-419 he pt_BR sr@latin zh-CN zh-Hant").unwrap().files.remove(0).targets;
        let names = Vec::from_iter(started.iter().map(|(_, path)| path.file_stem().unwrap().to_str().unwrap()));
        assert_eq!(names.join(" "), expected);
        for (_, path) in &started {
            repository.write(path.to_str().unwrap(), "{}");
        }
        assert_eq!(repository.open("").unwrap().files[0].targets, started);
    }
}

#[test]
fn a_language_that_is_asked_for_finds_its_file() {
    let repository = Repository::with("en.json de-DE.json de-CH.json pt-PT.json zh-TW.json iw.json fr.json fr-FR.json");
    repository.entry("en.json", "{language}.json");
    for (wanted, expected) in [
        ("de", "de-DE=de-DE.json"),
        ("de_CH", "de-CH=de-CH.json"),
        ("de-AT", "de-AT=de-AT.json"),
        ("pt", "pt-PT=pt-PT.json"),
        ("pt-BR", "pt-BR=pt-BR.json"),
        ("zh", "zh=zh.json"),
        ("zh-Hant", "zh-TW=zh-TW.json"),
        ("he he", "iw=iw.json"),
        ("fr", "fr=fr.json"),
        ("en-GB", "en-GB=en-GB.json"),
    ] {
        assert_eq!(repository.files(wanted), [format!("en.json: {expected}")]);
    }
    assert!(repository.refusal("en").starts_with("en is the source language;"));
    assert!(repository.refusal("qq").starts_with("qq would not be taken for a language"));
    assert!(repository.refusal("min").ends_with("give its region too, as in min-ID"));
}

#[test]
fn an_entry_s_languages_are_those_of_all_its_files() {
    let repository = Repository::with(
        "A.json A.de.json A.zh-CN.json A.en.json B.json B.pt_BR.json B.zh-Hans.json Gone.fr.json l/en.json l/ja.json",
    );
    let entries = "[[files]]\nsource = '*.json'\ntarget = '*.{language}.json'\n\
                   [[files]]\nsource = 'l/en.json'\ntarget = 'l/{language}.json'\n";
    repository.write("lichen.toml", format!("source_language = 'en'\n{entries}"));
    let expected = [
        "A.json: de=A.de.json pt-BR=A.pt_BR.json zh-CN=A.zh-CN.json",
        "B.json: de=B.de.json pt-BR=B.pt_BR.json zh-Hans=B.zh-Hans.json",
        "l/en.json: ja=l/ja.json",
    ];
    assert_eq!(repository.files(""), expected);
    assert_eq!(repository.files("ja"), ["A.json:", "B.json:", "l/en.json: ja=l/ja.json"]);
    assert_eq!(repository.files("it"), ["A.json: it=A.it.json", "B.json: it=B.it.json", "l/en.json: it=l/it.json"]);

    repository.write("lichen.toml", format!("source_language = 'en'\nexclude_languages = ['zh', 'pt']\n{entries}"));
    assert_eq!(repository.files("")[1], "B.json: de=B.de.json");
    assert!(repository.refusal("zh-CN").starts_with("zh-CN is excluded;"));
}

#[test]
fn two_stars_reach_any_depth_but_not_what_git_ignores() {
    let repository = Repository::with("docs/a.md docs/api/b.md docs/de/api/b.md docs/_site/a.md docs/.cache/a.md");
    repository.write(".gitignore", "_site\n").entry("docs/**/*.md", "docs/{language}/**/*.md");
    assert_eq!(repository.files(""), ["docs/a.md: de=docs/de/a.md", "docs/api/b.md: de=docs/de/api/b.md"]);
}

#[test]
fn catalogues_with_no_template_are_their_own_sources() {
    let repository = Repository::with("de/app_de.po de/cli_de.po pt_BR/app_pt_BR.po fr/app_it.po");
    repository.entry("", "{gettext}/*_{gettext}.po");
    let expected = [
        "{gettext}/app_{gettext}.po: de=de/app_de.po pt-BR=pt_BR/app_pt_BR.po",
        "{gettext}/cli_{gettext}.po: de=de/cli_de.po",
    ];
    assert_eq!(repository.files(""), expected);
    let project = repository.open("es").unwrap();
    assert!(project.files.iter().all(|file| file.source.is_none() && file.targets.is_empty()));
    assert!(project.problems[0].to_string().contains("lichen.toml:2: es cannot be started for"));
}
