//! Turns gradients into changes of the weights.

use rayon::prelude::*;

use super::cpu::{self, Update};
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
        let squares = gradients.0.iter().zip(&stretches).flat_map(|(gradient, own)| {
            let (values, each) = (&gradient.tensor, own.par_iter().with_min_len(stretches_in_a_job(own)));
            each.map(|stretch| f64::from(cpu::squares(&values[stretch.clone()]))).collect::<Vec<_>>()
        });
        let length = scale * squares.sum::<f64>().sqrt() as f32;
        if !length.is_finite() {
            return false;
        }
        self.updates += 1;
        let update = Update::new(self.rule, self.updates, scale * (self.clip / length).min(1.0), rate, self.decay);
        let [means, squares] = &mut self.moments;
        for ((var, gradient), own) in weights.vars().zip(&mut gradients.0).zip(stretches) {
            let mut rests =
                [&mut weights[var], &mut gradient.tensor, &mut means[var], &mut squares[var]].map(|all| &mut **all);
            let mut done = 0;
            let cut = |stretch: &std::ops::Range<usize>| {
                let skipped = stretch.start - std::mem::replace(&mut done, stretch.end);
                rests
                    .each_mut()
                    .map(|rest| &mut rest.split_off_mut(..skipped + stretch.len()).expect("a row")[skipped..])
            };
            let parts: Vec<[&mut [f32]; 4]> = own.iter().map(cut).collect();
            parts.into_par_iter().with_min_len(stretches_in_a_job(&own)).for_each(|part| cpu::update(&update, part));
        }
        true
    }
}

fn stretches_in_a_job(stretches: &[std::ops::Range<usize>]) -> usize {
    cpu::rows_in_a_job(stretches.first().map_or(1, |stretch| 4 * stretch.len()))
}

impl Gradient {
    /// Where it may be other than zero, in order.
    fn take_stretches(&mut self) -> Vec<std::ops::Range<usize>> {
        let (mut rows, len, width) = (std::mem::take(&mut self.rows), self.tensor.len(), self.tensor.width());
        if std::mem::take(&mut self.is_dense) {
            return (0..len).step_by(STRETCH).map(|start| start..len.min(start + STRETCH)).collect();
        }
        rows.sort_unstable();
        rows.dedup();
        rows.into_iter().map(|row| row as usize * width..(row as usize + 1) * width).collect()
    }
}
