//! Translation options and hierarchical rules, which a phrase table gives a decoder.

use std::ops::Range;

use crate::Word;

/// A class of lexicalised reordering: where a phrase's source lies beside that of the phrase written before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    /// Directly after the previous phrase.
    Monotone,
    /// Directly before the previous phrase.
    Swap,
    /// Discontinuous, and before the previous phrase.
    Left,
    /// Discontinuous, and after the previous phrase.
    Right,
}

impl Orientation {
    /// The orientation of the source span `next` after the span `last`. Before the first phrase, `last` is `0..0`.
    pub fn between(last: &Range<usize>, next: &Range<usize>) -> Self {
        match (next.start >= last.end, next.start == last.end || next.end == last.start) {
            (true, true) => Self::Monotone,
            (false, true) => Self::Swap,
            (false, false) => Self::Left,
            (true, false) => Self::Right,
        }
    }
}

/// A phrase's reordering model, indexed by direction and then by [`Orientation`]. Direction 0 has the log probabilities
/// of its own orientation, and direction 1 those of the phrase written after it.
pub type Orientations = [[f32; 4]; 2];

/// A target phrase for one span of a sentence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranslationOption {
    /// The source words that it covers.
    pub span: Range<usize>,
    /// The target phrase.
    pub words: Vec<Word>,
    /// The word alignment, as positions within `span` and within `words`.
    pub links: Vec<[u8; 2]>,
    /// The features that need no context, such as the translation probabilities.
    pub features: Vec<f32>,
    /// The phrase pair's lexicalised reordering scores.
    pub orientations: Orientations,
}

/// The source side of a rule with gaps, at one place in a sentence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    /// The words that the rule itself translates, from left to right. There is a gap between any two chunks.
    pub chunks: Vec<Range<usize>>,
    /// The gaps in the order that they are written. Gap `k` lies just before chunk `k`, or after the last if there is
    /// no such chunk, and a gap at an edge may have any width. `X0 de X1 → X1 of X0` has one chunk and the gaps `[1,
    /// 0]`.
    pub gaps: Vec<usize>,
}

/// A hierarchical rule, which translates some words together around gaps that other phrases fill.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    /// The source side.
    pub pattern: Pattern,
    /// The target side: what is written before the first gap, and after each. A piece's span says only where its words
    /// come from, and is empty if they have no links.
    pub pieces: Vec<TranslationOption>,
}

impl Pattern {
    /// The most words in a rule, with those in its gaps.
    pub const MAX_SPAN: usize = 15;

    /// The source positions of the rule's own words.
    pub fn positions(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        self.chunks.iter().cloned().flatten()
    }

    /// The source span from the first chunk to the last.
    pub fn hull(&self) -> Range<usize> {
        self.chunks[0].start..self.chunks[self.chunks.len() - 1].end
    }

    /// Each span that the rule can cover, gaps included, in a sentence of `len` words.
    pub fn spans(&self, len: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let Range { start, end } = self.hull();
        let starts = if self.gaps.contains(&0) { end.saturating_sub(Self::MAX_SPAN)..start } else { start..start + 1 };
        let ends = if self.gaps.contains(&self.chunks.len()) { end + 1..len + 1 } else { end..end + 1 };
        starts.flat_map(move |start| {
            ends.clone().take_while(move |end| end - start <= Self::MAX_SPAN).map(move |end| start..end)
        })
    }

    /// The source words of each gap, in the order that they are written, when the rule covers `span`.
    pub fn gaps_in(&self, span: &Range<usize>) -> impl Iterator<Item = Range<usize>> + Clone + '_ {
        let Range { start, end } = *span;
        self.gaps.iter().map(move |&gap| {
            self.chunks[..gap].last().map_or(start, |chunk| chunk.end)
                ..self.chunks.get(gap).map_or(end, |chunk| chunk.start)
        })
    }
}
