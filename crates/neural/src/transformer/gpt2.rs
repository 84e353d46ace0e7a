//! A pretrained language model of the GPT-2 family, which is the transformer's decoder alone.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use lichen_core::{Cursor, Error, Piece, Result, Scorer, State};
use lichen_tensor::Precision;
use tokenizers::Tokenizer;

use super::Network;
use super::bert::read_tokenizer;
use super::config::{Config, StackKind};
use super::weights::Loader;
use crate::checkpoint::Checkpoint;

/// How GPT-2's pieces spell a space.
const SPACE: char = 'Ġ';
/// How many of the likeliest next pieces are looked at, to tell whether a word goes on.
const RIVALS: usize = 32;

/// GPT-2 with its tokeniser, for inference on the CPU. As a [`Scorer`], it ignores its sources.
pub struct Gpt2 {
    network: Network,
    tokenizer: Tokenizer,
}

impl Gpt2 {
    /// Whether the model in a folder of the Hugging Face layout is of this family.
    pub fn is_in(folder: &Path) -> bool {
        Config::read_gpt2(folder, "").is_ok()
    }

    /// Loads the model in such a folder, and packs its weights in `precision`.
    pub fn open(folder: &Path, precision: Precision) -> Result<Self> {
        let checkpoint = Checkpoint::open(folder)?;
        let root = if checkpoint.tensor("wte.weight").is_some() { "" } else { "transformer." };
        let config = Config::read_gpt2(folder, root)?;
        let loader = Loader { folder, checkpoint, config: &config, precision, cache: None };
        let (output, decoder) = rayon::join(|| loader.output(), || loader.stack(StackKind::Decoder));
        let (output, decoder) = (output?, Arc::new(decoder?));
        let tokenizer = read_tokenizer(folder, None)?;
        let highest = tokenizer.get_vocab(true).into_values().fold(config.start.0, u32::max) as usize;
        if highest >= output.biases.len().min(decoder.embeddings.shape()[0]) {
            return Err(Error::in_file(
                folder,
                "the tokeniser has more pieces than the weights; download the model again",
            ));
        }
        let network = Network {
            end: config.start,
            config: config.into(),
            encoder: decoder.clone(),
            decoder,
            output: output.into(),
            source_prefix: Vec::new(),
            target_prefix: Vec::new(),
        };
        Ok(Self { network, tokenizer })
    }

    /// A text's pieces, each with the bytes of the characters that it spells or has a part in.
    pub fn pieces(&self, text: &str) -> Vec<(Piece, Range<usize>)> {
        let encoding = self.tokenizer.encode(text, false).unwrap_or_default();
        let piece = |(&id, &(start, end)): (&u32, &(usize, usize))| (Piece(id), start..end);
        encoding.get_ids().iter().zip(encoding.get_offsets()).map(piece).collect()
    }

    /// The log probability of each piece of each text. A text with more pieces than the model has positions is read in
    /// parts.
    pub fn log_probs(&self, texts: &[Vec<Piece>]) -> Vec<Vec<f32>> {
        self.follow(texts, 1, |cursor, state, piece| cursor.log_prob(state, piece))
    }

    /// The log probability of each word of each sentence, and then of its end.
    ///
    /// A word's pieces may also begin a longer word, so its probability includes that of a break after them (Pimentel and
    /// Meister, 2024). Only the likeliest pieces are counted against a break.
    pub fn word_log_probs(&self, sentences: &[Vec<&str>]) -> Vec<Vec<f32>> {
        let is_break = |piece: Piece| {
            piece == self.end() || self.tokenizer.id_to_token(piece.0).is_some_and(|text| text.starts_with(SPACE))
        };
        let cut = |words: &Vec<&str>| {
            let spaced = words.iter().enumerate().map(|(at, word)| [if at == 0 { "" } else { " " }, word].concat());
            let pieces = spaced.map(|word| Vec::from_iter(self.pieces(&word).into_iter().map(|piece| piece.0)));
            Vec::from_iter(pieces.chain([vec![self.end()]]))
        };
        let sentences = Vec::from_iter(sentences.iter().map(cut));
        let steps = self.follow(
            &Vec::from_iter(sentences.iter().map(|words| words.concat())),
            RIVALS,
            |cursor, state, piece| {
                let going_on: f32 =
                    cursor.best(state).iter().filter(|rival| !is_break(rival.0)).map(|rival| rival.1.exp()).sum();
                let log_prob = cursor.log_prob(state, piece);
                [log_prob, (1.0 - going_on).max(log_prob.exp()).max(1e-9).ln()]
            },
        );
        let words = |(words, steps): (&Vec<Vec<Piece>>, Vec<[f32; 2]>)| {
            let log_break = |at: usize| steps.get(at).filter(|_| at > 0).map_or(0.0, |step| step[1]);
            let mut end = 0;
            let word = |pieces: &Vec<Piece>| {
                let start = end;
                end += pieces.len();
                steps[start..end].iter().map(|step| step[0]).sum::<f32>() + log_break(end) - log_break(start)
            };
            words.iter().map(word).collect()
        };
        sentences.iter().zip(steps).map(words).collect()
    }

    /// Maps each piece of each text, given the state before it.
    fn follow<T: Clone>(
        &self,
        texts: &[Vec<Piece>],
        width: usize,
        map: impl Fn(&dyn Cursor<[Piece], Piece>, State, Piece) -> T,
    ) -> Vec<Vec<T>> {
        let mut found = vec![Vec::new(); texts.len()];
        let longest = self.network.config.positions;
        let parts = texts.iter().enumerate().flat_map(|(text, all)| all.chunks(longest).map(move |part| (text, part)));
        let mut cursor = self.cursor(width);
        for batch in crate::training::batches(&Vec::from_iter(parts), longest, |part| part.1.len()) {
            let starts = cursor.start(&vec![&[][..]; batch.len()]);
            let states =
                Vec::from_iter(starts.into_iter().zip(batch).map(|(start, part)| cursor.follow(start, part.1)));
            cursor.predict(&states.concat());
            for (states, &(text, pieces)) in states.into_iter().zip(batch) {
                found[text].extend(states.into_iter().zip(pieces).map(|(state, &piece)| map(&*cursor, state, piece)));
            }
            cursor.retain(&[]);
        }
        found
    }
}

impl Scorer for Gpt2 {
    type Source = [Piece];
    type Token = Piece;

    /// The one piece that both begins and ends a text.
    fn end(&self) -> Piece {
        self.network.end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        self.network.cursor(width)
    }
}
