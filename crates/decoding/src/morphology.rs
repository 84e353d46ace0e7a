//! The forms in which a language's words are still the same term.

use std::borrow::Cow;
use std::ops::Range;

use lichen_core::Profile;
use lichen_core::text::{Spacing, is_unspaced};
use rust_stemmers::Stemmer;

/// The fewest letters that a word has if its ending may change.
const MIN_STEM_LEN: usize = 4;
/// The most letters that an ending adds to a word.
const MAX_ENDING_LEN: usize = 3;

/// The words and marks by which terms are matched, without hyphens and the `kept` spans.
///
/// A dictionary may cut Chinese or Japanese in one way in a term and in another in a sentence, so there each character
/// is a word.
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

/// A word in the form that terms are compared in: in lower case, with a straight apostrophe, and with "ss" for "ß".
pub fn folded(word: &str) -> String {
    word.to_lowercase().replace('’', "'").replace('ß', "ss").replace("i\u{307}", "i")
}

/// Whether a text has several capitals and no lower-case letter, as "IT" has and "I" has not.
pub fn is_in_capitals(text: &str) -> bool {
    !text.contains(char::is_lowercase) && text.chars().filter(|letter| letter.is_uppercase()).count() > 1
}

/// A word with a capital first letter. One that has a capital anywhere, such as "iPhone", is left as it is.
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
        None => word.chars().take(MIN_STEM_LEN - 1).collect(),
    }
}

/// Whether `word` is `term` or an inflected form of it. Both must be [`folded`].
///
/// A shared stem is not enough, since a stemmer also joins words that are only derived from one root, such as "cover"
/// and "coverage".
pub fn inflects(profile: &Profile, word: &str, term: &str) -> bool {
    let len = word.chars().count();
    let term_len = term.chars().count();
    let is_near = match profile.stemmer {
        _ if profile.inflections.iter().next().is_some() => {
            let start: usize = shared(word, term).map(char::len_utf8).sum();
            // A term that has an ending of its own takes no other in its place: "united" is no form of "units".
            len >= term_len
                && profile.inflections.contains(undoubled(&word[start..], term))
                && !profile.inflections.contains(&term[start..])
        }
        _ if profile.is_agglutinative => len >= term_len,
        Some(_) => len + 2 >= term_len && len <= term_len + MAX_ENDING_LEN,
        None => len <= term_len + MAX_ENDING_LEN && shared(word, term).count() >= MIN_STEM_LEN.max(term_len - 1),
    };
    word == term || is_near && term_len > 2 && stem(profile, word) == stem(profile, term)
}

/// Whether `word` has the whole of `term`, with an ending or in a compound. Both must be [`folded`].
pub(crate) fn extends(profile: &Profile, word: &str, term: &str) -> bool {
    let term_len = term.chars().count();
    word.starts_with(term) && word.chars().count() <= term_len + MAX_ENDING_LEN.min(term_len - 1)
        || profile.joins_compounds && term_len >= MIN_STEM_LEN && word.contains(term)
}

/// Whether `word` is `term` with another ending in place of its own.
pub(crate) fn changes_ending(word: &str, term: &str) -> bool {
    let shared = shared(word, term).count();
    shared >= MIN_STEM_LEN && shared + 2 >= term.chars().count() && word.chars().count() <= shared + MAX_ENDING_LEN
}

/// The letters that `word` and `term` both begin with.
pub(crate) fn shared(word: &str, term: &str) -> impl Iterator<Item = char> {
    word.chars().zip(term.chars()).take_while(|(a, b)| a == b).map(|pair| pair.0)
}

/// An English ending without the letter that doubles before it: "ped" after "stop" gives "ed".
fn undoubled<'a>(ending: &'a str, term: &str) -> &'a str {
    ending.strip_prefix(|first| term.ends_with(first)).filter(|rest| ["ed", "ing"].contains(rest)).unwrap_or(ending)
}
