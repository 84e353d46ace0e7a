//! Models made of counts: n-grams, lexicons and the memory's index.

mod align;
mod fuzzy;
mod lexicon;
mod lists;
pub mod lm;
mod priors;
mod sources;
mod stems;
mod tables;
mod wording;

pub use priors::{Evidence, Query};
pub use stems::Stems;
pub use tables::{Pair, Tables};

#[cfg(test)]
mod tests;
