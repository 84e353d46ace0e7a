//! One update of an optimiser, as the backends apply it.

/// The rule by which gradients change the weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptimizerKind {
    /// Stochastic gradient descent, without momentum.
    Sgd,
    /// Adam with decoupled weight decay.
    AdamW,
}

/// AdamW's decay rates for its first and second moment.
pub const BETAS: [f32; 2] = [0.9, 0.99];

/// The scalars of one optimiser step.
#[derive(Clone, Copy)]
pub struct Update {
    pub rule: OptimizerKind,
    /// The factor on the gradient, clipping included.
    pub scale: f32,
    /// The learning rate, with Adam's bias correction.
    pub rate: f32,
    /// What weight decay multiplies each weight by.
    pub decay_factor: f32,
}

impl Update {
    pub fn new(rule: OptimizerKind, count: u64, scale: f32, rate: f32, decay: f32) -> Self {
        let [first, second] = BETAS.map(|beta| 1.0 - beta.powf(count as f32));
        let bias_correction = if rule == OptimizerKind::AdamW { second.sqrt() / first } else { 1.0 };
        Self { rule, scale, rate: rate * bias_correction, decay_factor: 1.0 - rate * decay }
    }
}
