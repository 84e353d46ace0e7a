//! Automatic differentiation on a tape of coarse operations.
//!
//! A model is written once, as calls on a [`Tape`], and serves both training and inference. It holds only handles and
//! lists of indices, so all arithmetic stays behind `Backend`, in `cpu` and `cuda`. On the CPU, operations are threaded
//! within themselves, by rows, so no result depends on the number of threads.

mod attention;
mod backend;
mod cell;
mod cpu;
mod cuda;
mod device;
mod elementwise;
mod gpu_memory;
mod gradients;
mod kv_cache;
mod list;
mod mask;
mod normalization;
mod optimizer;
mod products;
mod recurrence;
mod reductions;
mod segments;
mod selection;
mod tape;
mod tensor;
mod update;
mod weights;

pub use backend::{Arithmetic, Nonlinearity};
pub use cell::Cell;
pub use cuda::CudaError;
pub use device::Device;
pub use gradients::Gradients;
pub use kv_cache::{CachedAttention, KvCache, SlotTable, Slots};
pub use mask::AttentionMask;
pub use optimizer::Optimizer;
pub use segments::{NO_ROW, Segments};
pub use tape::Tape;
pub use tensor::Tensor;
pub use update::OptimizerKind;
pub use weights::{Var, Weights};

#[cfg(test)]
mod tests;
