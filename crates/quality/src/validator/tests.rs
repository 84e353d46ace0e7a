use lichen_core::{LanguagePair, Reporter};

use super::*;

#[test]
fn only_what_gettext_would_reject_is_fatal() {
    // The format, a source and a translation; and each problem's missing placeholder and whether it is fatal.
    for (name, source, text, expected) in [
        ("c", "%-10s has %d", "%2$d in %1$-12s", &[][..]),
        ("c", "%s has %d", "%s hat eine", &[(Some("%d"), true)]),
        ("c", "%s has %d", "%d in %s", &[(None, true)]),
        ("c", "%s", "%s %s", &[(None, true)]),
        ("c", "done\n", "fertig", &[(None, true)]),
        ("c", "<b>%s</b> with --all", "<b>%s mit --all", &[(Some("</b>"), false)]),
        ("python-brace", "{user} left", "{nutzer} ging", &[(Some("{user}"), true), (None, true)]),
        ("none", "{user} left", "Jemand ging", &[(Some("{user}"), false)]),
    ] {
        let format = lichen_core::text::Format::from_po_flags(&[format!("{name}-format")]);
        let problems = check_markup(Request { format, is_gettext: true, ..Request::new(source) }, text);
        let found = Vec::from_iter(problems.iter().map(|one| (one.missing.as_deref(), one.is_fatal)));
        assert_eq!(found, expected, "{text}");
    }
}

/// The messages for a translation from English to German, under a glossary in CSV.
fn messages(glossary: &str, source: &str, translation: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("terms.csv");
    std::fs::write(&path, glossary).unwrap();
    let languages = LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let glossary = Glossary::new(Vec::new(), &languages).with_files(&[path], Reporter::silent()).unwrap();
    let validator =
        Validator { memory: &Memory::new(&languages, false, Vec::new()), glossary: &glossary, preferences: None };
    validator.check(Request::new(source), translation).into_iter().map(|one| one.message).collect()
}

#[test]
fn a_translation_may_inflect_a_term_but_not_avoid_it() {
    let glossary = "en,de,status\nvault,Tresor,\nvault,Banktresor,forbidden\ntree,Baum,\nred card,rote Karte,\n\
                    key,Taste,forbidden\nTux,Tux,\nhue,colour,\nhue,color,forbidden\n";
    for (source, translation, note) in [
        ("the vault's trees", "die Bäume des Tresors", ""),
        ("a vault door, red cards", "eine Tresortür, mit roten Karten", ""),
        ("a key for Tux", "ein Schlüssel für Tux", ""),
        ("a tree", "ein Bau", "has \"Baum\" for \"tree\""),
        ("a vault", "ein Banktresor", "has \"Tresor\" for \"vault\""),
        ("vault to vault", "Tresor zu Gruft", "has \"Tresor\" for \"vault\""),
        ("vault /srv/tresor", "Gruft /srv/tresor", "has \"Tresor\" for \"vault\""),
        ("two keys", "zwei Tasten", "forbids \"Taste\" for \"keys\""),
        ("hues", "colours", ""),
        ("hues", "colors", "has \"colour\" for \"hues\""),
        ("Tux", "TUX", "leaves \"Tux\" untranslated"),
    ] {
        assert_eq!(
            messages(glossary, source, translation).concat().trim_start_matches("the glossary "),
            note,
            "{translation}"
        );
    }
}

#[test]
fn one_check_finds_placeholders_tags_terms_and_numbers() {
    let check = |translation| messages("en,de\nvault,Tresor\n", "<b>_Vault</b> {name} has 1,500 files", translation);
    assert_eq!(check("<b>T_resor</b> {name} hat 1.500 Dateien"), [""; 0]);
    let wanted = [
        "</b> is missing",
        "{name} is missing",
        "the number 1,500 is missing",
        "the glossary has \"Tresor\" for \"Vault\"",
    ];
    assert_eq!(check("<b>_Gruft hat 150 Dateien"), wanted);
}
