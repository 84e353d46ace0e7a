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

/// The most pieces that are read of one word.
const MAX_WORD_PIECES: usize = 16;

/// Reads a model's `tokenizer.json`, and sets it to cut off a text after so many `pieces`.
pub(super) fn read_tokenizer(folder: &Path, pieces: Option<usize>) -> Result<Tokenizer> {
    let path = folder.join("tokenizer.json");
    let broken = |cause| Error::in_file(&path, format_args!("{cause}; download the model again"));
    let mut tokenizer = Tokenizer::from_bytes(read_file(&path)?).map_err(broken)?;
    let truncation = pieces.map(|max_length| TruncationParams { max_length, ..TruncationParams::default() });
    tokenizer.with_padding(None).with_truncation(truncation).map_err(broken)?;
    // A "</s>" in a user's text is text.
    tokenizer.set_encode_special_tokens(true);
    Ok(tokenizer)
}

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
        let tokenizer = || read_tokenizer(folder, Some(MAX_PIECES.min(config.positions)));
        let loader = Loader { folder, checkpoint, config: &config, precision, cache: None };
        let (tokenizer, stack) = rayon::join(tokenizer, || loader.stack(StackKind::Encoder));
        Ok(Self { stack: stack?, tokenizer: tokenizer?, config })
    }

    /// The length of each vector.
    pub fn width(&self) -> usize {
        self.config.width
    }

    /// A text's pieces, between the two that mark its start and its end.
    pub fn pieces(&self, text: &str) -> Vec<Piece> {
        self.cut(text, true)
    }

    fn cut(&self, text: &str, has_marks: bool) -> Vec<Piece> {
        let encoding =
            self.tokenizer.encode_fast(&text[..text.floor_char_boundary(MAX_BYTES)], has_marks).unwrap_or_default();
        let known = encoding.get_ids().iter().filter(|&&id| (id as usize) < self.stack.embeddings.shape()[0]);
        known.take(self.config.positions).map(|&id| Piece(id)).collect()
    }

    /// For each text, the last layer's vectors of its [pieces](Self::pieces), one after another.
    pub fn encode(&self, texts: &[&str]) -> Vec<Vec<f32>> {
        self.run(&Vec::from_iter(texts.iter().map(|text| self.pieces(text))), usize::MAX)
    }

    /// For each sentence, the vectors of its words, one after another. Each is the mean of its pieces' vectors after two
    /// thirds of the layers, where they say most about syntax and are most alike across languages (Dou and Neubig, 2021).
    /// A sentence with more pieces than the model has positions is read in parts.
    pub fn encode_words(&self, sentences: &[Vec<&str>]) -> Vec<Vec<f32>> {
        let marks = self.pieces("");
        let (opening, closing) = marks.split_at(marks.len() / 2);
        let room = self.config.positions.saturating_sub(marks.len());
        // Each part has the number of its sentence, and the pieces of each of its words.
        let mut parts = Vec::<(usize, Vec<Vec<Piece>>)>::new();
        let mut used = 0;
        for (sentence, word) in
            sentences.iter().enumerate().flat_map(|(at, words)| words.iter().map(move |word| (at, word)))
        {
            let mut pieces = self.cut(word, false);
            pieces.truncate(MAX_WORD_PIECES.min(room));
            used += pieces.len();
            match parts.last_mut().filter(|part| part.0 == sentence && used <= room) {
                Some(part) => part.1.push(pieces),
                None => {
                    used = pieces.len();
                    parts.push((sentence, vec![pieces]));
                }
            }
        }
        let inputs = Vec::from_iter(parts.iter().map(|part| [opening, &part.1.concat(), closing].concat()));
        let mut all = vec![Vec::new(); sentences.len()];
        for ((sentence, words), vectors) in
            parts.iter().zip(self.run(&inputs, (2 * self.stack.layers.len()).div_ceil(3)))
        {
            let mut rows = vectors.chunks_exact(self.width()).skip(opening.len());
            for pieces in words {
                let mut mean = vec![0.0; self.width()];
                for row in rows.by_ref().take(pieces.len()) {
                    mean.iter_mut().zip(row).for_each(|(sum, value)| *sum += value / pieces.len() as f32);
                }
                all[*sentence].extend(mean);
            }
        }
        all
    }

    fn run(&self, texts: &[Vec<Piece>], depth: usize) -> Vec<Vec<f32>> {
        let mut pass = ForwardPass::default();
        let mut all = Vec::with_capacity(texts.len());
        while all.len() < texts.len() {
            let mut rows = Vec::new();
            let mut spans = Vec::new();
            while rows.len() < ROWS
                && let Some(text) = texts.get(all.len() + spans.len())
            {
                let first = rows.len();
                rows.extend(text.iter().copied().zip(0..));
                spans.push((first, rows.len() - first));
            }
            run_layers(&self.config, &self.stack, depth, &mut pass, &rows, &spans);
            let vectors = |&(first, len): &(usize, usize)| {
                Vec::from_iter((first..first + len).map(|row| &pass.stream.row(row)[..self.width()])).concat()
            };
            all.extend(spans.iter().map(vectors));
        }
        all
    }
}
