//! Counts as probabilities that a network can be trained with.

use serde::{Deserialize, Serialize};

use crate::Piece;

/// A way for counts to enter a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    /// The lexicon is added to the logits (Eq. 177).
    Bias,
    /// The rest are alternatives to the softmax (Eq. 180).
    Lexicon,
    Copy,
    Phrases,
    Ngram,
}

/// What one source position may be translated as. Those of one position and way add up to one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Offer<'a> {
    pub position: usize,
    /// At least one.
    pub pieces: &'a [Piece],
    pub chance: f32,
}

/// `without` is the number of a training pair to leave out of the counts, or else a network would trust them blindly.
pub trait Counts: Send + Sync {
    /// For each piece of `source`, and then for its end. `Bias` has the lexicon's offers, and `Ngram` has none.
    fn offers(&self, way: Way, source: &[Piece], without: Option<usize>) -> Vec<Offer<'_>>;

    /// Eq. 177's ε for one piece.
    fn epsilon(&self, piece: Piece) -> f32;

    /// The n-gram model's probability of `piece`.
    fn fluency(&self, prefix: &[Piece], piece: Piece, without: Option<usize>) -> f32;

    /// Hints of how well the n-gram model knows the prefix, and the pieces that it favours next.
    fn context(&self, prefix: &[Piece], without: Option<usize>) -> ([f32; 3], Vec<Piece>);
}
