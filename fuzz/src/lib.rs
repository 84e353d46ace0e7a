//! What the fuzz targets and the program that writes their seeds share.

mod outline;

use std::path::PathBuf;
use std::sync::LazyLock;

use lichen_core::{LanguagePair, Scorer, Vocabulary, Word, force_decode};
use lichen_symbolic::lm::NgramModel;
use tempfile::TempDir;

pub use outline::Outline;

/// Writes a file for the readers that take a path. All such files of a process are in one temporary folder.
pub fn file_with(name: &str, bytes: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::with_prefix("lichen-fuzz-").unwrap());
    let path = FOLDER.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

/// English, and one of some target languages that differ in their plural rules. `choice` may be any number.
pub fn languages(choice: usize) -> LanguagePair {
    const TARGETS: [&str; 5] = ["en", "fr", "ru", "ar", "ja"];
    LanguagePair { from: "en".parse().unwrap(), to: TARGETS[choice % TARGETS.len()].parse().unwrap() }
}

/// A sentence of some of a vocabulary's words, with its end.
pub fn sentence(vocabulary: &Vocabulary) -> Vec<Word> {
    let words = vocabulary.texts().iter().take(6).chain(vocabulary.texts().iter().rev().take(6));
    words.map(|text| vocabulary.id(text)).chain([vocabulary.end]).collect()
}

/// Asks a model what a search would, at each token of a known target.
pub fn score<Token: Copy + Eq>(
    model: &impl Scorer<Source = [Token], Token = Token>,
    source: &[Token],
    target: &[Token],
) {
    force_decode(&mut *model.cursor(2), &[(source, target)], |cursor, state, _, at| {
        cursor.log_prob(state, target[at]);
        cursor.best(state);
        cursor.describe(state, &mut Vec::new());
    });
}

/// Scores a sentence in a batch and a word at a time, and lists the n-grams as for an ARPA file.
pub fn use_ngrams(model: &NgramModel) {
    let words = sentence(&model.vocabulary);
    assert_eq!(model.score(&words).len(), words.len());
    score(model, &[], &words);
    for order in 1..=model.order() {
        let visit = |ngram: &[Word], _, _| {
            assert!(ngram.iter().all(|word| word.index() < model.vocabulary.texts().len()));
            Ok(())
        };
        model.list_ngrams(order, visit).unwrap();
    }
}
