//! The forms in which a language's words are still the same term.

use std::ops::Range;

use lichen_core::Language;
use lichen_core::text::{Spacing, is_unspaced};
use rust_stemmers::{Algorithm, Stemmer};

/// In letters: the shortest word whose ending may change, and the most that an ending adds.
const SHORTEST_STEM: usize = 4;
const LONGEST_ENDING: usize = 3;

/// These write a compound as one word.
const COMPOUNDING: [&str; 11] = ["af", "da", "de", "et", "fi", "hu", "is", "nb", "nl", "nn", "sv"];

#[derive(Clone, Copy, Default)]
pub struct Forms {
    algorithm: Option<Algorithm>,
    compounds: bool,
}

/// Words and marks, but for hyphens and the `kept` spans. A dictionary may cut Chinese or Japanese in one way in a term and
/// in another in a sentence, so there each character is a word.
pub fn words(text: &str, kept: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut all = Vec::new();
    for token in Spacing::Spaced.split(text, kept).into_iter().filter(|token| token.kept.is_none()) {
        match &text[token.range.clone()] {
            word if word.contains(is_unspaced) => all.extend(
                word.char_indices().map(|(at, one)| token.range.start + at..token.range.start + at + one.len_utf8()),
            ),
            word if word.trim_matches(['-', '‐', '‑']).trim().is_empty() => {}
            _ => all.push(token.range),
        }
    }
    all
}

pub fn folded(word: &str) -> String {
    word.to_lowercase().replace('’', "'").replace('ß', "ss").replace("i\u{307}", "i")
}

pub fn is_in_capitals(text: &str) -> bool {
    !text.contains(char::is_lowercase) && text.chars().filter(|letter| letter.is_uppercase()).count() > 1
}

impl Forms {
    pub fn of(language: &Language) -> Self {
        let algorithm = match language.current_code() {
            "ar" => Some(Algorithm::Arabic),
            "da" => Some(Algorithm::Danish),
            "de" => Some(Algorithm::German),
            "el" => Some(Algorithm::Greek),
            "en" => Some(Algorithm::English),
            "es" => Some(Algorithm::Spanish),
            "fi" => Some(Algorithm::Finnish),
            "fr" => Some(Algorithm::French),
            "hu" => Some(Algorithm::Hungarian),
            "it" => Some(Algorithm::Italian),
            "nb" | "nn" => Some(Algorithm::Norwegian),
            "nl" => Some(Algorithm::Dutch),
            "pt" => Some(Algorithm::Portuguese),
            "ro" => Some(Algorithm::Romanian),
            "ru" => Some(Algorithm::Russian),
            "sv" => Some(Algorithm::Swedish),
            "ta" => Some(Algorithm::Tamil),
            "tr" => Some(Algorithm::Turkish),
            _ => None,
        };
        Self { algorithm, compounds: COMPOUNDING.contains(&language.current_code()) }
    }

    /// What all the forms of a word share. This and the next two take words that are [`folded`].
    pub fn key(self, word: &str) -> String {
        match self.algorithm {
            Some(algorithm) => Stemmer::create(algorithm).stem(word).into_owned(),
            None => word.chars().take(SHORTEST_STEM - 1).collect(),
        }
    }

    /// A stemmer also joins words that are only derived from one root, as "cover" and "coverage" are, so a stem is not enough.
    pub fn inflects(self, word: &str, term: &str) -> bool {
        let [len, term_len] = [word, term].map(|text| text.chars().count());
        let is_near = match self.algorithm {
            Some(Algorithm::English) => {
                let ending = &word[shared(word, term).map(char::len_utf8).sum()..];
                len >= term_len && ["s", "es", "ies", "d", "ed", "ied", "ing"].contains(&undoubled(ending, term))
            }
            Some(Algorithm::Finnish | Algorithm::Hungarian | Algorithm::Tamil | Algorithm::Turkish) => len >= term_len,
            Some(_) => len + 2 >= term_len && len <= term_len + LONGEST_ENDING,
            None => len <= term_len + LONGEST_ENDING && shared(word, term).count() >= SHORTEST_STEM.max(term_len - 1),
        };
        word == term || is_near && term_len > 2 && self.key(word) == self.key(term)
    }

    /// Whether a word of a translation is the term, has it with an ending or in a compound or, if it may change, has it with
    /// another ending or stem.
    pub fn uses(self, word: &str, term: &str, [ending, stem]: [bool; 2]) -> bool {
        let [len, term_len] = [word, term].map(|text| text.chars().count());
        let shared = shared(word, term).count();
        let is_whole = shared == term_len && len <= term_len + LONGEST_ENDING.min(term_len - 1);
        let is_changed = shared >= SHORTEST_STEM && shared + 2 >= term_len && len <= shared + LONGEST_ENDING;
        is_whole
            || self.compounds && term_len >= SHORTEST_STEM && word.contains(term)
            || ending && is_changed
            || stem && self.inflects(word, term)
    }
}

pub fn shared(word: &str, term: &str) -> impl Iterator<Item = char> {
    word.chars().zip(term.chars()).take_while(|(a, b)| a == b).map(|pair| pair.0)
}

/// "stop" has "stopped".
fn undoubled<'a>(ending: &'a str, term: &str) -> &'a str {
    ending.strip_prefix(|first| term.ends_with(first)).filter(|rest| ["ed", "ing"].contains(rest)).unwrap_or(ending)
}
