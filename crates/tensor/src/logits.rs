//! One pass over a row of logits for both its best entries and its normaliser.

use crate::LANES;
use crate::lanes::lines;

/// The highest logits seen so far, and the sum of the exponentials of all of them.
#[derive(Clone)]
pub struct Leaders {
    /// `(logit, index)`, highest first.
    best: Vec<(f32, u32)>,
    wanted: usize,
    /// Of `exp(logit - highest)`.
    total: f32,
}

impl Leaders {
    pub fn new(wanted: usize) -> Self {
        Self { best: Vec::with_capacity(wanted + 1), wanted: wanted.max(1), total: 0.0 }
    }

    /// From a pass that was made elsewhere.
    pub(crate) fn found(best: Vec<(f32, u32)>, total: f32) -> Self {
        Self { wanted: best.len(), best, total }
    }

    /// Takes the logits from index `first` on: a multiple of `LANES` of them.
    pub fn absorb(&mut self, first: usize, logits: &[f32]) {
        absorb(self, first, logits);
    }

    pub fn best(&self) -> &[(f32, u32)] {
        &self.best
    }

    /// `sum(exp(logit - highest logit))`
    pub fn total(&self) -> f32 {
        self.total
    }

    fn highest(&self) -> f32 {
        self.best.first().map_or(f32::MIN, |leader| leader.0)
    }

    fn threshold(&self) -> f32 {
        self.best.get(self.wanted - 1).map_or(f32::NEG_INFINITY, |leader| leader.0)
    }

    fn admit(&mut self, logit: f32, index: usize) {
        self.best.insert(self.best.partition_point(|leader| leader.0 >= logit), (logit, index as u32));
        self.best.truncate(self.wanted);
    }
}

kernel! {
    fn absorb<V>(leaders: &mut Leaders, first: usize, logits: &[f32]) {
        let before = leaders.highest();
        let mut threshold = V::splat(leaders.threshold());
        for (number, line) in lines(logits).iter().enumerate() {
            let mut above = V::load(line).greater(threshold);
            while above != 0 {
                let lane = above.trailing_zeros() as usize;
                leaders.admit(line[lane], first + number * LANES + lane);
                threshold = V::splat(leaders.threshold());
                above &= (above - 1) & V::load(line).greater(threshold);
            }
        }
        let highest = leaders.highest();
        if highest > before {
            leaders.total *= (before - highest).max(-60.0).exp();
        }
        let mut total = V::splat(0.0);
        for line in lines(logits) {
            total = total.add(V::load(line).sub(V::splat(highest)).exp());
        }
        leaders.total += total.sum();
    }
}
