//! Subword ids.

use serde::{Deserialize, Serialize};

/// A subword piece in a network's vocabulary. Whole words get a type of their own, so the two cannot be mixed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Piece(pub u32);

impl Piece {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
