//! Why an n-gram model cannot be read or built.

use super::HIGHEST_ORDER;

/// A fault in a model file or in a list of n-grams. The message gives the cause and the remedy, and the caller adds the
/// file's name.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// The file fails its checksum, or its parts do not fit together.
    #[error("this model is damaged or cut short; get a whole copy, or train it again")]
    Damaged,
    /// A later Lichen wrote the file.
    #[error("this model has format {found}, and this Lichen reads format {known}; upgrade Lichen")]
    NewerFormat {
        /// The file's format.
        found: u64,
        /// The newest format that this Lichen reads.
        known: u64,
    },
    /// An n-gram is longer than [`HIGHEST_ORDER`].
    #[error("the highest order that Lichen reads is {HIGHEST_ORDER}; use a model of lower order")]
    OrderTooHigh,
    /// This word is listed twice as a unigram.
    #[error("the word {0:?} is listed twice; remove one")]
    RepeatedWord(String),
    /// This n-gram is listed twice.
    #[error("the n-gram {0:?} is listed twice; remove one")]
    RepeatedNgram(String),
    /// This word is in a longer n-gram, but has no unigram.
    #[error("the word {0:?} is not among the 1-grams; add it there")]
    MissingUnigram(String),
    /// No n-gram was listed.
    #[error("it has no n-grams; get a whole copy")]
    Empty,
}
