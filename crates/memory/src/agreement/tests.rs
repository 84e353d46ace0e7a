use lichen_core::LanguagePair;

use super::with_agreement;
use crate::{Entry, Memory};

/// Each case is a source, a draft and what it must become, with `|` between them.
#[track_caller]
fn check(language: &str, pairs: &[(&str, &str)], cases: &[&str]) {
    let entry =
        |&(source, target): &(&str, &str)| Entry { source: source.into(), target: target.into(), ..Entry::default() };
    let languages = LanguagePair { from: "en".parse().unwrap(), to: language.parse().unwrap() };
    let (counted, recent) = pairs.split_at(pairs.len() / 2);
    let memory =
        Memory::new(&languages, false, counted.iter().map(entry)).with_recent(recent.iter().map(entry).collect());
    for case in cases {
        let [source, draft, expected] = Vec::from_iter(case.split('|'))[..] else { panic!("{case}") };
        assert_eq!(with_agreement(&memory, source, draft), expected);
        assert_eq!(with_agreement(&memory, source, expected), expected);
    }
}

#[test]
fn a_german_article_keeps_its_case_and_takes_the_nouns_gender() {
    let pairs = [
        ("Set a point", "Einen _Punkt setzen"),
        ("Open the folder", "Die Mappe öffnen"),
        ("A new window", "Ein neues Fenster"),
        ("With the tool", "Mit dem Werkzeug"),
        ("A new picture", "Ein neues Bild"),
    ];
    check(
        "de",
        &pairs,
        &[
            "Delete the backup|Die Sicherungspunkt löschen|Den Sicherungspunkt löschen",
            "The old point is gone|Die alte Punkt ist weg.|Der alte Punkt ist weg.",
            "Delete the folder|Löschen Sie den Mappe|Löschen Sie die Mappe",
            "Save in a new folder|In einem neuen Mappe speichern|In einer neuen Mappe speichern",
            "Save in the folder|Im XML-Mappe speichern|In der XML-Mappe speichern",
            "Go to the point|Zur Punkt gehen|Zum Punkt gehen",
            "Size of the picture|Größe der Bild|Größe des Bilds",
            "Open an existing window|Eine bestehende Fenster öffnen|Ein bestehendes Fenster öffnen",
            "Use a tool with a tool|Die Werkzeug mit einer Werkzeug nutzen|Die Werkzeug mit einem Werkzeug nutzen",
        ],
    );
}

#[test]
fn a_plural_a_relative_pronoun_and_an_unknown_noun_are_left_alone() {
    let pairs = [
        ("A new window", "Ein neues Fenster"),
        ("Set a point", "Einen Punkt setzen"),
        ("A part", "Einen Teil"),
        ("A name", "Ein neuer Name"),
    ];
    check(
        "de",
        &pairs,
        &[
            "Close the windows|Die Fenster schließen|Die Fenster schließen",
            "The view that opens a window|Die Ansicht, die Fenster öffnet|Die Ansicht, die Fenster öffnet",
            "The window count|Anzahl der Fenster|Anzahl der Fenster",
            "The opposite|Das Gegenteil|Das Gegenteil",
            "Where|Die Liste, in der Punkt 3 steht|Die Liste, in der Punkt 3 steht",
            "With the name|Mit der Name|Mit der Name",
            "The window list|Die Fenster Liste|Die Fenster Liste",
        ],
    );
}

#[test]
fn an_adjective_after_its_noun_changes_with_the_article() {
    let pairs = [
        ("A layer", "Un calque"),
        ("The active tool", "L'outil actif"),
        ("Close it", "Pour le fermer"),
        ("A view", "Une vue"),
    ];
    check(
        "fr",
        &pairs,
        &[
            "Name of the active layer|Nom de la calque active|Nom du calque actif",
            "The view|Le vue|La vue",
            "A view, no view|un vue aucun vue|une vue aucune vue",
            "We trace it|on la calque|on la calque",
            "To close it|Pour la fermer|Pour la fermer",
        ],
    );
    let pairs = [("A layer", "Una capa"), ("Active mask", "Máscara activa"), ("An area", "Un área")];
    check(
        "es",
        &pairs,
        &["Size of the active layer|Tamaño del capa activo|Tamaño de la capa activa", "This area|Esta área|Esta área"],
    );
}
