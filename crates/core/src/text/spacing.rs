//! Spaces and line breaks between words.

use std::borrow::Cow;

use super::chars::{column_after, is_closing_bracket, is_combining, is_opening_bracket, is_unspaced};
use super::placeholder::Uncut;

/// Trims ASCII whitespace and makes each run of it one space. No-break spaces stay.
pub fn single_spaced(text: &str) -> Cow<'_, str> {
    let text = text.trim_ascii();
    if text.contains("  ") || text.bytes().any(|byte| byte != b' ' && byte.is_ascii_whitespace()) {
        text.split_ascii_whitespace().collect::<Vec<_>>().join(" ").into()
    } else {
        text.into()
    }
}

/// Joins wrapped lines: with a space, except after a word's hyphen or between Chinese or Japanese characters.
pub fn unwrapped<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for line in lines {
        if !(text.is_empty() || ends_in_hyphen(&text) || text.ends_with(is_unspaced) && line.starts_with(is_unspaced)) {
            text.push(' ');
        }
        text.push_str(line);
    }
    text
}

pub fn ends_in_hyphen(line: &str) -> bool {
    line.strip_suffix('-').is_some_and(|word| word.ends_with(char::is_alphabetic))
}

/// How a paragraph was wrapped.
#[derive(Clone, Debug)]
pub struct Wrapping {
    /// The column that lines should not pass.
    pub width: usize,
    /// What stands between two lines: the line break and the next line's margin.
    pub separator: String,
}

impl Wrapping {
    /// Fills lines greedily with `text`, which starts at `column`.
    pub fn apply(&self, text: &str, mut column: usize) -> String {
        let margin = column_after(0, &self.separator);
        let mut wrapped = String::new();
        for (index, piece) in unbreakable_pieces(text).into_iter().enumerate() {
            column = column_after(column, piece);
            if index > 0 && column > self.width {
                let word = piece.trim_start_matches(' ');
                wrapped.extend([&self.separator, word]);
                column = column_after(margin, word);
            } else {
                wrapped.push_str(piece);
            }
        }
        wrapped
    }
}

/// Cuts `text` wherever a line may break. Spaces go with the piece after them.
fn unbreakable_pieces(text: &str) -> Vec<&str> {
    let mut uncut = Uncut::of(text);
    let (mut pieces, mut start, mut previous) = (Vec::new(), 0, ' ');
    for (at, c) in text.char_indices() {
        let may_break = match c {
            _ if previous == ' ' => false,
            ' ' => previous != '«' || !text[..at].ends_with(" «"),
            _ => is_unspaced(previous) && is_unspaced(c) && !is_opening_bracket(previous),
        };
        if may_break && may_start_line(text[at..].trim_start_matches(' ')) && !uncut.forbids(at) {
            pieces.push(&text[start..at]);
            start = at;
        }
        previous = c;
    }
    pieces.push(&text[start..]);
    pieces
}

/// French sets some punctuation off with a space, and a lone dash would be read as a bullet.
fn may_start_line(text: &str) -> bool {
    let mut chars = text.chars();
    let Some(first) = chars.next() else { return false };
    let stands_alone = chars.next().is_none_or(|next| " .,".contains(next));
    let clings = is_closing_bracket(first) || is_combining(first) || "、。，．：；！？ー".contains(first);
    !(clings || stands_alone && ":;!?»-–".contains(first))
}
