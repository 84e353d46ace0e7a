//! The error of loading one of the toolkit's models.

/// Why a stored model cannot be read. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The file of a network, a mixture, an automaton or a transducer is unreadable.
    #[error(transparent)]
    File(#[from] lichen_neural::ModelFileError),
    /// An n-gram model is unreadable.
    #[error(transparent)]
    Ngram(#[from] lichen_symbolic::lm::ModelError),
    /// A transducer's states and arcs cannot be decoded.
    #[error("{0}; train it again")]
    Transducer(#[from] postcard::Error),
}
