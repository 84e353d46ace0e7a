//! Pretrained translation networks, their tokenisers, and the gate.

pub mod checkpoint;
pub mod gate;
pub mod tokenizer;
mod transformer;

pub use lichen_tensor::{Isa, Precision};
pub use transformer::Network;
