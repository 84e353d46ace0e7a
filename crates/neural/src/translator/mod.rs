//! Translation networks that Lichen trains, from scratch or from a pretrained one, and the counts inside them.

mod cursor;
mod fused_model;
mod fusion_layer;
mod recurrent;
mod steps;
#[cfg(test)]
mod tests;
mod train;
mod transformer;

use std::path::Path;

use lichen_core::{FusionMethod, Piece, Result};
use lichen_tensor::autodiff::{NO_ROW, Segments, Tape, Var, Weights};
use serde::{Deserialize, Serialize};

pub use self::cursor::AutodiffNetwork;
pub use self::fused_model::FusedModel;
use self::fusion_layer::FusionLayer;
use self::recurrent::Rnn;
use self::steps::Step;
pub use self::train::Examples;
use self::transformer::Transformer;
use crate::Files;
use crate::layers::Builder;
use crate::tokenizer::{PieceReplacement, Side, Tokenizer};

/// The name of an RNN's file in a model's folder.
pub const RECURRENT_FILE: &str = "rnn.safetensors";
/// The name of the fusion layer's file in a model's folder.
pub const FUSION_FILE: &str = "joiner.safetensors";

/// The dimensions of a translation network that is trained from scratch.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shape {
    /// The number of layers in the encoder, and again in the decoder.
    pub layers: usize,
    /// The length of the embeddings and hidden vectors.
    pub width: usize,
    /// Whether an RNN looks at just one source piece at each step.
    pub has_hard_attention: bool,
}

/// A sentence pair to train on.
#[derive(Clone, Hash)]
pub struct Example {
    /// The source's pieces, without its end.
    pub source: Vec<Piece>,
    /// The translation's pieces, with its end.
    pub target: Vec<Piece>,
}

/// The dropout probabilities of a translation network.
#[derive(Clone, Copy, Default)]
pub struct Dropout {
    /// The probability that a unit is zeroed.
    pub units: f32,
    /// The probability that a piece's whole embedding is zeroed.
    pub pieces: f32,
}

/// The decoder's output for a batch, with a row for each target piece.
struct DecoderOutput {
    pub vectors: Var,
    /// The attention over the source and its end, padded to the longest, if it was asked for.
    pub attention: Option<Var>,
}

/// The output layer. The logits are `scale` times the products with the table's first `pieces` rows, plus the bias.
#[derive(Clone, Copy)]
struct Output {
    pub table: Var,
    pub pieces: usize,
    pub bias: Option<Var>,
    pub scale: f32,
}

/// The architecture of a translation network: an RNN or a transformer.
trait EncoderDecoder: Send + Sync {
    /// Runs the network on a batch by teacher forcing.
    fn forward(&self, tape: &mut Tape, batch: &[&Example], dropout: Dropout, with_attention: bool) -> DecoderOutput;

    /// Encodes sources for a search: what each layer is to cache for each of their positions, and their bounds.
    fn encode_sources(&self, tape: &mut Tape, sources: &[&[Piece]]) -> (Vec<Vec<Var>>, Segments);

    /// What the decoder reads before the translation.
    fn decoder_prefix(&self) -> &[Piece];

    /// Runs the decoder one step. The attention is over all the positions that `encode_sources` cached.
    fn step(&self, tape: &mut Tape, step: &mut Step) -> DecoderOutput;

    /// Turns a step's attention into one over the source and its end.
    fn trim_attention(&self, _attention: &mut Vec<f32>) {}

    /// Whether a step needs its parent's to be done, and no earlier one.
    fn is_recurrent(&self) -> bool;

    fn output(&self) -> Output;

    fn files(&self, weights: &Weights) -> Files;

    /// The default peak learning rate for AdamW.
    fn rate(&self) -> f32;
}

/// A translation network and its fusion layer, in the form that is trained.
pub struct TrainableModel {
    body: Box<dyn EncoderDecoder>,
    fusion_layer: FusionLayer,
    /// The parameters, which training replaces.
    pub weights: Weights,
}

impl TrainableModel {
    /// An untrained attentional RNN, which fuses counts by these `methods`.
    pub fn recurrent(shape: Shape, tokenizer: &Tokenizer, methods: &[FusionMethod], seed: u64) -> Self {
        let mut builder = Builder::new(seed);
        Self::new(Rnn::new(&mut builder, shape, sizes(tokenizer), tokenizer.end()), builder, methods)
    }

    /// An untrained transformer, which fuses counts by these `methods`.
    pub fn transformer(shape: Shape, tokenizer: &Tokenizer, methods: &[FusionMethod], seed: u64) -> Self {
        let mut builder = Builder::new(seed);
        Self::new(Transformer::new(&mut builder, shape, tokenizer), builder, methods)
    }

    /// A pretrained transformer to fine-tune. Each replaced piece starts from the embedding that its replacement names.
    pub fn pretrained(
        folder: &Path,
        tokenizer: &Tokenizer,
        replacements: &[PieceReplacement],
        methods: &[FusionMethod],
    ) -> Result<Self> {
        let mut builder = Builder::blank();
        Ok(Self::new(Transformer::open(&mut builder, folder, tokenizer, replacements)?, builder, methods))
    }

    fn new(body: impl EncoderDecoder + 'static, mut builder: Builder, methods: &[FusionMethod]) -> Self {
        let width = builder.weights[body.output().table].width();
        Self {
            fusion_layer: FusionLayer::new(&mut builder, methods, width),
            body: Box::new(body),
            weights: builder.weights,
        }
    }

    /// The files of the network's weights and architecture, and of its fusion layer if it has one.
    pub fn files(&self) -> Files {
        let mut files = self.body.files(&self.weights);
        files.extend(
            (!self.fusion_layer.methods.is_empty())
                .then(|| (FUSION_FILE, self.fusion_layer.to_file(&self.weights).to_bytes())),
        );
        files
    }
}

fn sizes(tokenizer: &Tokenizer) -> [usize; 2] {
    [Side::Source, Side::Target].map(|side| tokenizer.size(side))
}

/// The rows of `table` for some sentences laid end to end. In training, a piece is dropped with this `probability`.
fn embed(tape: &mut Tape, table: Var, sentences: &[Vec<Piece>], probability: f32) -> (Var, Segments) {
    let mut is_hidden = || tape.random().is_some_and(|random| random.f32() < probability);
    let ids = sentences.iter().flatten().map(|piece| if is_hidden() { NO_ROW } else { piece.0 }).collect();
    (tape.gather_rows(table, ids), sentences.iter().map(Vec::len).collect())
}
