//! The record of a forward pass.

use std::borrow::Cow;
use std::ops::Index;

use super::backend::Backend;
use super::cpu::Packed;
use super::gradients::Slopes;
use super::{Arithmetic, Gradients, Tensor, Weights};

/// A weight, or a value on a tape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub(super) usize);

/// Given the derivative by an operation's result, adds those by its inputs.
type Backward = Box<dyn FnOnce(&Tape, &Tensor, &mut Slopes)>;

pub struct Tape<'a> {
    weights: &'a Weights,
    values: Vec<Tensor>,
    /// For each value. A constant has none, and nor has anything outside training.
    steps: Vec<Option<Backward>>,
    pub(super) arithmetic: Arithmetic,
    pub(super) backend: &'static dyn Backend,
    /// Only in training.
    random: Option<fastrand::Rng>,
}

impl<'a> Tape<'a> {
    /// For inference: in f32, with no dropout, and with nothing recorded.
    pub fn off(weights: &'a Weights) -> Self {
        let values = Vec::new();
        let steps = Vec::new();
        let backend = super::device::backend();
        Self { weights, values, steps, arithmetic: Arithmetic::F32, backend, random: None }
    }

    pub fn off_in(weights: &'a Weights, arithmetic: Arithmetic) -> Self {
        Self { arithmetic, ..Self::off(weights) }
    }

    pub fn training(weights: &'a Weights, arithmetic: Arithmetic, seed: u64) -> Self {
        Self { random: Some(fastrand::Rng::with_seed(seed)), ..Self::off_in(weights, arithmetic) }
    }

    /// `None` outside training.
    pub fn random(&mut self) -> Option<&mut fastrand::Rng> {
        self.random.as_mut()
    }

    pub fn constant(&mut self, tensor: Tensor) -> Var {
        self.values.push(tensor);
        self.steps.push(None);
        Var(self.weights.vars().len() + self.values.len() - 1)
    }

    /// Adds the derivatives of the sum of `loss`.
    pub fn backward(mut self, loss: Var, gradients: &mut Gradients) {
        let steps = std::mem::take(&mut self.steps);
        let own =
            self.values.iter().zip(&steps).map(|(value, step)| step.as_ref().map(|_| Tensor::zeros(value.shape())));
        let mut slopes = Slopes { weights: gradients, own: own.collect() };
        slopes.sum(loss).into_iter().for_each(|slope| slope.fill(1.0));
        for (index, step) in steps.into_iter().enumerate().rev() {
            if let Some((step, slope)) = step.zip(slopes.own[index].take().filter(|slope| !slope.is_blank())) {
                step(&self, &slope, &mut slopes);
            }
            self.values.pop();
        }
    }

    /// While `backward` runs, the result is the tape's last value.
    pub(super) fn record(
        &mut self,
        result: Tensor,
        backward: impl FnOnce(&Tape, &Tensor, &mut Slopes) + 'static,
    ) -> Var {
        let var = self.constant(result);
        if self.random.is_some() {
            self.steps[self.values.len() - 1] = Some(Box::new(backward));
        }
        var
    }

    pub(super) fn last(&self) -> &Tensor {
        &self.values[self.values.len() - 1]
    }

    pub(super) fn packed_transpose(&self, matrix: Var) -> Cow<'a, Packed> {
        match self.random.is_none().then(|| self.weights.packed_transpose(matrix)).flatten() {
            Some(packed) => Cow::Borrowed(packed),
            None => Cow::Owned(Packed::new(self[matrix].view().transposed(), self.arithmetic)),
        }
    }
}

impl Index<Var> for Tape<'_> {
    type Output = Tensor;

    fn index(&self, var: Var) -> &Tensor {
        self.weights.get(var).unwrap_or_else(|| &self.values[var.0 - self.weights.vars().len()])
    }
}
