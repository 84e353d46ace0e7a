//! Spaces and line breaks between words.

use std::borrow::Cow;

use super::chars::{column_after, is_closing_bracket, is_combining, is_opening_bracket, is_unspaced};
use super::protected::Unbreakable;

/// Trims ASCII whitespace and makes each run of it one space. No-break spaces stay.
pub fn single_spaced(text: &str) -> Cow<'_, str> {
    let text = text.trim_ascii();
    if text.contains("  ") || text.bytes().any(|byte| byte != b' ' && byte.is_ascii_whitespace()) {
        text.split_ascii_whitespace().collect::<Vec<_>>().join(" ").into()
    } else {
        text.into()
    }
}

const NO_BREAK: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];

/// The text with plain spaces for its no-break ones, which networks cannot read.
pub fn breakable(text: &str) -> Cow<'_, str> {
    if text.contains(NO_BREAK) { single_spaced(&text.replace(NO_BREAK, " ")).into_owned().into() } else { text.into() }
}

/// Puts each no-break space of `source` back, where the word on one side of it has come through to `translation`.
pub fn with_no_break_spaces(source: &str, mut translation: String) -> String {
    let is_edge = |c: char| c.is_whitespace() || is_opening_bracket(c) || is_closing_bracket(c) || ",;".contains(c);
    for (at, space) in source.match_indices(NO_BREAK) {
        let before = source[..at].rsplit(is_edge).next().unwrap_or_default();
        let after = source[at + space.len()..].split(is_edge).next().unwrap_or_default();
        let is_place = |&(at, _): &(usize, &str)| {
            (!before.is_empty() && translation[..at].rsplit(is_edge).next() == Some(before))
                || (!after.is_empty() && translation[at + 1..].split(is_edge).next() == Some(after))
        };
        if let Some((at, _)) = translation.match_indices(' ').find(is_place) {
            translation.replace_range(at..at + 1, space);
        }
    }
    translation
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
    pub lines: usize,
    /// The column that lines should not pass.
    pub width: usize,
    /// What stands between two lines: the line break and the next line's margin.
    pub separator: String,
}

impl Wrapping {
    /// Wraps `text`, which starts at `column`. Short lines were not cut for want of room, so they grow wider before
    /// they grow in number.
    pub fn apply(&self, text: &str, column: usize) -> String {
        const ROOMY: usize = 60;
        let pieces = unbreakable_pieces(text);
        let mut narrow = (self.width..ROOMY).map(|width| self.fill(&pieces, column, width));
        narrow
            .find(|wrapped| wrapped.matches('\n').count() < self.lines)
            .unwrap_or_else(|| self.fill(&pieces, column, self.width.max(ROOMY)))
    }

    fn fill(&self, pieces: &[&str], mut column: usize, width: usize) -> String {
        let margin = column_after(0, &self.separator);
        let mut wrapped = String::new();
        for (index, piece) in pieces.iter().enumerate() {
            column = column_after(column, piece);
            if index > 0 && column > width {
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
    let mut unbreakable = Unbreakable::of(text);
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let may_break = match c {
            _ if previous == ' ' => false,
            ' ' => previous != '«' || !text[..at].ends_with(" «"),
            _ => is_unspaced(previous) && is_unspaced(c) && !is_opening_bracket(previous),
        };
        if may_break && may_start_line(text[at..].trim_start_matches(' ')) && !unbreakable.forbids(at) {
            pieces.push(&text[start..at]);
            start = at;
        }
        previous = c;
    }
    pieces.push(&text[start..]);
    pieces
}

/// Whether a line may start with `text`. French sets some punctuation off with a space, and a lone dash would be read
/// as a bullet.
fn may_start_line(text: &str) -> bool {
    let mut chars = text.chars();
    let Some(first) = chars.next() else { return false };
    let stands_alone = chars.next().is_none_or(|next| " .,".contains(next));
    let clings = is_closing_bracket(first) || is_combining(first) || "、。，．：；！？ー".contains(first);
    !(clings || stands_alone && ":;!?»-–".contains(first))
}
