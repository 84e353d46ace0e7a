//! Keeps a command to the team's style. Most German teams write "Datei öffnen" on a button, where a network writes "Öffnen
//! Sie die Datei".

use crate::entry::Entry;
use crate::formality::commands::{ends_in_infinitive, infinitive, is_imperative, is_label};
use crate::memory::Memory;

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

/// How many labels of several words end in an infinitive, how many are imperatives, and how many there are.
fn styles<'a>(entries: impl Iterator<Item = &'a Entry>) -> [usize; 3] {
    let mut counts = [0; 3];
    for entry in entries.filter(|entry| entry.source.contains(' ') && is_label(&entry.source)) {
        counts[0] += usize::from(ends_in_infinitive(&entry.target));
        counts[1] += usize::from(is_imperative(&entry.target));
        counts[2] += 1;
    }
    counts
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
        let memory = Memory::new(&languages, false, pairs.iter().copied().map(entry));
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
