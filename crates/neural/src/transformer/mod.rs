//! One encoder-decoder transformer, configured as T5, Marian or M2M-100, or as BERT or GPT-2, which have one half.

mod bert;
pub(crate) mod config;
mod decoder;
mod encoder;
mod gpt2;
mod layers;
mod lockstep;
pub(crate) mod names;
mod packed;
pub(crate) mod positions;
mod step;
pub(crate) mod weights;

use std::path::Path;
use std::sync::Arc;

use lichen_core::{Cursor, Piece, Result, Scorer};
use lichen_tensor::Precision;

pub use self::bert::Encoder;
use self::config::{Config, StackKind};
use self::decoder::Decoder;
pub use self::gpt2::Gpt2;
use self::layers::{Output, Stack};
pub use self::lockstep::Lockstep;
use self::packed::PackedLayers;
use self::weights::Loader;
use crate::checkpoint::Checkpoint;
use crate::tokenizer::Tokenizer;

/// The share of the source end's weight that counts as attention, since heads with nothing to attend to rest there.
pub(crate) const END_ATTENTION_WEIGHT: f32 = 0.1;

pub(crate) fn normalize_attention(attention: &mut [f32]) {
    if let Some(end) = attention.last_mut() {
        *end = END_ATTENTION_WEIGHT * *end + 1e-9;
    }
    let total: f32 = attention.iter().sum();
    attention.iter_mut().for_each(|weight| *weight /= total);
}

/// A pretrained transformer for inference on the CPU, set to one language pair. Its sources are bare text: it adds
/// prompts and language tokens.
#[derive(Clone)]
pub struct Network {
    config: Arc<Config>,
    encoder: Arc<Stack>,
    decoder: Arc<Stack>,
    output: Arc<Output>,

    source_prefix: Vec<Piece>,
    target_prefix: Vec<Piece>,
    end: Piece,
}

impl Network {
    /// Loads the model in a folder of the Hugging Face layout, and packs its weights in `precision`.
    pub fn open(folder: &Path, tokenizer: &Tokenizer, precision: Precision) -> Result<Self> {
        Self::open_cached(folder, tokenizer, precision, None)
    }

    /// Loads a model as [`Self::open`] does, and keeps its int8 layers in `cache`, a folder for this checkpoint alone.
    pub fn open_cached(
        folder: &Path,
        tokenizer: &Tokenizer,
        precision: Precision,
        cache: Option<&Path>,
    ) -> Result<Self> {
        let config = Config::read(folder)?;
        let cache = cache.filter(|_| precision == Precision::Int8).map(PackedLayers::new);
        let loader = Loader { folder, checkpoint: Checkpoint::open(folder)?, config: &config, precision, cache };
        let stacks = || rayon::join(|| loader.stack(StackKind::Encoder), || loader.stack(StackKind::Decoder));
        let (output, (encoder, decoder)) = rayon::join(|| loader.output(), stacks);
        let encoder = encoder?;
        let decoder = decoder?;
        let output = output?;
        loader.check_size(
            tokenizer,
            encoder.embeddings.shape()[0],
            decoder.embeddings.shape()[0].min(output.biases.len()),
        )?;
        Ok(Self {
            source_prefix: tokenizer.source_prefix().to_vec(),
            target_prefix: tokenizer.target_prefix().to_vec(),
            end: tokenizer.end(),
            config: config.into(),
            encoder: encoder.into(),
            decoder: decoder.into(),
            output: output.into(),
        })
    }

    /// The network for the languages of another tokeniser of the same model. The two share their weights.
    pub fn for_languages(&self, tokenizer: &Tokenizer) -> Self {
        Self {
            source_prefix: tokenizer.source_prefix().to_vec(),
            target_prefix: tokenizer.target_prefix().to_vec(),
            ..self.clone()
        }
    }

    /// The most pieces in a source or an output.
    pub fn longest(&self) -> usize {
        self.config.longest(&self.source_prefix, &self.target_prefix)
    }

    /// The logits before each piece of `target` and before its end, to compare with other implementations.
    pub fn logits(&self, source: &[Piece], target: &[Piece]) -> Vec<Vec<f32>> {
        let mut decoder = Decoder::new(self, 1);
        let start = decoder.start(&[source])[0];
        let states = decoder.follow(start, &[target, &[self.end]].concat());
        decoder.predict(&states);
        states.into_iter().map(|state| decoder.logits(state)).collect()
    }
}

impl Scorer for Network {
    type Source = [Piece];
    type Token = Piece;

    fn end(&self) -> Piece {
        self.end
    }

    fn embedding(&self, piece: Piece) -> Vec<f32> {
        self.output.weights.row(piece.index(), &mut Vec::new()).to_vec()
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        Box::new(Decoder::new(self, width))
    }
}
