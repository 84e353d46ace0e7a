//! Automatic differentiation on a tape of coarse operations.
//!
//! A model is written once, as calls on a [`Tape`], and serves both training and inference. It holds only handles and
//! lists of indices, so all arithmetic stays behind `Backend`, in `cpu` and `cuda`. On the CPU, operations are threaded
//! within themselves, by rows, so no result depends on the number of threads.

mod attention;
mod backend;
mod cpu;
mod cuda;
mod device;
mod elementwise;
mod gradients;
mod kv_cache;
mod list;
mod normalization;
mod optimizer;
mod products;
mod recurrence;
mod reductions;
mod segments;
mod selection;
mod tape;
mod tensor;
mod weights;

pub use attention::Gaze;
pub use device::{Arithmetic, Device};
pub use elementwise::Nonlinearity;
pub use gradients::Gradients;
pub use kv_cache::{KvCache, Lookup, Sight, Slots};
pub use optimizer::{Optimizer, Rule};
pub use recurrence::Cell;
pub use segments::Segments;
pub use selection::NO_ROW;
pub use tape::{Tape, Var};
pub use tensor::Tensor;
pub use weights::Weights;

#[cfg(test)]
mod tests;
