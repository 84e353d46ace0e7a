//! All the arithmetic that the tape's operations and the optimiser are made of.

use std::ops::Range;
use std::sync::OnceLock;

use super::list::IndexList;
use super::mask::Block;
use super::update::Update;
use super::{AttentionMask, CachedAttention, Cell, Segments, Tensor};
use crate::{Activation, TopK};

/// What a matrix product rounds its factors to. Sums, weights and everything else are f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// No rounding.
    F32,
    /// Rounding to bfloat16, which has eight significant bits.
    Bf16,
}

/// An activation function whose derivative follows from its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nonlinearity {
    /// The hyperbolic tangent.
    Tanh,
    /// The logistic function.
    Sigmoid,
    /// `max(x, 0)`
    Relu,
}

/// Any function that is applied to each value by itself.
#[derive(Clone, Copy)]
pub enum Function {
    Nonlinearity(Nonlinearity),
    Activation(Activation),
    Log { floor: f32 },
}

/// The right factor of a product, as the CPU's kernel reads it: `[strips of LANES columns, cells, LANES]`.
#[derive(Clone)]
pub struct Packed {
    pub strips: Tensor,
    pub shape: [usize; 2],
    pub arithmetic: Arithmetic,
}

/// The weights of a product, `[outputs, inputs]`.
#[derive(Clone, Copy)]
pub struct WeightMatrix<'a> {
    pub tensor: &'a Tensor,
    /// Where the CPU caches their packed transpose, if they do not change.
    pub packed: Option<&'a OnceLock<Packed>>,
    pub arithmetic: Arithmetic,
}

/// The arguments of [`Tape::rnn`](super::Tape::rnn).
pub struct RnnArguments<'a> {
    pub cell: Cell,
    pub inputs: &'a Tensor,
    pub matrix: WeightMatrix<'a>,
    pub initial: &'a Tensor,
    pub sequences: &'a Segments,
    pub reversed: bool,
}

/// Rows within a tensor: where the first begins, and how far apart they are.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: usize,
    pub step: usize,
}

/// Pairs of row numbers, each of which adds a row of one tensor to a row of another.
#[derive(Clone, Copy)]
pub struct ScatterIndex<'a> {
    pub pairs: &'a IndexList<[u32; 2]>,
    /// Which number of a pair is the row that is added to.
    pub side: usize,
    /// A factor for each pair's added row.
    pub factors: Option<&'a Tensor>,
    /// The floats in a row. With 1, any tensor is a list of values.
    pub width: usize,
}

/// A recurrent layer's backward pass. It takes the recurrent matrix, the states and their gradient. It returns the
/// gradients of the inputs, of the products with the matrix and of the initial states, and the state before each row.
pub type RnnBackward = Box<dyn FnOnce(&Tensor, &Tensor, &Tensor) -> [Tensor; 4]>;

/// Ranges of a tensor's values, in order.
pub type Chunks<'a> = &'a [Range<usize>];

/// The values that one thread takes at a time.
const CHUNK: usize = 1 << 14;

pub(super) fn chunks(len: usize) -> Vec<Range<usize>> {
    (0..len).step_by(CHUNK).map(|start| start..len.min(start + CHUNK)).collect()
}

/// The arithmetic of one device. A method that is named after an operation of the tape is explained there. One that is
/// named `_backward` adds to `dx`, given the argument `x`, the result `y` and its gradient `dy`.
pub trait Backend: Sync {
    /// A tensor of arbitrary values, all of which the caller overwrites.
    fn uninitialized(&'static self, shape: [usize; 2]) -> Tensor;

    fn affine(&'static self, x: &Tensor, weight: WeightMatrix, bias: Option<&Tensor>) -> Tensor;

    /// Adds to `to` the product of `a`, or its transpose, and as many of `b`'s first columns as `to` has.
    fn add_product(&'static self, to: &mut Tensor, a: &Tensor, is_transposed: bool, b: &Tensor, arithmetic: Arithmetic);

    fn dots(&'static self, x: &Tensor, table: &Tensor, pairs: &IndexList<[u32; 2]>) -> Tensor;

    /// `a + factor × b`
    fn sum(&'static self, a: &Tensor, b: &Tensor, factor: f32) -> Tensor;

    fn add(&'static self, to: &mut Tensor, from: &Tensor, factor: f32);

    /// Moves `own` by `share` of the way to `other`.
    fn lerp(&'static self, own: &mut Tensor, other: &Tensor, share: f32);

    /// Adds the elementwise product of `a` and `b` to `to`.
    fn add_products(&'static self, to: &mut Tensor, a: &Tensor, b: &Tensor);

    /// Adds every row, times the same row of `factors`, to the one row of `total`.
    fn add_rows(&'static self, total: &mut Tensor, rows: &Tensor, factors: Option<&Tensor>);

    fn apply(&'static self, function: Function, x: &Tensor) -> Tensor;

    fn apply_backward(&'static self, function: Function, dx: &mut Tensor, x: &Tensor, y: &Tensor, dy: &Tensor);

    /// Adds `from` to `to` through a dropout mask, which is a hash of the seed and the index and so need not be stored.
    fn add_dropout(&'static self, to: &mut Tensor, from: &Tensor, probability: f32, seed: u32);

    fn scatter(&'static self, to: &mut Tensor, from: &Tensor, terms: ScatterIndex);

    /// Copies or adds a block of `shape` values from one window to another.
    fn move_block(
        &'static self,
        to: &mut Tensor,
        to_window: Window,
        from: &Tensor,
        from_window: Window,
        shape: [usize; 2],
        adds: bool,
    );

    /// Writes each row of `from` over the row of `to` that its slot names.
    fn place_rows(&'static self, to: &mut Tensor, from: &Tensor, slots: &IndexList<u32>);

    /// Returns the result, the standardised rows, and a column of the factors that standardised them.
    fn layer_norm(&'static self, x: &Tensor, gain: &Tensor, bias: Option<&Tensor>, epsilon: f32) -> [Tensor; 3];

    fn layer_norm_backward(
        &'static self,
        dx: &mut Tensor,
        standard: &Tensor,
        scales: &Tensor,
        dy: &Tensor,
        gain: &Tensor,
        is_centred: bool,
    );

    fn log_sum_exp(&'static self, x: &Tensor, segments: &Segments) -> Tensor;

    fn log_sum_exp_backward(&'static self, dx: &mut Tensor, x: &Tensor, y: &Tensor, dy: &Tensor, segments: &Segments);

    fn top_k(&'static self, logits: &Tensor, count: usize) -> Vec<TopK>;

    /// Adds to each block of `sum` the product of the blocks of `factors`, which are of the other two kinds.
    fn add_blocks(&'static self, mask: &AttentionMask, block: Block, sum: &mut Tensor, factors: [(Block, &Tensor); 2]);

    fn masked_softmax(&'static self, scores: &Tensor, factor: f32, mask: &AttentionMask) -> Tensor;

    fn softmax_backward(&'static self, dx: &mut Tensor, y: &Tensor, dy: &Tensor, factor: f32, longest: usize);

    fn cached_attention(
        &'static self,
        lookup: &CachedAttention,
        queries: &Tensor,
        bias: Option<&Tensor>,
        attention_sums: Option<&mut Tensor>,
    ) -> Tensor;

    fn rnn(&'static self, layer: RnnArguments) -> (Tensor, RnnBackward);

    /// The sum of the squares of the values in each tensor's chunks.
    fn squares(&'static self, parts: &[(&Tensor, Chunks)]) -> f64;

    /// Takes an optimiser step. Each part has weights, their gradient, which is cleared, and the two moments.
    fn update(&'static self, update: &Update, parts: Vec<([&mut Tensor; 4], Chunks)>);
}
