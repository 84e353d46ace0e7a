//! The forms in which a language's words are still the same term.

use std::borrow::Cow;
use std::ops::Range;

use lichen_core::Profile;
use lichen_core::text::{Spacing, is_unspaced};
use rust_stemmers::Stemmer;

/// In letters: the shortest word whose ending may change, and the most that an ending adds.
const SHORTEST_STEM: usize = 4;
const LONGEST_ENDING: usize = 3;

/// Words and marks, but for hyphens and the `kept` spans. A dictionary may cut Chinese or Japanese in one way in a term and
/// in another in a sentence, so there each character is a word.
pub fn term_words(text: &str, kept: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut all = Vec::new();
    for token in Spacing::Spaced.split(text, kept).into_iter().filter(|token| token.protected.is_none()) {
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

pub(crate) fn shared(word: &str, term: &str) -> impl Iterator<Item = char> {
    word.chars().zip(term.chars()).take_while(|(a, b)| a == b).map(|pair| pair.0)
}

/// "stop" has "stopped".
fn undoubled<'a>(ending: &'a str, term: &str) -> &'a str {
    ending.strip_prefix(|first| term.ends_with(first)).filter(|rest| ["ed", "ing"].contains(rest)).unwrap_or(ending)
}

/// A word such as "iPhone" is left as it is.
pub fn capitalized(word: &str) -> Cow<'_, str> {
    let mut characters = word.chars();
    match characters.next().filter(|_| !word.contains(char::is_uppercase)) {
        Some(first) => first.to_uppercase().chain(characters).collect(),
        None => word.into(),
    }
}

/// What all the forms of a word share. The word must be [`folded`].
pub fn stem(profile: &Profile, word: &str) -> String {
    match profile.stemmer {
        Some(algorithm) => Stemmer::create(algorithm).stem(word).into_owned(),
        None => word.chars().take(SHORTEST_STEM - 1).collect(),
    }
}

/// Whether `word` is `term` or an inflected form of it. Both must be [`folded`].
///
/// A shared stem is not enough, since a stemmer also joins words that are only derived from one root, such as "cover" and
/// "coverage".
pub fn inflects(profile: &Profile, word: &str, term: &str) -> bool {
    let len = word.chars().count();
    let term_len = term.chars().count();
    let is_near = match profile.stemmer {
        _ if profile.inflections.iter().next().is_some() => {
            let ending = &word[shared(word, term).map(char::len_utf8).sum()..];
            len >= term_len && profile.inflections.contains(undoubled(ending, term))
        }
        _ if profile.is_agglutinative => len >= term_len,
        Some(_) => len + 2 >= term_len && len <= term_len + LONGEST_ENDING,
        None => len <= term_len + LONGEST_ENDING && shared(word, term).count() >= SHORTEST_STEM.max(term_len - 1),
    };
    word == term || is_near && term_len > 2 && stem(profile, word) == stem(profile, term)
}

/// Whether `word` has the whole of `term`, with an ending or in a compound. Both must be [`folded`].
pub(crate) fn extends(profile: &Profile, word: &str, term: &str) -> bool {
    let term_len = term.chars().count();
    word.starts_with(term) && word.chars().count() <= term_len + LONGEST_ENDING.min(term_len - 1)
        || profile.joins_compounds && term_len >= SHORTEST_STEM && word.contains(term)
}

/// Whether `word` is `term` with another ending in place of its own.
pub(crate) fn changes_ending(word: &str, term: &str) -> bool {
    let shared = shared(word, term).count();
    shared >= SHORTEST_STEM && shared + 2 >= term.chars().count() && word.chars().count() <= shared + LONGEST_ENDING
}
