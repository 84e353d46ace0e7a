//! Models made of counts: n-grams, lexicons and the memory's index.

pub mod align;
pub mod automaton;
mod checked;
mod classes;
mod fuzzy;
mod inverse_phrases;
mod join;
mod lexicon;

pub mod lm;
mod memory_index;
mod misalignment;
pub mod phrases;
mod piece_counts;
mod plain_lexicon;
mod priors;
mod reordering;
mod runs;
mod segment;
pub mod sharding;
mod stem_links;
mod stems;
mod subsequence;
mod subwords;
mod tables;
mod target_lm;
pub mod transducer;
pub mod worker;

pub use classes::word_classes;
pub use join::join_if_small;
pub use memory_index::{Cooccurrence, MemoryIndex};
pub use misalignment::{Misaligned, misaligned_pairs};
pub use piece_counts::PieceCounts;
pub use plain_lexicon::PlainLexicon;
pub use priors::{Coverage, Evidence, Query};
pub use stems::Stems;
pub use subwords::learn_subwords;
pub use tables::{Pair, Tables, Underlay};

#[cfg(test)]
mod tests;
