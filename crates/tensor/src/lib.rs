//! Matrix and vector kernels, chosen for the processor at run time, and automatic differentiation over them.
//!
//! Every kernel treats each row alone and in a fixed order, so a row's result never depends on its batch or thread.

#![allow(unsafe_code, reason = "SIMD kernels; each block gives its reason")]

#[macro_use]
mod isa;
#[cfg(target_arch = "x86_64")]
mod amx;
mod attention;
pub mod autodiff;
mod int8;
mod lanes;
mod linear;
mod matmul;
mod matrix;
mod sparse;
mod spread;
mod tiling;
mod top_k;
mod vector;

pub use attention::{Heads, PackedKv, StridedMut, attend_to_rows};
pub use isa::Isa;
pub use linear::{Epilogue, Linear, Precision, Scratch};
pub use matmul::{Strided, matmul};
pub use matrix::{Aligned, LANES, Matrix};
pub use spread::spread;
pub use top_k::TopK;
pub use vector::{Activation, LayerNorm, dot, softmax};

#[cfg(test)]
mod tests;
