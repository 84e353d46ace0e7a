//! Phrase tables: one that extracts its phrases on demand from aligned pairs, and one that lists them.

mod extraction;
mod gapped;
mod kept;
mod listed;
mod similar;
mod suffix_array;
mod suffixes;
#[cfg(test)]
mod tests;

pub(crate) use extraction::Linked;
pub use listed::ListedPhrases;
pub use suffix_array::SuffixArrayTable;

/// The most words on the source side of an extracted phrase.
const LONGEST_PHRASE: usize = 7;

/// The most words on a side of a concordance's pair.
pub const LONGEST_PAIR: usize = 120;

/// The most pairs in a concordance. A place in one then fits in 32 bits.
pub const MOST_PAIRS: usize = 1 << 24;
