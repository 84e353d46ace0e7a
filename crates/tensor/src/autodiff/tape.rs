//! The record of a forward pass.

use std::ops::Index;

use super::backend::{Backend, WeightMatrix};
use super::gradients::BackwardGradients;
use super::{Arithmetic, Gradients, Tensor, Var, Weights};

/// Given the gradient of an operation's result, adds to the gradients of its inputs.
type Backward = Box<dyn FnOnce(&Tape, &Tensor, &mut BackwardGradients)>;

/// Computes operations at once, and in training records them for a backward pass. Indexing it by a [`Var`] gives the
/// value.
pub struct Tape<'a> {
    weights: &'a Weights,
    values: Vec<Tensor>,
    /// Each value's backward step. A constant has none, and nor has anything outside training.
    steps: Vec<Option<Backward>>,
    pub(super) arithmetic: Arithmetic,
    pub(super) backend: &'static dyn Backend,
    /// The source of dropout masks and samples, which only training has.
    random: Option<fastrand::Rng>,
}

impl<'a> Tape<'a> {
    /// A tape that computes in f32, with no dropout, and records nothing.
    pub fn inference(weights: &'a Weights) -> Self {
        let backend = super::device::backend();
        Self { weights, values: Vec::new(), steps: Vec::new(), arithmetic: Arithmetic::F32, backend, random: None }
    }

    /// A tape for inference whose matrix products may round to `arithmetic`. The CPU keeps the parameters in f32.
    pub fn inference_in(weights: &'a Weights, arithmetic: Arithmetic) -> Self {
        Self { arithmetic, ..Self::inference(weights) }
    }

    /// A tape that records each operation, and draws its dropout masks from `seed`.
    pub fn training(weights: &'a Weights, arithmetic: Arithmetic, seed: u64) -> Self {
        Self { random: Some(fastrand::Rng::with_seed(seed)), ..Self::inference_in(weights, arithmetic) }
    }

    /// The random number generator of a training tape, or `None` in inference.
    pub fn random(&mut self) -> Option<&mut fastrand::Rng> {
        self.random.as_mut()
    }

    /// Puts a tensor on the tape that gets no gradient.
    pub fn constant(&mut self, tensor: Tensor) -> Var {
        self.values.push(tensor);
        self.steps.push(None);
        Var(self.weights.vars().len() + self.values.len() - 1)
    }

    /// Adds the gradient of the sum of `loss` to `gradients`.
    pub fn backward(mut self, loss: Var, gradients: &mut Gradients) {
        let steps = std::mem::take(&mut self.steps);
        let own =
            self.values.iter().zip(&steps).map(|(value, step)| step.as_ref().map(|_| Tensor::zeros(value.shape())));
        let mut grads = BackwardGradients { weights: gradients, own: own.collect() };
        grads.grad_mut(loss).into_iter().for_each(|grad| grad.fill(1.0));
        for (index, step) in steps.into_iter().enumerate().rev() {
            if let Some((step, grad)) = step.zip(grads.own[index].take().filter(|grad| !grad.is_blank())) {
                step(&self, &grad, &mut grads);
            }
            self.values.pop();
        }
    }

    /// Puts an operation's result on the tape. While `backward` runs, the result is the tape's last value.
    pub(super) fn record(
        &mut self,
        result: Tensor,
        backward: impl FnOnce(&Tape, &Tensor, &mut BackwardGradients) + 'static,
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

    /// `var` as the weights of a product. In training they change at every update, so their packing is not cached.
    pub(super) fn weight_matrix(&self, var: Var) -> WeightMatrix<'_> {
        let packed = self.weights.packed(var).filter(|_| self.random.is_none());
        WeightMatrix { tensor: &self[var], packed, arithmetic: self.arithmetic }
    }
}

impl Index<Var> for Tape<'_> {
    type Output = Tensor;

    fn index(&self, var: Var) -> &Tensor {
        self.weights.get(var).unwrap_or_else(|| &self.values[var.0 - self.weights.vars().len()])
    }
}
