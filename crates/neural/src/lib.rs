//! Networks: pretrained translators with their tokenisers and gate, and those that Lichen trains itself.

pub mod aligner;
pub mod arc_scorer;
pub mod checkpoint;
pub mod classifier;
mod embedder;
mod file;
pub mod gate;
pub mod joint;
mod layers;
pub mod lm;
pub mod mixer;
pub mod states;
pub mod tagger;
pub mod tokenizer;
pub mod training;
mod transformer;
pub mod translator;
mod vectors;

pub use embedder::{Size, Token};
pub use file::{Files, ModelFile, ModelFileError};
pub use layers::log_softmax;
pub use lichen_tensor::autodiff::Device;
pub use lichen_tensor::{Isa, Precision};
pub use transformer::{Encoder, Gpt2, Lockstep, Network};
pub use vectors::Vectors;
