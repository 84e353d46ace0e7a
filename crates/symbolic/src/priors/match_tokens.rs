//! Relates each piece of a fuzzy match's translation to the sentence at hand, through the match's own source.

use lichen_core::Piece;

use crate::stems::{Shape, Stem};
use crate::{Stems, Tables};

/// One piece of one match's translation.
pub struct MatchToken {
    pub piece: Piece,
    pub stem: Stem,
    /// The position in our sentence of what the token translates, or of what stands in its place.
    pub pointer: usize,
    /// The probability that what the token translates is in our sentence too.
    pub support: f32,
    /// How many source pieces agree before and after the one at `pointer`.
    pub context: [u8; 2],
    /// Whether the whole source word agrees.
    pub whole_word: bool,
    /// Whether the token begins the translation of its source piece.
    pub opens: bool,
}

#[derive(Clone, Copy, Default)]
struct Counterpart {
    position: usize,
    shared: bool,
    context: [u8; 2],
    whole_word: bool,
}

/// The tokens of one match, and for each piece of our sentence, one if the match has nothing for it.
pub fn match_tokens(
    tables: &Tables,
    stems: &Stems,
    ours: &[Stem],
    shapes: &[Shape],
    pair: usize,
) -> (impl Iterator<Item = MatchToken>, Vec<f32>) {
    let theirs = tables.fuzzy.source(pair);
    let (target, links) = tables.target(pair);
    let counterparts = counterparts(theirs, ours, shapes);
    let shared = counterparts.iter().filter(|counterpart| counterpart.shared).count() as f32 / theirs.len() as f32;
    let mut novel = vec![1.0; ours.len()];
    for counterpart in counterparts.iter().filter(|counterpart| counterpart.shared) {
        novel[counterpart.position] = if counterpart.whole_word { 0.0 } else { 0.6 };
    }
    let match_tokens = target.iter().zip(links).enumerate().map(move |(index, (&piece, link))| {
        let counterpart = counterparts[usize::from(link.source)];
        let confidence = f32::from(link.confidence) / 255.0;
        MatchToken {
            piece,
            stem: stems.target(piece).0,
            pointer: counterpart.position,
            support: confidence * f32::from(counterpart.shared) + (1.0 - confidence) * shared,
            context: counterpart.context,
            whole_word: counterpart.whole_word,
            opens: index == 0 || links[index - 1].source != link.source,
        }
    });
    (match_tokens, novel)
}

/// For each piece of a match's source, the equal piece of our sentence with the most context in common.
fn counterparts(theirs: &[Stem], ours: &[Stem], shapes: &[Shape]) -> Vec<Counterpart> {
    let inner =
        |position: usize| position > 0 && position < ours.len() && shapes[position].continues(shapes[position - 1]);
    let mut next = 0;
    let find = |k: usize| {
        let same = (0..ours.len()).filter(|&p| ours[p] == theirs[k]).map(|p| {
            let before = ours[..p].iter().rev().zip(theirs[..k].iter().rev()).take_while(|(a, b)| a == b).count();
            let after = ours[p + 1..].iter().zip(&theirs[k + 1..]).take_while(|(a, b)| a == b).count();
            let at_start = usize::from(before == p && before == k);
            let whole_word = (p - before..=p).any(|q| !inner(q)) && (p + 1..=p + after + 1).any(|q| !inner(q));
            Counterpart {
                position: p,
                shared: true,
                context: [before + at_start, after].map(|n| n.min(4) as u8),
                whole_word,
            }
        });
        let best =
            same.max_by_key(|found| (found.context[0] + found.context[1], usize::MAX - found.position.abs_diff(next)));
        let counterpart = best.unwrap_or(Counterpart { position: next, ..Counterpart::default() });
        if counterpart.shared {
            next = (counterpart.position + 1).min(ours.len() - 1);
        }
        counterpart
    };
    (0..theirs.len()).map(find).collect()
}
