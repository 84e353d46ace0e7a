//! Statistical translation: building and tuning a phrase-based system, translating with it, and the networks inside it.

mod back_off;
mod casing;
mod hybrid;
mod language_model;
mod moses;
mod options;
mod pairs;
mod problem;
mod recent;
mod rules;
mod store;
mod system;
mod terms;
mod text;
mod train;
mod translate;
mod transliteration;
mod transliterator;
mod tune;

pub use self::hybrid::{Hybrid, HybridDecoder, HybridTuner, RERANK_N_BEST, Rescorer, SECOND_PASS_N_BEST};
pub use self::options::{Objective, PhraseOptions, Tuning};
pub use self::rules::draw_derivation;
pub use self::system::PhraseSystem;
pub use self::train::PhraseTrainer;
pub use self::tune::bleu_for;
