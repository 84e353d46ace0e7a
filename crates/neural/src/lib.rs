//! Pretrained translation networks, their tokenisers, and the gate.

pub mod checkpoint;
pub mod tokenizer;
