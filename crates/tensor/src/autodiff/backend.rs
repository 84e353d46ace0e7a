//! All the arithmetic that the tape's operations and the optimiser are made of.

use std::ops::Range;

use super::attention::Block;
use super::elementwise::Function;
use super::list::List;
use super::optimizer::Update;
use super::{Arithmetic, Cell, Gaze, Lookup, Segments, Tape, Tensor, Var};
use crate::Leaders;

/// Rows within a tensor: where the first begins, and how far apart they are.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: usize,
    pub step: usize,
}

/// For each pair, a row of one tensor is to be added to a row of another.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub pairs: &'a List<[u32; 2]>,
    /// Which of a pair is the row that is added to.
    pub side: usize,
    /// One for each pair.
    pub factors: Option<&'a Tensor>,
    /// Of a row. With 1, any tensor is a list of cells.
    pub width: usize,
}

/// From the derivative by a recurrent layer's states: those by its inputs, by its products with the matrix and by its
/// initial states, and then the state before each row.
pub type Unwinding = Box<dyn FnOnce(&Tape, &Tensor) -> [Tensor; 4]>;

pub type Stretches<'a> = &'a [Range<usize>];

/// What the tape's operation of the same name explains is not repeated here.
pub trait Backend: Sync {
    /// Holds anything.
    fn stale(&'static self, shape: [usize; 2]) -> Tensor;

    fn affine(&'static self, tape: &Tape, x: &Tensor, weight: Var, bias: Option<&Tensor>) -> Tensor;

    /// Adds `a`, or its transpose, times as many of `b`'s first columns as `to` has.
    fn add_product(&'static self, to: &mut Tensor, a: (&Tensor, bool), b: &Tensor, arithmetic: Arithmetic);

    fn dots(&'static self, sides: [&Tensor; 2], pairs: &List<[u32; 2]>) -> Tensor;

    /// `a + factor × b`
    fn sum(&'static self, a: &Tensor, b: &Tensor, factor: f32) -> Tensor;

    fn add(&'static self, to: &mut Tensor, from: &Tensor, factor: f32);

    /// Goes `share` of the way to `other`.
    fn approach(&'static self, own: &mut Tensor, other: &Tensor, share: f32);

    /// Value by value.
    fn add_products(&'static self, to: &mut Tensor, a: &Tensor, b: &Tensor);

    /// Adds all the rows, each times the same row of `factors`, to one.
    fn add_rows(&'static self, total: &mut Tensor, rows: &Tensor, factors: Option<&Tensor>);

    fn apply(&'static self, function: Function, x: &Tensor) -> Tensor;

    /// `seen` are the argument, the result, and the derivative by the result.
    fn add_slopes(&'static self, function: Function, dx: &mut Tensor, seen: [&Tensor; 3]);

    /// Dropout. Its mask is a hash of the seed and the place, so it need not be stored.
    fn add_kept(&'static self, to: &mut Tensor, from: &Tensor, chance: f32, seed: u32);

    fn scatter(&'static self, to: &mut Tensor, from: &Tensor, terms: Terms);

    /// Writes or adds `shape` values.
    fn move_block(&'static self, to: (&mut Tensor, Window), from: (&Tensor, Window), shape: [usize; 2], adds: bool);

    /// Writes each row over the one that its slot names.
    fn place_rows(&'static self, to: &mut Tensor, from: &Tensor, slots: &List<u32>);

    /// The result, the standardised rows, and a column of the factors that made them so.
    fn normalize(&'static self, x: &Tensor, gain: &Tensor, bias: Option<&Tensor>, epsilon: f32) -> [Tensor; 3];

    /// `seen` are the standardised rows, their factors, the derivative by the result, and the gain.
    fn add_standard_slopes(&'static self, dx: &mut Tensor, seen: [&Tensor; 4], is_centred: bool);

    fn log_sum_exp(&'static self, x: &Tensor, segments: &Segments) -> Tensor;

    /// The derivative of `log_sum_exp`. `seen` is as in `add_slopes`.
    fn add_shares(&'static self, dx: &mut Tensor, seen: [&Tensor; 3], segments: &Segments);

    fn leaders(&'static self, logits: &Tensor, count: usize) -> Vec<Leaders>;

    /// Adds to each block of `sum` the product of the other two kinds.
    fn add_blocks(&'static self, gaze: &Gaze, sum: (Block, &mut Tensor), factors: [(Block, &Tensor); 2]);

    fn weigh(&'static self, scores: &Tensor, factor: f32, gaze: &Gaze) -> Tensor;

    /// `seen` are the weights, and the derivative by them.
    fn add_weight_slopes(&'static self, dx: &mut Tensor, seen: [&Tensor; 2], factor: f32, longest: usize);

    fn look_up(
        &'static self,
        lookup: &Lookup,
        queries: &Tensor,
        bias: Option<&Tensor>,
        looks: Option<&mut Tensor>,
    ) -> Tensor;

    fn recur(
        &'static self,
        tape: &Tape,
        cell: Cell,
        vars: [Var; 3],
        sequences: &Segments,
        reversed: bool,
    ) -> (Tensor, Unwinding);

    /// The sum of the squares.
    fn squares(&'static self, parts: &[(&Tensor, Stretches)]) -> f64;

    /// Each part has weights, their derivatives, which are cleared, and the two moments.
    fn update(&'static self, update: &Update, parts: Vec<([&mut Tensor; 4], Stretches)>);
}
