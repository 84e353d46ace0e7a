//! What count-based models give a network that is trained together with them.

use serde::{Deserialize, Serialize};

use crate::Piece;

/// How a count-based model enters a network. All but `Bias` are mixed with the softmax as alternatives to it (Eq. 180).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FusionMethod {
    /// The lexicon is added to the logits (Eq. 177).
    Bias,
    /// The lexicon's translations of the attended source pieces.
    Lexicon,
    /// A copy of the attended source piece.
    Copy,
    /// Target phrases of several pieces, from a phrase table.
    Phrases,
    /// An n-gram language model of the target side.
    Ngram,
}

/// A candidate translation of one source position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate<'a> {
    /// The index of the source piece.
    pub position: usize,
    /// The target pieces, of which there is at least one.
    pub pieces: &'a [Piece],
    /// The candidate's probability. Those of one position and method add up to one.
    pub probability: f32,
}

/// The count-based models that a network is fused with. `held_out` is the number of a training pair to leave out of the
/// counts, without which the network would learn to trust them blindly.
pub trait Counts: Send + Sync {
    /// The candidates for each piece of `source`, and then for its end. `Bias` has the lexicon's, and `Ngram` has none.
    fn candidates(&self, method: FusionMethod, source: &[Piece], held_out: Option<usize>) -> Vec<Candidate<'_>>;

    /// The ε of Eq. 177 for one piece, which keeps the logarithm of its lexicon probability finite.
    fn epsilon(&self, piece: Piece) -> f32;

    /// Whether the network is to be trained on the equations alone, with nothing that lets it work without its counts.
    fn is_plain(&self) -> bool {
        false
    }

    /// The n-gram model's probability of `piece` after `prefix`.
    fn ngram_probability(&self, prefix: &[Piece], piece: Piece, held_out: Option<usize>) -> f32;

    /// Features that show how well the n-gram model knows `prefix`, and the pieces that most often followed it.
    fn ngram_context(&self, prefix: &[Piece], held_out: Option<usize>) -> ([f32; 3], Vec<Piece>);
}
