//! Truecasing: a sentence's first word is counted as it is written in the middle of one, and gets its capital back
//! afterwards.

use std::borrow::Cow;

use lichen_core::Profile;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// How a sentence's first word begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Initial {
    Upper,
    Lower,
    /// The word is a number or a placeholder, or its script has no case.
    #[default]
    Caseless,
}

/// For each `Initial` of a source, whether translations as a rule begin with a capital.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Capitals([bool; 3]);

impl Initial {
    pub fn of(word: &str) -> Self {
        match word.chars().next() {
            Some(first) if first.is_uppercase() => Self::Upper,
            Some(first) if first.is_lowercase() => Self::Lower,
            _ => Self::Caseless,
        }
    }
}

impl Capitals {
    /// Whether a translation begins with a capital when its source begins as `source` says.
    pub fn follow(self, source: Initial) -> bool {
        self.0[source as usize]
    }
}

/// The position of a sentence's first word, past any opening marks.
pub fn first_word(tokens: &[impl AsRef<str>]) -> Option<usize> {
    tokens.iter().position(|token| token.as_ref().contains(char::is_alphanumeric))
}

/// Returns `word` without its capital, if that is its commoner form.
pub fn truecased(word: &str, count: impl Fn(&str) -> usize) -> Cow<'_, str> {
    if Initial::of(word) != Initial::Upper || word.chars().skip(1).any(char::is_uppercase) {
        return word.into();
    }
    Some(word.to_lowercase()).filter(|lower| count(lower) > count(word)).map_or(word.into(), Cow::Owned)
}

/// Whether a word is made of letters, with no capital after the first.
pub fn is_plain(word: &str) -> bool {
    word.chars().all(char::is_alphabetic) && !word.chars().skip(1).any(char::is_uppercase)
}

/// Returns `word` without its capital, if that is its only one.
pub fn uncapitalized(word: &str) -> Cow<'_, str> {
    let mut letters = word.chars();
    let is_title = letters.next().is_some_and(char::is_uppercase)
        && letters.clone().any(char::is_lowercase)
        && !letters.any(char::is_uppercase);
    if is_title { word.to_lowercase().into() } else { word.into() }
}

/// A source's words as a line, each [without its capital](uncapitalized), so that "Layer Mask" is "layer mask".
pub fn folded_line(words: &[&str]) -> String {
    Vec::from_iter(words.iter().map(|word| uncapitalized(word))).join(" ")
}

/// Learns each word's usual case from sentence pairs, and when a translation begins with a capital.
pub struct Truecaser {
    /// Whether the target language gives every noun a capital.
    capitalizes_nouns: bool,
    /// For each side, the count of each word where it was not the first of its sentence.
    counts: [FxHashMap<Box<str>, usize>; 2],
    /// For each `Initial` of a source, how many more translations added a capital than did not.
    votes: [i64; 3],
}

impl Truecaser {
    /// A truecaser for translations into the language of a profile.
    pub fn new(target: &Profile) -> Self {
        Self { capitalizes_nouns: target.capitalizes_nouns, counts: Default::default(), votes: [0; 3] }
    }

    pub fn count(&mut self, side: usize, tokens: &[&str]) {
        for &token in tokens.iter().skip(first_word(tokens).map_or(usize::MAX, |first| first + 1)) {
            match self.counts[side].get_mut(token) {
                Some(count) => *count += 1,
                None => _ = self.counts[side].insert(token.into(), 1),
            }
        }
    }

    /// Gives each side's first word its usual form, folds the source's case, and notes whether the translation had
    /// added a capital.
    pub fn recase(&mut self, pair: [Vec<&str>; 2]) -> [String; 2] {
        let mut initials = [[Initial::Caseless; 2]; 2];
        let recased = [0, 1].map(|side| {
            let Some(first) = first_word(&pair[side]) else { return pair[side].join(" ") };
            let word = pair[side][first];
            let count = |word: &str| self.counts[side].get(word).copied().unwrap_or(0);
            // A word that has only ever begun a translation is no name, unless the source has it too.
            let is_ordinary = side == 1 && !self.capitalizes_nouns && count(word) == 0 && !pair[0].contains(&word);
            let usual = if is_ordinary { uncapitalized(word) } else { truecased(word, count) };
            initials[side] = [pair[side][first], &usual].map(Initial::of);
            let words = [&pair[side][..first], &[&*usual], &pair[side][first + 1..]].concat();
            if side == 0 { folded_line(&words) } else { words.join(" ") }
        });
        if let [[source, _], [written, Initial::Lower]] = initials {
            self.votes[source as usize] += if written == Initial::Upper { 1 } else { -1 };
        }
        recased
    }

    /// The rule for capitals that most pairs followed. With no evidence, a capital follows a capital.
    pub fn capitals(&self) -> Capitals {
        Capitals([self.votes[0] >= 0, self.votes[1] > 0, self.votes[2] > 0])
    }
}
