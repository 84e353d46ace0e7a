//! N-gram language models.
//!
//! A model is a tree of contexts, read from the newest word backwards, and each context has its followers. All that is
//! needed to estimate the n-grams after one word then lies under that word, so a text can be counted in independent
//! parts, and the model written out in the order that it is estimated.

mod cache;
pub(crate) mod counts;
mod file;
mod listing;
mod model;
mod packed;
mod scorer;
pub(crate) mod smoothing;
mod train;

pub use cache::Cache;
pub use file::is_model;
pub use listing::Listing;
pub use model::{NgramModel, Prediction};
pub use smoothing::Smoothing;
pub use train::{Report, Settings, Trainer};

pub const HIGHEST_ORDER: usize = 7;

#[cfg(test)]
mod tests;
