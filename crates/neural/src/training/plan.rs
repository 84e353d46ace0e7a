//! How long and how fast to train.

use super::{Arithmetic, OptimizerKind};

/// The defaults that suit a kind of model, where the user does not say.
#[derive(Clone, Copy)]
pub struct Hyperparameters {
    /// AdamW's peak learning rate.
    pub rate: f32,
    /// AdamW's weight decay.
    pub decay: f32,
    /// The tokens in an update.
    pub batch: usize,
    /// The number of passes over the training set.
    pub epochs: usize,
}

/// The settings of one training. A rate, decay or batch of `None` follows the task's [`Hyperparameters`].
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// The most passes over the training set. With neither this nor `minutes`, the task decides.
    pub epochs: Option<usize>,
    /// The time limit. If `epochs` is set too, whichever comes first ends the training.
    pub minutes: Option<f32>,
    /// The optimiser.
    pub rule: OptimizerKind,
    /// The peak learning rate.
    pub rate: Option<f32>,
    /// The weight decay.
    pub decay: Option<f32>,
    /// The L2 norm that gradients are clipped to.
    pub clip: f32,
    /// The tokens in an update.
    pub batch: Option<usize>,
    /// The precision of the matrix products.
    pub arithmetic: Arithmetic,
    /// The seed for dropout and for the order of the examples.
    pub seed: u64,
}

impl Plan {
    /// A plan for AdamW in f32 that leaves all else to the task.
    pub fn with_seed(seed: u64) -> Self {
        Self {
            epochs: None,
            minutes: None,
            rule: OptimizerKind::AdamW,
            rate: None,
            decay: None,
            clip: 1.0,
            batch: None,
            arithmetic: Arithmetic::F32,
            seed,
        }
    }

    pub(super) fn peak_rate(&self, defaults: Hyperparameters) -> f32 {
        self.rate.unwrap_or(if self.rule == OptimizerKind::Sgd { 2.0 } else { defaults.rate })
    }

    /// The weight decay. SGD's default shrinks the weights as much in an update as AdamW's does.
    pub(super) fn decay(&self, defaults: Hyperparameters) -> f32 {
        self.decay.unwrap_or(if self.rule == OptimizerKind::Sgd {
            defaults.decay * defaults.rate / 2.0
        } else {
            defaults.decay
        })
    }
}

/// The share of the peak learning rate: a linear warm-up, times a linear decay to zero at the end.
pub(super) fn lr_schedule(progress: f64, updates: u64) -> f32 {
    let warmup = (updates + 1) as f64 / 100.0;
    (warmup.max(20.0 * progress).min(1.0) * (1.0 - progress).max(0.0)) as f32
}
