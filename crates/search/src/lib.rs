//! Searches for the best output of any scorer.

mod beam;
pub mod phrase;
#[cfg(test)]
mod tests;
pub mod trellis;
pub mod tuning;

pub use beam::{Beam, Hypothesis, Job};

/// Adds a value to a hash, which is strong enough to stand for what was hashed.
fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ value ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
