//! Splits a segment that is too long for a model.

use super::chars::is_combining;
use super::protected::Unbreakable;
use super::tags::{pairs, tags};

/// Splits `text` near its middle: after a clause if possible, else at a space, else between two characters.
///
/// The spaces at the cut belong to neither half, so one stood there if the halves' lengths add up to less than the
/// text's. Neither half is blank. A single character or placeholder gives `None`.
pub fn halves(text: &str) -> Option<(&str, &str)> {
    let mut unbreakable = Unbreakable::of(text);
    let mut pairs = pairs(text, &tags(text)).into_iter().peekable();
    let content_end = text.trim_end().len();
    let places = text.char_indices().zip(text[..content_end].char_indices().skip(1));
    let costs = places.filter_map(|((_, previous), (at, next))| {
        if previous.is_whitespace() || unbreakable.forbids(at) {
            return None;
        }
        let distance = at.abs_diff(text.len() / 2);
        let is_clause = "，、；：。！？".contains(previous) || (next == ' ' && ",;:.!?،؛।—".contains(previous));
        // A better kind of place is worth a less even split, but not a sliver.
        let rank = match next {
            _ if is_clause && distance <= text.len() * 3 / 10 => 0,
            ' ' if distance <= text.len() * 2 / 5 => 1,
            _ if is_combining(next) || next.is_whitespace() || previous == '\u{200d}' => 3,
            _ => 2,
        };
        // Half of a link would be read as text.
        while pairs.next_if(|pair| pair.end <= at).is_some() {}
        let is_in_pair = pairs.peek().is_some_and(|pair| pair.start < at);
        Some((rank > 1, is_in_pair, rank, distance, at))
    });
    let (.., at) = costs.min()?;
    Some((&text[..at], text[at..].trim_start_matches(' ')))
}
