//! The one way that a network is trained: a [`Run`] of a [`Task`], by a [`Plan`].

mod plan;
mod run;

pub use lichen_tensor::autodiff::{Arithmetic, Rule, Weights};
use lichen_tensor::autodiff::{Tape, Var};
pub use plan::{Habits, Plan};
pub use run::{Check, Diverged, Run};

/// A model with its examples.
pub trait Task: Sync {
    /// What `judge` measures.
    fn measure(&self) -> &'static str;

    fn habits(&self) -> Habits;

    /// Each example's tokens.
    fn sizes(&self) -> Vec<usize>;

    /// The terms of the examples' loss, and how many predictions that is for.
    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize);

    /// On the dev examples, if there are any. Lower is better.
    fn judge(&self, weights: &Weights) -> Option<f64>;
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
