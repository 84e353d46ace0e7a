//! A pretrained encoder of the BERT family, which gives each piece of a text a vector.

use std::path::Path;

use lichen_core::{Error, Piece, Result, read_file};
use lichen_tensor::Precision;
use tokenizers::{Tokenizer, TruncationParams};

use super::config::{Config, StackKind};
use super::encoder::{ROWS, run_layers};
use super::layers::{ForwardPass, Stack};
use super::names::WORD_EMBEDDINGS;
use super::weights::Loader;
use crate::checkpoint::Checkpoint;

/// The most pieces of a text that are read. Models that are trained on sentences have seen no more.
const MAX_PIECES: usize = 128;
/// No piece has this many bytes on average, so the rest of a longer text need not be tokenised.
const MAX_BYTES: usize = 32 * MAX_PIECES;

/// A BERT or XLM-RoBERTa model with its tokeniser, for inference on the CPU.
pub struct Encoder {
    config: Config,
    stack: Stack,
    tokenizer: Tokenizer,
}

impl Encoder {
    /// Loads the model in a folder of the Hugging Face layout, and packs its weights in `precision`.
    pub fn open(folder: &Path, precision: Precision) -> Result<Self> {
        let checkpoint = Checkpoint::open(folder)?;
        // A model that was saved with a head, such as a masked language model's, has the encoder under a name.
        let is_root = |root: &&str| checkpoint.tensor(&format!("{root}{WORD_EMBEDDINGS}")).is_some();
        let config = Config::read_encoder(folder, ["bert.", "roberta."].into_iter().find(is_root).unwrap_or_default())?;
        let path = folder.join("tokenizer.json");
        let broken = |cause| Error::in_file(&path, format_args!("{cause}; download the model again"));
        let read_tokenizer = || {
            let mut tokenizer = Tokenizer::from_bytes(read_file(&path)?).map_err(broken)?;
            let truncation =
                TruncationParams { max_length: MAX_PIECES.min(config.positions), ..TruncationParams::default() };
            tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(broken)?;
            // A "</s>" in a user's text is text.
            tokenizer.set_encode_special_tokens(true);
            Ok(tokenizer)
        };
        let loader = Loader { folder, checkpoint, config: &config, precision, cache: None };
        let (tokenizer, stack): (Result<Tokenizer>, _) =
            rayon::join(read_tokenizer, || loader.stack(StackKind::Encoder));
        Ok(Self { stack: stack?, tokenizer: tokenizer?, config })
    }

    /// The length of each vector.
    pub fn width(&self) -> usize {
        self.config.width
    }

    /// A text's pieces, between the two that mark its start and its end.
    pub fn pieces(&self, text: &str) -> Vec<Piece> {
        let encoding =
            self.tokenizer.encode_fast(&text[..text.floor_char_boundary(MAX_BYTES)], true).unwrap_or_default();
        let known = encoding.get_ids().iter().filter(|&&id| (id as usize) < self.stack.embeddings.shape()[0]);
        known.take(self.config.positions).map(|&id| Piece(id)).collect()
    }

    /// For each text, the last layer's vectors of its [pieces](Self::pieces), one after another.
    pub fn encode(&self, texts: &[&str]) -> Vec<Vec<f32>> {
        let mut pass = ForwardPass::default();
        let mut all = Vec::with_capacity(texts.len());
        while all.len() < texts.len() {
            let mut rows = Vec::new();
            let mut spans = Vec::new();
            while rows.len() < ROWS
                && let Some(text) = texts.get(all.len() + spans.len())
            {
                let first = rows.len();
                rows.extend(self.pieces(text).into_iter().zip(0..));
                spans.push((first, rows.len() - first));
            }
            run_layers(&self.config, &self.stack, &mut pass, &rows, &spans);
            let vectors = |&(first, len): &(usize, usize)| {
                Vec::from_iter((first..first + len).map(|row| &pass.stream.row(row)[..self.width()])).concat()
            };
            all.extend(spans.iter().map(vectors));
        }
        all
    }
}
