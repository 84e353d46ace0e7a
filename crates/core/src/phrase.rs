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
