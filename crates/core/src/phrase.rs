//! What a phrase table offers a phrase decoder.

use std::ops::Range;

use crate::Word;

/// Where a phrase's source lies, beside that of the phrase written before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    /// Just after it.
    Monotone,
    /// Just before it.
    Swap,
    /// Further before it.
    Left,
    /// Further after it.
    Right,
}

impl Orientation {
    /// Before the first phrase, `last` is `0..0`.
    pub fn between(last: &Range<usize>, next: &Range<usize>) -> Self {
        match (next.start >= last.end, next.start == last.end || next.end == last.start) {
            (true, true) => Self::Monotone,
            (false, true) => Self::Swap,
            (false, false) => Self::Left,
            (true, false) => Self::Right,
        }
    }
}

/// A phrase's log probability of each orientation, and then that of each for the phrase written after it.
pub type Orientations = [[f32; 4]; 2];

/// One way to translate some neighbouring words of a sentence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choice {
    pub span: Range<usize>,
    pub words: Vec<Word>,
    /// Positions in the span and in `words`.
    pub links: Vec<[u8; 2]>,
    /// Those that need no context.
    pub features: Vec<f32>,
    pub orientations: Orientations,
}

/// The source side of a rule with gaps, at one place in a sentence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    /// The words that the rule itself translates, from left to right. There is a gap between any two chunks.
    pub chunks: Vec<Range<usize>>,
    /// In the order that they are written. Gap `k` lies just before chunk `k`, or after the last if there is no such
    /// chunk. One at an edge may have any width.
    pub gaps: Vec<usize>,
}

/// A way to translate some words together, around others that are translated inside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    pub pattern: Pattern,
    /// What is written before the first gap, and after each. A piece's span is only where its words come from, and is
    /// empty if they come from nowhere.
    pub pieces: Vec<Choice>,
}

impl Pattern {
    /// The most words in a rule, with those in its gaps.
    pub const WIDEST: usize = 15;

    pub fn positions(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        self.chunks.iter().cloned().flatten()
    }

    /// From its first chunk to its last.
    pub fn hull(&self) -> Range<usize> {
        self.chunks[0].start..self.chunks[self.chunks.len() - 1].end
    }

    /// Each span that it can take in a sentence of `len` words.
    pub fn spans(&self, len: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let Range { start, end } = self.hull();
        let starts = if self.gaps.contains(&0) { end.saturating_sub(Self::WIDEST)..start } else { start..start + 1 };
        let ends = if self.gaps.contains(&self.chunks.len()) { end + 1..len + 1 } else { end..end + 1 };
        starts.flat_map(move |start| {
            ends.clone().take_while(move |end| end - start <= Self::WIDEST).map(move |end| start..end)
        })
    }

    /// The words of each gap, in the order that they are written, when it takes `span`.
    pub fn gaps_in(&self, span: &Range<usize>) -> impl Iterator<Item = Range<usize>> + Clone + '_ {
        let Range { start, end } = *span;
        self.gaps.iter().map(move |&gap| {
            self.chunks[..gap].last().map_or(start, |chunk| chunk.end)
                ..self.chunks.get(gap).map_or(end, |chunk| chunk.start)
        })
    }
}
