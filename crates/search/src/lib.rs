//! Searches for the best output of any scorer.

mod beam;

pub use beam::{Beam, Hypothesis, Job};
