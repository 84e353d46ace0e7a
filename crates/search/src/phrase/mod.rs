//! Phrase-based decoding (Koehn et al., 2003): the best way to cover a sentence with translation options, under a
//! log-linear model. Rules with gaps are among them, and the output still grows from the left (Watanabe et al., 2006).

mod coverage;
mod decoder;
mod derivation;
mod hypothesis;
mod lattice;
mod model;
mod rescoring;
mod scoring;
#[cfg(test)]
mod tests;
mod translation_options;
mod word_order;

pub use coverage::MAX_DISTORTION;
pub use decoder::Decoder;
pub use derivation::Node;
pub use lattice::{Arc, Lattice};
pub use model::{Limits, Member, Model, Problem, Reordering, Spelling, Tokens};
pub use word_order::WordOrder;
