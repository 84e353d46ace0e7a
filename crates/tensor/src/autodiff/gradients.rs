//! Where gradients accumulate.

use super::{Tensor, Var, Weights};

/// A gradient for each parameter. All are zero between one update and the next backward pass.
pub struct Gradients(pub(super) Vec<Gradient>);

pub(super) struct Gradient {
    pub tensor: Tensor,
    /// Whether any row may be non-zero. If not, only `rows` may, as in a table of which a batch read a few.
    pub is_dense: bool,
    pub rows: Vec<u32>,
}

impl Gradients {
    /// Zero gradients in the shapes of `weights`.
    pub fn new(weights: &Weights) -> Self {
        let zero = |var| Gradient { tensor: Tensor::zeros(weights[var].shape()), is_dense: false, rows: Vec::new() };
        Self(weights.vars().map(zero).collect())
    }

    /// The gradient that has accumulated for a parameter.
    pub fn of(&self, weight: Var) -> &Tensor {
        &self.0[weight.0].tensor
    }
}

/// The gradients of the parameters and of the tape's values, during a backward pass.
pub(super) struct BackwardGradients<'a> {
    pub weights: &'a mut Gradients,
    /// The gradient of each of the tape's values, or `None` for a constant.
    pub own: Vec<Option<Tensor>>,
}

impl BackwardGradients<'_> {
    /// The gradient of `var`, to add to, or `None` for a constant.
    pub fn grad_mut(&mut self, var: Var) -> Option<&mut Tensor> {
        let Some(index) = var.0.checked_sub(self.weights.0.len()) else {
            let gradient = &mut self.weights.0[var.0];
            gradient.is_dense = true;
            return Some(&mut gradient.tensor);
        };
        self.own[index].as_mut()
    }

    /// The gradient of `var`, to add to in just these rows.
    pub fn sparse_grad_mut(&mut self, var: Var, rows: impl Iterator<Item = u32>) -> Option<&mut Tensor> {
        if var.0 >= self.weights.0.len() {
            return self.grad_mut(var);
        }
        let gradient = &mut self.weights.0[var.0];
        gradient.rows.extend(rows);
        Some(&mut gradient.tensor)
    }
}
