//! Transducers, for strings that keep their order.
//!
//! A pair is segmented into *units*, each a few input symbols with the output that they stand for: `ph:F o:OW n:N e:`.
//! An n-gram model of the units is a joint model of both strings (Bisani and Ney, 2008). Every unit reads something, so
//! an input has finitely many paths.

mod alignment;
mod general;
mod joint;
mod mining;
mod segmentation;
mod unrolling;

use std::ops::Range;

use lichen_core::Word;
use serde::{Deserialize, Serialize};

pub use self::alignment::{Aligned, align};
pub use self::general::General;
pub use self::joint::Joint;
pub use self::mining::mine;
pub use self::unrolling::{NO_CELL, PositionTable, Unrolled};

/// The most symbols in a string. The sums over a pair's segmentations are plain products, which stay within a float's
/// range up to here.
pub const LONGEST: usize = 100;

/// An input and its output.
pub type Strings = [Vec<Word>; 2];

/// An inventory of units (graphones). They are sorted, so those that read the same symbols lie together.
#[derive(Clone, Serialize, Deserialize)]
pub struct Units(Vec<Strings>);

impl Units {
    /// Each unit's input and output symbols, by its number.
    pub fn all(&self) -> &[Strings] {
        &self.0
    }

    /// The units that can read the next symbol of `rest`, and those that can read the next two.
    pub fn reading(&self, rest: &[Word]) -> [Range<u32>; 2] {
        [1, 2].map(|len| {
            rest.get(..len).map_or(0..0, |read| {
                let first = self.0.partition_point(|unit| *unit[0] < *read);
                first as u32..self.0.partition_point(|unit| *unit[0] <= *read) as u32
            })
        })
    }
}

#[cfg(test)]
mod tests;
