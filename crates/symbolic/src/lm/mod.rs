//! N-gram language models.
//!
//! A model is a tree of contexts, read from the newest word backwards, and each context has its successors: the words
//! seen after it. All that is needed to estimate the n-grams after one word then lies under that word, so a text can be
//! counted in independent shards, and the model written out in the order that it is estimated.

mod cache;
pub(crate) mod counts;
mod error;
mod file;
mod model;
mod ngram_list;
mod packed;
mod scorer;
pub(crate) mod smoothing;
mod train;

pub use cache::Cache;
pub use error::ModelError;
pub use file::{is_model, record_of};
pub use model::{NgramModel, Prediction};
pub use ngram_list::NgramList;
pub use smoothing::Smoothing;
pub use train::{Report, Settings, Trainer};

/// The length of the longest n-gram that a model may have.
pub const HIGHEST_ORDER: usize = 7;

#[cfg(test)]
mod tests;
