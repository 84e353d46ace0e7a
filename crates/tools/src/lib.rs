//! The toolkit: language models, aligners, taggers, classifiers and transducers, and the training run that they share.
//!
//! Each is a command by itself. The phrase-based system is built from the same aligner, language model and transducer.

pub mod align;
pub mod classifying;
mod description;
mod encoding;
mod error;
pub mod lm;

pub mod tagging;
pub mod text;
pub mod training;
pub mod transducing;

pub use description::{Description, describe};
pub use encoding::WordEncoder;
pub use error::LoadError;
