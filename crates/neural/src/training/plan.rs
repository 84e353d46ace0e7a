//! How long and how fast to train.

use super::{Arithmetic, Rule};

/// What suits a kind of model, where the user does not say.
#[derive(Clone, Copy)]
pub struct Habits {
    /// AdamW's peak learning rate.
    pub rate: f32,
    pub decay: f32,
    /// Tokens in an update.
    pub batch: usize,
    pub epochs: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// With both of these, whichever ends first.
    pub epochs: Option<usize>,
    pub minutes: Option<f32>,
    pub rule: Rule,
    pub rate: Option<f32>,
    pub decay: Option<f32>,
    pub clip: f32,
    pub batch: Option<usize>,
    pub arithmetic: Arithmetic,
    pub seed: u64,
}

impl Plan {
    pub fn usual(seed: u64) -> Self {
        let (epochs, minutes, rate, decay, batch) = Default::default();
        Self { epochs, minutes, rule: Rule::AdamW, rate, decay, clip: 1.0, batch, arithmetic: Arithmetic::F32, seed }
    }

    pub(super) fn peak_rate(&self, habits: Habits) -> f32 {
        self.rate.unwrap_or(if self.rule == Rule::Sgd { 2.0 } else { habits.rate })
    }

    /// The habit is kept as a shrinkage for each update, whatever the rule's rate.
    pub(super) fn decay(&self, habits: Habits) -> f32 {
        self.decay.unwrap_or(if self.rule == Rule::Sgd { habits.decay * habits.rate / 2.0 } else { habits.decay })
    }
}

/// The share of the peak rate: it rises over the first updates, and then falls to zero at the end.
pub(super) fn pace(progress: f64, updates: u64) -> f32 {
    let warmth = (updates + 1) as f64 / 100.0;
    (warmth.max(20.0 * progress).min(1.0) * (1.0 - progress).max(0.0)) as f32
}
