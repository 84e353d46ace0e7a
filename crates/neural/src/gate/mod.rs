//! The gate: a small network that scores each candidate piece from its features.

mod examples;
mod file;
mod reranker;
mod train;

pub use examples::Examples;
use lichen_core::Columns;
use lichen_tensor::{Aligned, Strided, dot, matmul};
pub use reranker::RankedHypothesis;
use reranker::Reranker;
pub use train::Schedule;

/// Units in the two hidden layers. The first layer's unit 0 is linear and adds straight to the score, so the gate is a
/// log-linear model with a correction.
const FIRST: usize = 96;
const SECOND: usize = 32;

/// A feed-forward network that fuses the translation network's scores with the priors', and a sequence-level reranker.
#[derive(Clone)]
pub struct Gate {
    /// The names of the features that the gate reads, in order.
    inputs: Vec<String>,
    /// The five `Parts`, one after another.
    weights: Aligned,
    reranker: Reranker,
}

struct Parts<T> {
    /// `[inputs, FIRST]`
    first: T,
    first_bias: T,
    /// `[FIRST, SECOND]`
    second: T,
    second_bias: T,
    last: T,
}

const SIZES_AFTER_FIRST: [usize; 4] = [FIRST, FIRST * SECOND, SECOND, SECOND];

fn parts(mut weights: &[f32]) -> Parts<&[f32]> {
    let first = weights.split_off(..weights.len() - SIZES_AFTER_FIRST.iter().sum::<usize>()).unwrap_or_default();
    let [first_bias, second, second_bias, last] =
        SIZES_AFTER_FIRST.map(|len| weights.split_off(..len).unwrap_or_default());
    Parts { first, first_bias, second, second_bias, last }
}

fn parts_mut(mut weights: &mut [f32]) -> Parts<&mut [f32]> {
    let first = weights.split_off_mut(..weights.len() - SIZES_AFTER_FIRST.iter().sum::<usize>()).unwrap_or_default();
    let [first_bias, second, second_bias, last] =
        SIZES_AFTER_FIRST.map(|len| weights.split_off_mut(..len).unwrap_or_default());
    Parts { first, first_bias, second, second_bias, last }
}

/// The buffers of a gate's forward pass, which are reused from call to call.
#[derive(Default)]
pub struct Activations {
    first: Aligned,
    second: Aligned,
    scores: Vec<f32>,
}

impl Gate {
    fn zeros(inputs: Vec<String>) -> Self {
        Self {
            reranker: Reranker { weights: vec![[0.0; 2]; inputs.len()], offsets: [0.0; 2] },
            weights: Aligned::zeros(inputs.len() * FIRST + SIZES_AFTER_FIRST.iter().sum::<usize>()),
            inputs,
        }
    }

    /// A gate whose score is `weight` times one feature.
    pub fn from_feature(column: &str, weight: f32) -> Self {
        let mut gate = Self::zeros(vec![column.to_owned()]);
        gate.weights[0] = weight;
        gate
    }

    /// The same gate for other features, or another order of them. It ignores those that are new to it.
    pub fn with_inputs(&self, columns: &[&str]) -> Self {
        let mut gate = Self::zeros(columns.iter().map(|&name| name.to_owned()).collect());
        let (first, rest) = gate.weights.split_at_mut(columns.len() * FIRST);
        rest.copy_from_slice(&self.weights[self.inputs.len() * FIRST..]);
        gate.reranker.offsets = self.reranker.offsets;
        for ((row, reranker), name) in first.chunks_exact_mut(FIRST).zip(&mut gate.reranker.weights).zip(columns) {
            if let Some(old) = self.inputs.iter().position(|input| input == name) {
                row.copy_from_slice(&self.weights[old * FIRST..][..FIRST]);
                *reranker = self.reranker.weights[old];
            }
        }
        gate
    }

    /// An unnormalised log probability for each candidate. The features are those given to [`Self::with_inputs`].
    pub fn score<'a>(&self, columns: &Columns, activations: &'a mut Activations) -> &'a [f32] {
        debug_assert_eq!(self.inputs, columns.names());
        self.forward(Strided::rows(columns.values(), columns.rows()).transposed(), columns.rows(), activations);
        &activations.scores
    }

    fn forward(&self, x: Strided, rows: usize, Activations { first, second, scores }: &mut Activations) {
        let weights = parts(&self.weights);
        let rectify = |row: &mut [f32], biases: &[f32]| {
            row.iter_mut().zip(biases).for_each(|(unit, bias)| *unit = (*unit + bias).max(0.0))
        };
        first.resize(rows * FIRST);
        second.resize(rows * SECOND);
        scores.clear();
        matmul(x, Strided::rows(weights.first, FIRST), first, FIRST, [rows, self.inputs.len(), FIRST]);
        for row in first.chunks_exact_mut(FIRST) {
            scores.push(row[0]);
            rectify(row, weights.first_bias);
            row[0] = 0.0;
        }
        matmul(
            Strided::rows(first, FIRST),
            Strided::rows(weights.second, SECOND),
            second,
            SECOND,
            [rows, FIRST, SECOND],
        );
        for (row, score) in second.chunks_exact_mut(SECOND).zip(scores) {
            rectify(row, weights.second_bias);
            *score += dot(row, weights.last);
        }
    }
}
