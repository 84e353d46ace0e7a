//! Searches for the best output of any scorer.

mod beam;
#[cfg(test)]
mod tests;

pub use beam::{Beam, Hypothesis, Job};
