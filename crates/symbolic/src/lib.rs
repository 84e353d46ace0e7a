//! Models made of counts: n-grams, lexicons and the memory's index.

pub mod align;
pub mod automaton;
mod checked;
mod classes;
mod fuzzy;
mod lexicon;
mod lists;
pub mod lm;
pub mod phrases;
mod piece_counts;
mod priors;
mod recall;
mod sources;
mod stem_links;
mod stems;
mod subsequence;
mod subwords;
mod tables;
pub mod transducer;
mod wording;

pub use classes::word_classes;
pub use piece_counts::PieceCounts;
pub use priors::{Evidence, Query};
pub use recall::{Company, Recall};
pub use stems::Stems;
pub use subwords::learn_subwords;
pub use tables::{Pair, Tables};

#[cfg(test)]
mod tests;
