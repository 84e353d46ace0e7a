//! Turns gradients into changes of the weights.

use std::ops::Range;

use super::device::backend;
use super::gradients::Gradient;
use super::{Gradients, Weights};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Sgd,
    AdamW,
}

/// A table's rows that a batch did not read are left alone, moments and decay included.
pub struct Optimizer {
    pub rule: Rule,
    /// The gradient is scaled down to at most this length.
    pub clip: f32,
    /// Each weight shrinks by this share of the learning rate.
    pub decay: f32,
    /// The running means of each derivative and of its square.
    pub moments: [Weights; 2],
    pub updates: u64,
}

/// Of AdamW's two moments.
pub const MEMORIES: [f32; 2] = [0.9, 0.99];

#[derive(Clone, Copy)]
pub struct Update {
    pub rule: Rule,
    pub scale: f32,
    pub rate: f32,
    pub kept: f32,
}

impl Update {
    fn new(rule: Rule, count: u64, scale: f32, rate: f32, decay: f32) -> Self {
        let [first, second] = MEMORIES.map(|memory| 1.0 - memory.powf(count as f32));
        let unbias = if rule == Rule::AdamW { second.sqrt() / first } else { 1.0 };
        Self { rule, scale, rate: rate * unbias, kept: 1.0 - rate * decay }
    }
}

/// Values that one thread takes at a time.
const STRETCH: usize = 1 << 14;

impl Optimizer {
    pub fn new(rule: Rule, weights: &Weights, clip: f32, decay: f32) -> Self {
        Self { rule, clip, decay, moments: [weights.zeroed(), weights.zeroed()], updates: 0 }
    }

    /// Takes a step on `scale` times the gradients, and clears them. If they are not finite, it returns `false` and
    /// changes no weight.
    pub fn step(&mut self, weights: &mut Weights, gradients: &mut Gradients, scale: f32, rate: f32) -> bool {
        let stretches: Vec<_> = gradients.0.iter_mut().map(Gradient::take_stretches).collect();
        let parts = gradients.0.iter().zip(&stretches).map(|(gradient, own)| (&gradient.tensor, &own[..]));
        let length = scale * backend().squares(&parts.collect::<Vec<_>>()).sqrt() as f32;
        if !length.is_finite() {
            return false;
        }
        self.updates += 1;
        let update = Update::new(self.rule, self.updates, scale * (self.clip / length).min(1.0), rate, self.decay);
        let [means, squares] = &mut self.moments;
        let parts = weights.tensors_mut().zip(&mut gradients.0).zip(means.tensors_mut().zip(squares.tensors_mut()));
        let parts =
            parts.map(|((weights, gradient), (means, squares))| [weights, &mut gradient.tensor, means, squares]);
        backend().update(&update, parts.zip(stretches.iter().map(Vec::as_slice)).collect());
        true
    }
}

pub(super) fn stretches(len: usize) -> Vec<Range<usize>> {
    (0..len).step_by(STRETCH).map(|start| start..len.min(start + STRETCH)).collect()
}

impl Gradient {
    /// Where it may be other than zero, in order.
    fn take_stretches(&mut self) -> Vec<Range<usize>> {
        let mut rows = std::mem::take(&mut self.rows);
        let len = self.tensor.len();
        let width = self.tensor.width();
        if std::mem::take(&mut self.is_dense) {
            return stretches(len);
        }
        rows.sort_unstable();
        rows.dedup();
        rows.into_iter().map(|row| row as usize * width..(row as usize + 1) * width).collect()
    }
}
