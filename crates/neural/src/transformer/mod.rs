//! One encoder-decoder transformer, configured as T5, Marian or M2M-100.

mod config;
mod decoder;
mod encoder;
mod layers;
mod names;
mod packed;
mod positions;
mod taught;
mod weights;

use std::path::Path;

use lichen_core::{Cursor, Piece, Result, Scorer};
use lichen_tensor::Precision;

use self::config::Config;
use self::decoder::Decoder;
use self::layers::{Output, Stack};
use self::names::Half;
use self::packed::PackedLayers;
pub(crate) use self::taught::Taught;
use self::weights::Loader;
use crate::checkpoint::Checkpoint;
use crate::tokenizer::Tokenizer;

/// Heads with nothing to look at rest on the source's end, so only this much of its weight counts as attention.
const LOOK_AT_END: f32 = 0.1;

fn normalize_attention(attention: &mut [f32]) {
    if let Some(end) = attention.last_mut() {
        *end = LOOK_AT_END * *end + 1e-9;
    }
    let total: f32 = attention.iter().sum();
    attention.iter_mut().for_each(|weight| *weight /= total);
}

/// A network, set to one language pair. Its sources are bare text: it adds prompts and language tokens.
pub struct Network {
    config: Config,
    encoder: Stack,
    decoder: Stack,
    output: Output,
    sinusoids: Vec<f32>,
    source_prefix: Vec<Piece>,
    target_prefix: Vec<Piece>,
    end: Piece,
}

impl Network {
    pub fn open(folder: &Path, tokenizer: &Tokenizer, precision: Precision) -> Result<Self> {
        Self::open_cached(folder, tokenizer, precision, None)
    }

    /// `cache` is a folder for this checkpoint alone, in which its int8 layers are kept.
    pub fn open_cached(
        folder: &Path,
        tokenizer: &Tokenizer,
        precision: Precision,
        cache: Option<&Path>,
    ) -> Result<Self> {
        let config = Config::read(folder)?;
        let cache = cache.filter(|_| precision == Precision::Int8).map(PackedLayers::new);
        let loader = Loader { folder, checkpoint: Checkpoint::open(folder)?, config: &config, precision, cache };
        let stacks = || rayon::join(|| loader.stack(Half::Encoder), || loader.stack(Half::Decoder));
        let (output, (encoder, decoder)) = rayon::join(|| loader.output(), stacks);
        let encoder = encoder?;
        let decoder = decoder?;
        let output = output?;
        loader.check_size(
            tokenizer,
            [encoder.embeddings.shape()[0], decoder.embeddings.shape()[0].min(output.biases.len())],
        )?;
        Ok(Self {
            sinusoids: positions::sinusoids(&config),
            source_prefix: tokenizer.source_prefix().to_vec(),
            target_prefix: tokenizer.target_prefix().to_vec(),
            end: tokenizer.end(),
            config,
            encoder,
            decoder,
            output,
        })
    }

    /// The most pieces in a source or an output.
    pub fn longest(&self) -> usize {
        self.config.longest([&self.source_prefix, &self.target_prefix])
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

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        Box::new(Decoder::new(self, width))
    }
}
