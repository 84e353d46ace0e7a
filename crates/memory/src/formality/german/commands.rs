//! The style of a command that has no full stop, such as a button's. Most German teams write "Datei öffnen", where a
//! network writes "Öffnen Sie die Datei".

use lichen_core::text::is_quote;
use lichen_decoding::morphology::capitalized;

use super::SUBORDINATORS;
use super::verbs::{is_auxiliary, is_plural_verb};
use super::words::words;
use crate::entry::Entry;
use crate::memory::Memory;

/// The words that a verb may have split off, as "schalten Sie es aus" has.
const PARTICLES: &str =
    "ab an auf aus bereit dar durch ein fest frei her hin hinzu mit nach um vor weiter zu zurück zusammen";
/// About how many pairs are read to tell the team's style.
const SAMPLE: usize = 500;
/// The infinitive is the team's style if it is this many times as common as the imperative.
const LEAD: usize = 3;
/// It must also be that of one in this many labels, since an imperative with "du" cannot be told from other words.
const MIN_SHARE: usize = 8;

/// A draft of a command in the infinitive, if it is in the imperative and the team's like commands are not.
pub fn in_style(memory: &Memory, source: &str, draft: &str) -> Option<String> {
    let rewritten =
        infinitive(source, draft).filter(|_| is_label(source) && memory.languages.to.current_code() == "de")?;
    let first_key = |text: &str| memory.source_reader.keys(text).first().copied();
    let key = first_key(source)?;
    let with_verb = memory.index().pairs_with(key).iter().rev().take(SAMPLE).map(|&pair| memory.entry(pair as usize));
    // "Enter your name" asks the reader to act, and "Delete" tells the program to, so the verb's own pairs come first.
    let [infinitives, imperatives, _] = styles(with_verb.filter(|entry| first_key(&entry.source) == Some(key)));
    if infinitives + imperatives > 0 {
        return (infinitives > imperatives).then_some(rewritten);
    }
    let [infinitives, imperatives, labels] = styles(memory.newest().step_by(memory.len() / SAMPLE + 1));
    (infinitives >= LEAD * imperatives.max(1) && MIN_SHARE * infinitives >= labels).then_some(rewritten)
}

/// Whether an English text has no full stop, and does not speak to its reader.
fn is_label(source: &str) -> bool {
    let source = source.trim_end();
    (!source.ends_with(['.', '!']) || source.ends_with("..."))
        && !words(source).iter().any(|word| word.is_among("please you your"))
}

/// How many labels of several words end in an infinitive, how many are imperatives, and how many there are.
fn styles<'a>(entries: impl Iterator<Item = &'a Entry>) -> [usize; 3] {
    let mut counts = [0; 3];
    for entry in entries.filter(|entry| entry.source.contains(' ') && is_label(&entry.source)) {
        let all = words(&entry.target);
        let is_imperative = all.get(1).is_some_and(|second| second.text == "Sie");
        let ends_in_verb = all.last().is_some_and(|last| last.text == last.lower && is_plural_verb(last.text));
        counts[0] += usize::from(ends_in_verb && !is_imperative);
        counts[1] += usize::from(is_imperative);
        counts[2] += 1;
    }
    counts
}

/// An imperative with its verb moved to the end of its clause, if there is no doubt where that is.
fn infinitive(source: &str, draft: &str) -> Option<String> {
    let (verb, rest) = draft.split_once(" Sie ").filter(|(verb, _)| verb.chars().all(char::is_alphabetic))?;
    let lower = verb.to_lowercase();
    let speaks_to_reader =
        words(rest).iter().any(|word| word.text == "Sie" || word.text.starts_with("Ih") || word.is_among("sich bitte"));
    if !is_plural_verb(&lower) || is_auxiliary(&lower) || speaks_to_reader {
        return None;
    }
    let body = rest.trim_end_matches(['.', '…', ':', '?', ' ', '\u{a0}']);
    let end = [", ", " (", ": ", "; ", ". ", " - ", " – "]
        .iter()
        .filter_map(|mark| body.find(mark))
        .min()
        .unwrap_or(body.len());
    let (clause, after) = rest.split_at(end);
    let is_subordinate = |next: &str| {
        next.split(' ').next().is_some_and(|word| word == "um" || SUBORDINATORS.split(' ').any(|one| one == word))
    };
    let is_enclosed =
        clause.matches(is_quote).count() % 2 == 1 || clause.matches("</").count() * 2 != clause.matches('<').count();
    let all = words(clause);
    let has_second_verb = all
        .windows(2)
        .any(|both| both[0].text == "zu" && both[1].text == both[1].lower && is_plural_verb(both[1].text));
    if after.strip_prefix(", ").is_some_and(|next| !is_subordinate(next)) || is_enclosed || has_second_verb {
        return None;
    }
    let particle =
        all.last().filter(|last| last.range.end == clause.len() && last.text == last.lower && last.is_among(PARTICLES));
    let (object, particle) = clause.split_at(particle.map_or(clause.len(), |word| word.range.start));
    let text = format!("{} {particle}{lower}{after}", object.trim_end());
    // A name from the source keeps its spelling.
    let is_name = all.first().is_some_and(|first| source.split(' ').any(|word| word == first.text));
    let text = text.trim_start();
    let (first, rest) = text.split_at(text.find(|one: char| !one.is_alphabetic()).unwrap_or(text.len()));
    Some(if verb != lower && !is_name { [&capitalized(first), rest].concat() } else { text.into() })
}

#[test]
fn the_verb_moves_to_the_end_of_its_clause_unless_that_is_in_doubt() {
    for (imperative, expected) in [
        ("Ignorieren Sie doppelte Tasten", "Doppelte Tasten ignorieren"),
        ("Schalten Sie den Bildschirm aus …", "Den Bildschirm ausschalten …"),
        ("Fügen Sie %s hinzu, um es zu sehen", "%s hinzufügen, um es zu sehen"),
        ("starten Sie den Server (langsam)", "den Server starten (langsam)"),
        ("Starten Sie ffmpeg nicht?", "ffmpeg nicht starten?"),
        ("Geben Sie Befehle ein und sehen Sie zu", ""),
        ("Wählen Sie Rot, Grün oder Blau", ""),
        ("Öffnen Sie »Eins: Zwei«", ""),
        ("Versuchen Sie mehr zu tippen", ""),
        ("Melden Sie sich an", ""),
        ("Wenn Sie wollen", ""),
    ] {
        assert_eq!(infinitive("Run ffmpeg", imperative).unwrap_or_default(), expected, "{imperative}");
    }
}

#[test]
fn a_label_follows_the_pairs_with_its_verb_or_else_all_the_labels() {
    let entry =
        |(source, target): (&str, &str)| Entry { source: source.into(), target: target.into(), ..Entry::default() };
    let languages = lichen_core::LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let pairs = [
        ("Enter a name", "Geben Sie einen Namen ein"),
        ("Open file", "Datei öffnen"),
        ("Close file", "Datei schließen"),
        ("Save file", "Datei speichern"),
    ];
    let is_rewritten = |pairs: &[(&str, &str)], source| {
        let memory = Memory::new(&languages, false, pairs.iter().copied().map(entry).collect());
        in_style(&memory, source, "Nennen Sie das Bild").is_some()
    };
    assert!(is_rewritten(&pairs, "Name the picture") && is_rewritten(&pairs[..2], "Open the picture"));
    assert!(!is_rewritten(&pairs[..2], "Name the picture"));
    assert!(
        !["Enter the picture", "Name the picture.", "Name your picture"]
            .iter()
            .any(|source| is_rewritten(&pairs, source))
    );
}
