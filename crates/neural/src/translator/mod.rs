//! Translation networks that Lichen trains, from scratch or from a pretrained one, and the counts inside them.

mod cursor;
mod fusion_layer;
mod joined;
mod lessons;
mod recurrent;
mod steps;
#[cfg(test)]
mod tests;

use std::path::Path;

use lichen_core::{Piece, Result, Way};
use lichen_tensor::autodiff::{NO_ROW, Segments, Tape, Var, Weights};
use serde::{Deserialize, Serialize};

pub use self::cursor::TapedNetwork;
use self::fusion_layer::FusionLayer;
pub use self::joined::Joined;
pub use self::lessons::Examples;
use self::recurrent::Rnn;
pub(crate) use self::steps::Step;
use crate::layers::Builder;
use crate::tokenizer::{Renaming, Side, Tokenizer};
use crate::transformer::Taught;

/// A network's files, by name.
pub type Files = Vec<(&'static str, Vec<u8>)>;

pub const RECURRENT_FILE: &str = "rnn.safetensors";
pub const FUSION_FILE: &str = "joiner.safetensors";

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shape {
    /// In the encoder, and again in the decoder.
    pub layers: usize,
    pub width: usize,
    /// Whether an RNN looks at just one source piece at each step.
    pub has_hard_attention: bool,
}

/// A source without its end, and its translation with its end.
#[derive(Clone, Hash)]
pub struct Example {
    pub source: Vec<Piece>,
    pub target: Vec<Piece>,
}

#[derive(Clone, Copy, Default)]
pub struct Dropout {
    pub units: f32,
    pub pieces: f32,
}

/// What a network makes of a batch, with a row for each target piece.
pub(crate) struct Reading {
    pub vectors: Var,
    /// If it was asked for: over the source and its end, padded to the longest.
    pub attention: Option<Var>,
}

/// The logits are `scale` times the products with the table's first `pieces` rows, plus the bias.
#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub table: Var,
    pub pieces: usize,
    pub bias: Option<Var>,
    pub scale: f32,
}

pub(crate) trait Body: Send + Sync {
    fn read(&self, tape: &mut Tape, batch: &[&Example], dropout: Dropout, with_attention: bool) -> Reading;

    /// For a search: what each layer is to shelve for each position of the sources, and their bounds.
    fn begin(&self, tape: &mut Tape, sources: &[&[Piece]]) -> (Vec<Vec<Var>>, Segments);

    /// What the decoder reads before the translation.
    fn opening(&self) -> &[Piece];

    /// Its attention is over all that `begin` shelved.
    fn step(&self, tape: &mut Tape, step: &mut Step) -> Reading;

    /// Makes a step's attention one over the source and its end.
    fn tidy(&self, _attention: &mut Vec<f32>) {}

    /// Whether a step needs its parent's to be done, and no earlier one.
    fn is_recurrent(&self) -> bool;

    fn output(&self) -> Output;

    fn files(&self, weights: &Weights) -> Files;

    /// AdamW's usual peak.
    fn rate(&self) -> f32;
}

/// A network in the form that is trained.
pub struct TrainableModel {
    body: Box<dyn Body>,
    fusion_layer: FusionLayer,
    pub weights: Weights,
}

impl TrainableModel {
    pub fn recurrent(shape: Shape, tokenizer: &Tokenizer, ways: &[Way], seed: u64) -> Self {
        let mut builder = Builder::new(seed);
        Self::new(Rnn::new(&mut builder, shape, sizes(tokenizer), tokenizer.end()), builder, ways)
    }

    pub fn transformer(shape: Shape, tokenizer: &Tokenizer, ways: &[Way], seed: u64) -> Self {
        let mut builder = Builder::new(seed);
        Self::new(Taught::new(&mut builder, shape, tokenizer), builder, ways)
    }

    /// Each renamed piece starts from the vector of its likeness.
    pub fn pretrained(folder: &Path, tokenizer: &Tokenizer, renamings: &[Renaming], ways: &[Way]) -> Result<Self> {
        let mut builder = Builder::blank();
        Ok(Self::new(Taught::open(&mut builder, folder, tokenizer, renamings)?, builder, ways))
    }

    fn new(body: impl Body + 'static, mut builder: Builder, ways: &[Way]) -> Self {
        let width = builder.weights[body.output().table].width();
        Self {
            fusion_layer: FusionLayer::new(&mut builder, ways, width),
            body: Box::new(body),
            weights: builder.weights,
        }
    }

    pub fn files(&self) -> Files {
        let mut files = self.body.files(&self.weights);
        files.extend(
            (!self.fusion_layer.ways.is_empty())
                .then(|| (FUSION_FILE, self.fusion_layer.to_file(&self.weights).to_bytes())),
        );
        files
    }
}

pub(crate) fn sizes(tokenizer: &Tokenizer) -> [usize; 2] {
    [Side::Source, Side::Target].map(|side| tokenizer.size(side))
}

/// The rows of `table` for some sentences laid end to end. In training, whole pieces are left out by `chance`.
pub(crate) fn embed(tape: &mut Tape, table: Var, sentences: &[Vec<Piece>], chance: f32) -> (Var, Segments) {
    let mut is_hidden = || tape.random().is_some_and(|random| random.f32() < chance);
    let ids = sentences.iter().flatten().map(|piece| if is_hidden() { NO_ROW } else { piece.0 }).collect();
    (tape.rows(table, ids), sentences.iter().map(Vec::len).collect())
}
