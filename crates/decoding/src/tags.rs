//! Tag projection: puts each pair of tags around the words that translate what the pair enclosed in the source.

use std::ops::Range;

use lichen_core::is_negation;
use lichen_core::text::{is_unspaced, single_spaced};

/// A token is worth enclosing if more than this share of it comes from the enclosed pieces.
const SHARE: f32 = 0.35;

/// A pair of tags, and the source pieces between them.
pub struct TagPair {
    /// The opening and the closing tag.
    pub tags: [String; 2],
    /// The indices of the source pieces that the tags enclose.
    pub pieces: Range<usize>,
    /// The source text that the tags enclose.
    pub text: String,
}

/// A translation, token by token.
pub struct TokenizedDraft<'a> {
    /// The translation, without the pairs of tags.
    pub text: String,
    /// The byte of `text` at which each token ends.
    pub ends: Vec<usize>,
    /// Whether the token with an index is a protected span, and so never continues the word before it.
    pub is_protected: &'a dyn Fn(usize) -> bool,
    /// How much of the token with an index comes from a range of source pieces, from 0 to 1.
    pub share: &'a dyn Fn(usize, &Range<usize>) -> f32,
}

/// A word, a placeholder or a mark of the translation.
struct Unit {
    bytes: Range<usize>,
    tokens: Range<usize>,
    /// The index of the innermost pair of tags that has been put around the unit so far.
    owner: Option<usize>,
}

impl TokenizedDraft<'_> {
    /// The text with each pair of tags around the words that translate its content. `tag_pairs` are in the order that
    /// they open.
    pub fn enclosed(self, tag_pairs: &[TagPair]) -> String {
        let mut units = if tag_pairs.is_empty() { Vec::new() } else { self.units() };
        let Self { mut text, share, .. } = self;
        let mut insertions = Vec::new();
        for (number, TagPair { tags, pieces, text: inside }) in tag_pairs.iter().enumerate() {
            let holds = |outer: &TagPair| outer.pieces.start <= pieces.start && pieces.end <= outer.pieces.end;
            let parent = tag_pairs[..number].iter().rposition(holds);
            let gain = |unit: &Unit| unit.tokens.clone().map(|token| share(token, pieces) - SHARE).sum();
            let gains: Vec<_> = units.iter().map(|unit| (unit.owner == parent).then(|| gain(unit))).collect();
            // With no word left for it, it goes around the last, inside whatever has that.
            let mut chosen = best_run(&gains).unwrap_or(units.len().saturating_sub(1)..units.len());
            let spelling = |at: usize| &text[units[at].bytes.clone()];
            let best_of = |is_wanted: &dyn Fn(&str) -> bool| {
                let wanted =
                    (0..units.len()).filter(|&at| is_wanted(spelling(at))).filter_map(|at| Some((at, gains[at]?)));
                wanted.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(at, _)| at..at + 1)
            };
            let is_word = |text: &str| text.contains(char::is_alphabetic);
            // Attention is vague about a negation, which languages place so differently, and it is what people stress
            // most.
            if stresses_negation(inside) && !chosen.clone().any(|at| is_negation(spelling(at))) {
                chosen = best_of(&is_negation).unwrap_or(chosen);
            }
            if is_word(inside) && !chosen.clone().any(|at| spelling(at).contains(char::is_alphanumeric)) {
                chosen = best_of(&is_word).unwrap_or(chosen);
            }
            let is_delimiter = tags[0].starts_with(['*', '_', '~', '`', ':']);
            if is_delimiter {
                chosen = flanked(&text, &units, chosen);
            }
            let bytes =
                units.get(chosen.start).map_or(0..0, |first| first.bytes.start..units[chosen.end - 1].bytes.end);
            units[chosen].iter_mut().for_each(|unit| unit.owner = Some(number));
            // At one place, tags close from the inside out, and then others open from the outside in.
            let depth = number as isize + 1;
            let is_empty = bytes.is_empty();
            // Only HTML, a link or two asterisks can begin or end beside a letter, as they would in Chinese.
            let needs_space = is_delimiter && !tags[0].starts_with("**") && parent.is_none();
            let gap = |is_letter: bool| if needs_space && is_letter { " " } else { "" };
            let opening = [gap(text[..bytes.start].ends_with(char::is_alphanumeric)), &tags[0]].concat();
            let closing = [&tags[1], gap(text[bytes.end..].starts_with(char::is_alphanumeric))].concat();
            insertions.extend([
                (bytes.start, depth, opening),
                (bytes.end, if is_empty { isize::MAX - depth } else { -depth }, closing),
            ]);
        }
        insertions.sort_unstable();
        insertions.iter().rev().for_each(|(at, _, tag)| text.insert_str(*at, tag));
        single_spaced(&text).into_owned()
    }

    fn units(&self) -> Vec<Unit> {
        let text = &self.text;
        let mut units = Vec::<Unit>::new();
        let mut start = 0;
        let in_word = |character: char| character.is_alphanumeric() && !is_unspaced(character);
        for (index, &end) in self.ends.iter().enumerate() {
            let written = text[start..end].trim_start_matches(' ');
            let goes_on =
                !(self.is_protected)(index) && text[start..].starts_with(in_word) && text[..start].ends_with(in_word);
            match units.last_mut() {
                _ if written.is_empty() => {}
                Some(last) if goes_on => (last.bytes.end, last.tokens.end) = (end, index + 1),
                _ => units.push(Unit { bytes: end - written.len()..end, tokens: index..index + 1, owner: None }),
            }
            start = end;
        }
        units
    }
}

/// Whether a text is a negation, alone or with its auxiliary.
fn stresses_negation(text: &str) -> bool {
    text.split_whitespace().count() <= 2 && text.split_whitespace().next_back().is_some_and(is_negation)
}

/// A `run` of units without any punctuation at its edges that touches a word outside. Markdown reads no emphasis in
/// `**l'**eau`.
fn flanked(text: &str, units: &[Unit], mut run: Range<usize>) -> Range<usize> {
    let is_mark = |unit: &Unit| !text[unit.bytes.clone()].contains(char::is_alphanumeric);
    if run.len() > 1
        && is_mark(&units[run.start])
        && text[..units[run.start].bytes.start].ends_with(char::is_alphanumeric)
    {
        run.start += 1;
    }
    if run.len() > 1
        && is_mark(&units[run.end - 1])
        && text[units[run.end - 1].bytes.end..].starts_with(char::is_alphanumeric)
    {
        run.end -= 1;
    }
    run
}

/// The run with the highest sum that passes over no `None`.
fn best_run(gains: &[Option<f32>]) -> Option<Range<usize>> {
    let mut best: Option<(f32, Range<usize>)> = None;
    let mut sum = 0.0;
    let mut start = 0;
    for (index, gain) in gains.iter().enumerate() {
        if let Some(gain) = gain {
            sum += gain;
            if best.as_ref().is_none_or(|best| sum > best.0) {
                best = Some((sum, start..index + 1));
            }
        }
        if gain.is_none() || sum <= 0.0 {
            sum = 0.0;
            start = index + 1;
        }
    }
    best.map(|best| best.1)
}
