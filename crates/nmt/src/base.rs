//! The interface to base models. Guided decoding, reranking and forced decoding use a network only through
//! [`BaseModel`].

use std::path::Path;
use std::sync::Arc;

use lichen_core::{Piece, Result, Scorer};
use lichen_neural::tokenizer::Tokenizer;
use lichen_neural::translator::{AutodiffNetwork, RECURRENT_FILE};
use lichen_neural::{Device, Network, Precision};
use lichen_tools::training::open_model;

/// Anything that scores the next piece of a translation, given the source's pieces.
pub type BaseScorer = dyn Scorer<Source = [Piece], Token = Piece> + Send;

/// A sequence-to-sequence network that an engine can be built on.
///
/// Its cursor must give attention over the source, by which tags are placed and the memory's evidence is weighed.
pub trait BaseModel: Scorer<Source = [Piece], Token = Piece> + Send {
    /// The most pieces in a source or in a translation.
    fn longest(&self) -> usize;

    /// The same network for the languages of another tokeniser of its own, if the two can share their weights.
    fn for_languages(&self, _: &Tokenizer) -> Option<Arc<dyn BaseModel>> {
        None
    }
}

impl BaseModel for Network {
    fn longest(&self) -> usize {
        self.longest()
    }

    fn for_languages(&self, tokenizer: &Tokenizer) -> Option<Arc<dyn BaseModel>> {
        Some(Arc::new(self.for_languages(tokenizer)))
    }
}

impl BaseModel for AutodiffNetwork {
    fn longest(&self) -> usize {
        self.longest
    }
}

/// Opens whichever kind of network a folder holds. `cache` is a folder for its packed weights.
pub fn open_base(
    folder: &Path,
    tokenizer: &Tokenizer,
    precision: Precision,
    cache: Option<&Path>,
) -> Result<Arc<dyn BaseModel>> {
    let recurrent = folder.join(RECURRENT_FILE);
    Ok(match Device::current() {
        _ if recurrent.exists() => Arc::new(open_model(&recurrent, AutodiffNetwork::recurrent)?),
        Device::Cpu => Arc::new(Network::open_cached(folder, tokenizer, precision, cache)?),
        _ => Arc::new(AutodiffNetwork::transformer(folder, tokenizer, precision)?),
    })
}
