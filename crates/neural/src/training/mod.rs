//! The one way that a network is trained: a [`Run`] of a [`Task`], by a [`Plan`].

mod plan;
mod run;

pub use lichen_tensor::autodiff::{Arithmetic, OptimizerKind, Weights};
use lichen_tensor::autodiff::{Tape, Var};
pub use plan::{Hyperparameters, Plan};
pub use run::{Diverged, Run, Validation};

/// A model with its examples: all that the training loop needs to know of either.
pub trait Task: Sync {
    /// The name of the figure that [`Self::validate`] returns, such as "perplexity".
    fn metric(&self) -> &'static str;

    /// The hyperparameters for whatever the [`Plan`] leaves open.
    fn defaults(&self) -> Hyperparameters;

    /// The number of tokens in each training example.
    fn sizes(&self) -> Vec<usize>;

    /// The terms of the loss on the examples with these indices, and the number of predictions that they cover.
    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize);

    /// The metric on the validation set, or `None` if there is no such set. Lower is better.
    fn validate(&self, _weights: &Weights) -> Option<f64> {
        None
    }
}

/// Cuts examples into runs of at least `size` tokens, but for the last.
pub(crate) fn batches<T>(examples: &[T], size: usize, size_of: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut tokens = 0;
    let is_full = |example: &T| {
        tokens += size_of(example);
        tokens >= size && std::mem::take(&mut tokens) > 0
    };
    examples.split_inclusive(is_full).collect()
}

#[cfg(test)]
pub(crate) mod tests;
