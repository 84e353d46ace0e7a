//! Phrase tables: one that extracts its phrases on demand from aligned pairs, and one that lists them.

mod cache;
mod extraction;
mod gapped;
mod similar;
mod static_table;
mod suffix_array;
mod suffixes;
#[cfg(test)]
mod tests;

pub(crate) use extraction::PairAlignment;
pub use static_table::StaticPhraseTable;
pub(crate) use suffix_array::AlignedPairs;
pub use suffix_array::SuffixArrayTable;

/// The most words on the source side of an extracted phrase.
const LONGEST_PHRASE: usize = 7;

/// The most words on a side of a pair in a [`SuffixArrayTable`].
pub const MAX_PAIR_WORDS: usize = 120;

/// The most pairs in a [`SuffixArrayTable`]. A position in its corpus then fits in 32 bits.
pub const MAX_PAIRS: usize = 1 << 24;
