//! The tests for adequacy, with a toy network that translates word for word.

use lichen_core::LanguagePair;
use lichen_core::text::Format;
use lichen_decoding::{Alternative, Sentence};
use lichen_memory::{Entry, ForcedDecoder, ForcedWord, Memory, WordPair};

use super::Adequacy;

const WORDS: &str = "open:öffnen close:schließen file:Datei window:Fenster folder:Ordner hidden:versteckte not:nicht \
                     only:nur";

/// Each word that lacks its counterpart, on either side, costs seven nats.
struct WordForWord;

impl ForcedDecoder for WordForWord {
    fn force_decode(&self, _: &WordPair) -> Option<Vec<ForcedWord>> {
        None
    }

    fn log_probs(&self, pairs: &[[&str; 2]]) -> Option<Vec<f32>> {
        let count = |text: &str, word| text.split(' ').filter(|one| *one == word).count();
        let cost = |&[source, draft]: &[&str; 2]| {
            let words = WORDS.split(' ').filter_map(|pair| pair.split_once(':'));
            -7.0 * words.map(|(a, b)| count(source, a).abs_diff(count(draft, b))).sum::<usize>() as f32
        };
        Some(pairs.iter().map(cost).collect())
    }
}

fn faults(language: &str, pairs: &[(&str, &str)], has_network: bool, source: &str, draft: &str) -> Vec<String> {
    let entry =
        |&(source, target): &(&str, &str)| Entry { source: source.into(), target: target.into(), ..Entry::default() };
    let languages = LanguagePair { from: "en".parse().unwrap(), to: language.parse().unwrap() };
    let memory = &Memory::new(&languages, false, pairs.iter().map(entry));
    let sentence = Sentence { text: source.into(), format: Format::default(), ..Sentence::default() };
    let found = Adequacy { memory, network: has_network.then_some(&WordForWord) }.faults(
        &sentence,
        source,
        draft,
        &Alternative::new(draft, 0.0),
    );
    found.iter().map(|fault| fault.message.replace("it seems to ", "").replace('"', "")).collect()
}

const GERMAN: [(&str, &str); 6] = [
    ("open file", "Datei öffnen"),
    ("close file", "Datei schließen"),
    ("open window", "Fenster öffnen"),
    ("close window", "Fenster schließen"),
    ("do not close", "nicht schließen"),
    ("do not open", "nicht öffnen"),
];

#[test]
fn the_network_finds_what_the_counts_cannot_account_for() {
    for (source, draft, expected) in [
        ("open hidden file", "Datei öffnen", "leave out hidden"),
        ("only open file", "Datei öffnen", "leave out only"),
        ("do not open file", "Datei öffnen", "leave out not"),
        ("hidden folder", "nicht versteckte Ordner", "add nicht"),
        ("open folder", "Fenster öffnen", "leave out folder"),
        ("window", "Fenster Fenster", "repeat Fenster"),
        ("open hidden folder", "versteckte Ordner öffnen", ""),
        ("do not close window", "Fenster nicht schließen", ""),
    ] {
        assert_eq!(faults("de", &GERMAN, true, source, draft).join("|"), expected, "{source}");
    }
}

#[test]
fn the_search_s_coverage_vouches_only_for_a_word_that_the_memory_lacks() {
    let entry =
        |(source, target): (&str, &str)| Entry { source: source.into(), target: target.into(), ..Entry::default() };
    let languages = LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let only = [("only open", "nur öffnen"), ("only close", "nur schließen"), ("only window", "nur Fenster")];
    let memory = &Memory::new(&languages, false, GERMAN.into_iter().chain(only).map(entry));
    let count = |source: &str, covered| {
        let sentence = Sentence { text: source.into(), ..Sentence::default() };
        let found = Alternative { coverage: vec![(0..5, covered)], ..Alternative::new("Datei", 0.0) };
        Adequacy { memory, network: Some(&WordForWord) }.faults(&sentence, source, "Datei", &found).len()
    };
    assert_eq!([count("hidden file", 0.1), count("hidden file", 0.9), count("only file", 0.9)], [1, 0, 1]);
}

#[test]
fn a_negation_a_number_and_a_name_are_checked_without_a_network() {
    for (language, source, draft, expected) in [
        ("de", "can't open file", "Datei öffnen", "leave out can't"),
        ("de", "open hidden file", "Datei öffnen", ""),
        ("de", "open file", "Datei 2 öffnen", "add 2"),
        ("de", "open new_size", "old_size und new_size öffnen", "add old_size"),
        ("fr", "it is ready", "il n'est prêt", "add n'"),
        ("fr", "it is not ready", "il n’est prêt", "leave out not"),
        ("fr", "it is not ready", "il n’est pas prêt", ""),
        ("fr", "only n files", "seulement n fichiers", ""),
    ] {
        assert_eq!(faults(language, &GERMAN, false, source, draft).join("|"), expected, "{draft}");
    }
}
