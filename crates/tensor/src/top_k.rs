//! One pass over a row of logits for both its best entries and its normaliser.

use crate::LANES;
use crate::lanes::lines;

/// The highest logits seen so far, and the sum of the exponentials of all of them.
#[derive(Clone)]
pub struct TopK {
    /// The highest logits with their indices, highest first.
    best: Vec<(f32, u32)>,
    wanted: usize,
    /// The sum of `exp(logit - highest logit)`.
    total: f32,
}

impl TopK {
    /// An empty accumulator for the `wanted` highest logits, and at least one.
    pub fn new(wanted: usize) -> Self {
        Self { best: Vec::with_capacity(wanted + 1), wanted: wanted.max(1), total: 0.0 }
    }

    /// Wraps the result of a pass that was made on a GPU.
    pub(crate) fn found(best: Vec<(f32, u32)>, total: f32) -> Self {
        Self { wanted: best.len(), best, total }
    }

    /// Takes in more logits, a multiple of [`LANES`] of them, whose indices start at `first`.
    pub fn update(&mut self, first: usize, logits: &[f32]) {
        update(self, first, logits);
    }

    /// The highest logits with their indices, highest first.
    pub fn best(&self) -> &[(f32, u32)] {
        &self.best
    }

    /// The softmax normaliser: the sum of `exp(logit - highest logit)` over all the logits.
    pub fn total(&self) -> f32 {
        self.total
    }

    fn highest(&self) -> f32 {
        self.best.first().map_or(f32::MIN, |entry| entry.0)
    }

    fn threshold(&self) -> f32 {
        self.best.get(self.wanted - 1).map_or(f32::NEG_INFINITY, |entry| entry.0)
    }

    fn admit(&mut self, logit: f32, index: usize) {
        self.best.insert(self.best.partition_point(|entry| entry.0 >= logit), (logit, index as u32));
        self.best.truncate(self.wanted);
    }
}

kernel! {
    fn update<V>(top_k: &mut TopK, first: usize, logits: &[f32]) {
        let before = top_k.highest();
        let mut threshold = V::splat(top_k.threshold());
        for (number, line) in lines(logits).iter().enumerate() {
            let mut above = V::load(line).greater(threshold);
            while above != 0 {
                let lane = above.trailing_zeros() as usize;
                top_k.admit(line[lane], first + number * LANES + lane);
                threshold = V::splat(top_k.threshold());
                above &= (above - 1) & V::load(line).greater(threshold);
            }
        }
        let highest = top_k.highest();
        if highest > before {
            top_k.total *= (before - highest).max(-60.0).exp();
        }
        let mut total = V::splat(0.0);
        for line in lines(logits) {
            total = total.add(V::load(line).sub(V::splat(highest)).exp());
        }
        top_k.total += total.sum();
    }
}
