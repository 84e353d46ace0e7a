//! Turns gradients into changes of the weights.

use std::ops::Range;

use super::backend::chunks;
use super::device::backend;
use super::gradients::Gradient;
use super::update::Update;
use super::{Gradients, OptimizerKind, Weights};

/// SGD or AdamW, with gradient clipping. The rows of a table that a batch did not read are left alone, moments and
/// decay included.
pub struct Optimizer {
    rule: OptimizerKind,
    /// The L2 norm that the gradient is scaled down to, if it is longer.
    clip: f32,
    /// The weight decay: each weight shrinks by this share of the learning rate.
    decay: f32,
    /// The running means of the gradient and of its square.
    pub moments: [Weights; 2],
    /// The number of steps taken so far.
    pub updates: u64,
}

impl Optimizer {
    /// An optimiser for `weights` that has taken no step.
    pub fn new(rule: OptimizerKind, weights: &Weights, clip: f32, decay: f32) -> Self {
        Self { rule, clip, decay, moments: [weights.zeroed(), weights.zeroed()], updates: 0 }
    }

    /// Takes a step on `scale` times the gradients, and clears them. If they are not finite, it returns `false` and
    /// changes no weight.
    pub fn step(&mut self, weights: &mut Weights, gradients: &mut Gradients, scale: f32, rate: f32) -> bool {
        let chunks: Vec<_> = gradients.0.iter_mut().map(Gradient::take_chunks).collect();
        let parts = gradients.0.iter().zip(&chunks).map(|(gradient, own)| (&gradient.tensor, &own[..]));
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
        backend().update(&update, parts.zip(chunks.iter().map(Vec::as_slice)).collect());
        true
    }
}

impl Gradient {
    /// The ranges in which the gradient may be non-zero, in order. It then forgets them.
    fn take_chunks(&mut self) -> Vec<Range<usize>> {
        let mut rows = std::mem::take(&mut self.rows);
        let len = self.tensor.len();
        let width = self.tensor.width();
        if std::mem::take(&mut self.is_dense) {
            return chunks(len);
        }
        rows.sort_unstable();
        rows.dedup();
        rows.into_iter().map(|row| row as usize * width..(row as usize + 1) * width).collect()
    }
}
