//! Neural translation: text to pieces and back, guided decoding, and the training of the gate and of the network.

mod base;
mod codec;
mod decoder;
mod gate;
mod guided;
mod model;
mod recount;
mod registry;
mod scorer;
mod search;
#[cfg(test)]
mod tests;
mod training;

pub use self::codec::{Codec, EncodedSentence, ProtectedSpan, Token};
pub use self::decoder::NeuralDecoder;
pub use self::gate::{read_gate, shipped_gate, train_general_gate};
pub use self::guided::{Guided, NETWORK, open_tables, tables_parts};
pub use self::model::{Example, Forced, TranslationModel};
pub use self::training::{Deferred, LexiconSource, NetworkOptions, NetworkTrainer, TrainedNetwork};
