//! Neural translation: text to pieces and back, guided decoding, and the training of the gate and of the network.

mod base;
mod codec;
mod decoder;
pub mod gate;
mod guided;
mod model;
mod scorer;
mod search;
#[cfg(test)]
mod tests;
mod training;

pub use self::codec::EncodedSentence;
pub use self::decoder::NeuralDecoder;
pub use self::guided::{Guided, NETWORK, tables_part};
pub use self::model::TranslationModel;
pub use self::training::{NetworkOptions, NetworkTrainer};
