//! Where derivatives add up.

use super::{Tensor, Var, Weights};

/// A derivative for each weight. All is zero between one update and the next backward pass.
pub struct Gradients(pub(super) Vec<Gradient>);

pub(super) struct Gradient {
    pub tensor: Tensor,
    /// Unless it is dense, only `rows` can be other than zero, as in a table of which a batch read a few.
    pub is_dense: bool,
    pub rows: Vec<u32>,
}

impl Gradients {
    pub fn new(weights: &Weights) -> Self {
        let zero = |var| Gradient { tensor: Tensor::zeros(weights[var].shape()), is_dense: false, rows: Vec::new() };
        Self(weights.vars().map(zero).collect())
    }

    pub fn of(&self, weight: Var) -> &Tensor {
        &self.0[weight.0].tensor
    }
}

/// The derivatives during a backward pass.
pub(super) struct Slopes<'a> {
    pub weights: &'a mut Gradients,
    /// Of the tape's own values, but for those that no weight leads to.
    pub own: Vec<Option<Tensor>>,
}

impl Slopes<'_> {
    /// A tensor to add to. `None` for a constant.
    pub fn sum(&mut self, var: Var) -> Option<&mut Tensor> {
        let Some(index) = var.0.checked_sub(self.weights.0.len()) else {
            let gradient = &mut self.weights.0[var.0];
            gradient.is_dense = true;
            return Some(&mut gradient.tensor);
        };
        self.own[index].as_mut()
    }

    /// A tensor to add to in just these rows.
    pub fn sum_in_rows(&mut self, var: Var, rows: impl Iterator<Item = u32>) -> Option<&mut Tensor> {
        if var.0 >= self.weights.0.len() {
            return self.sum(var);
        }
        let gradient = &mut self.weights.0[var.0];
        gradient.rows.extend(rows);
        Some(&mut gradient.tensor)
    }
}
