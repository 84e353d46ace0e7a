//! How the toolkit's commands normalise and tokenise their input.

use lichen_core::text::{Format, Spacing, composed};

/// The word with its accents composed, so that either way of encoding one reads alike.
pub(crate) fn normalized(word: &str) -> String {
    composed(word, Format::default()).into_owned()
}

/// A line's words, cut at spaces and at Unicode's word boundaries, each with whether a space follows it.
pub fn tokenize(line: &str) -> Vec<(&str, bool)> {
    let mut words = Vec::new();
    for part in line.split_whitespace() {
        let tokens = Spacing::Spaced.split(part, &[]).into_iter();
        words.extend(tokens.map(|token| (&part[token.range.clone()], token.range.end == part.len())));
    }
    words
}
