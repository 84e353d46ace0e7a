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
    /// Of the tape's own values: the shape, unless no weight leads to it, and what has reached it so far.
    pub own: Vec<(Option<[usize; 2]>, Option<Tensor>)>,
}

impl Slopes<'_> {
    /// Whether to add to the tensor. If not, all of it is to be written, which saves clearing it. `None` for a constant.
    pub fn open(&mut self, var: Var) -> Option<(&mut Tensor, bool)> {
        let Some(index) = var.0.checked_sub(self.weights.0.len()) else {
            let gradient = &mut self.weights.0[var.0];
            gradient.is_dense = true;
            return Some((&mut gradient.tensor, true));
        };
        let (shape, slope) = &mut self.own[index];
        let (shape, adds) = ((*shape)?, slope.is_some());
        Some((slope.get_or_insert_with(|| Tensor::stale(shape)), adds))
    }

    /// A tensor to add to.
    pub fn sum(&mut self, var: Var) -> Option<&mut Tensor> {
        let (slope, adds) = self.open(var)?;
        if !adds {
            slope.fill(0.0);
        }
        Some(slope)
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
