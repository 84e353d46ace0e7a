//! A model's named parameters.

use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

use super::Tensor;
use super::backend::{Packed, chunks};
use super::device::backend;

/// A handle on a parameter, or on a value of a tape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub(super) usize);

/// A model's parameters, each a named tensor. Indexing it by a [`Var`] gives the tensor.
#[derive(Clone, Default)]
pub struct Weights(Vec<Parameter>);

#[derive(Clone)]
struct Parameter {
    name: String,
    tensor: Tensor,
    /// The transpose, packed once for inference, since packing costs as much as multiplying thirty rows by it.
    packed: OnceLock<Packed>,
}

impl Parameter {
    fn tensor_mut(&mut self) -> &mut Tensor {
        self.packed.take();
        &mut self.tensor
    }
}

impl Weights {
    /// Registers a parameter under the name that it has in the model's file.
    pub fn add(&mut self, name: impl Into<String>, tensor: Tensor) -> Var {
        self.0.push(Parameter { name: name.into(), tensor, packed: OnceLock::new() });
        Var(self.0.len() - 1)
    }

    /// Every parameter, in the order that they were added.
    pub fn vars(&self) -> impl ExactSizeIterator<Item = Var> + use<> {
        (0..self.0.len()).map(Var)
    }

    /// The name that a parameter was added under.
    pub fn name(&self, var: Var) -> &str {
        &self.0[var.0].name
    }

    /// Parameters of the same names and shapes, all zero.
    pub fn zeroed(&self) -> Self {
        let mut zeros = Self::default();
        self.0.iter().for_each(|one| _ = zeros.add(&one.name, Tensor::zeros(one.tensor.shape())));
        zeros
    }

    /// Moves every weight by `share` of the way to `other`'s, for a running average.
    pub fn lerp(&mut self, other: &Self, share: f32) {
        self.vars().for_each(|var| backend().lerp(&mut self[var], &other[var], share));
    }

    /// Whether no weight is NaN, or so large that a sum of squares overflows.
    pub fn are_finite(&self) -> bool {
        self.0.iter().all(|one| backend().squares(&[(&one.tensor, &chunks(one.tensor.len()))]).is_finite())
    }

    pub(super) fn tensors_mut(&mut self) -> impl Iterator<Item = &mut Tensor> {
        self.0.iter_mut().map(Parameter::tensor_mut)
    }

    /// A parameter's tensor, or `None` if `var` is a value of a tape.
    pub(super) fn get(&self, var: Var) -> Option<&Tensor> {
        self.0.get(var.0).map(|one| &one.tensor)
    }

    /// Where the packed transpose of a parameter is cached, or `None` if `var` is not a parameter.
    pub(super) fn packed(&self, var: Var) -> Option<&OnceLock<Packed>> {
        self.0.get(var.0).map(|one| &one.packed)
    }
}

impl Index<Var> for Weights {
    type Output = Tensor;

    fn index(&self, var: Var) -> &Tensor {
        &self.0[var.0].tensor
    }
}

impl IndexMut<Var> for Weights {
    fn index_mut(&mut self, var: Var) -> &mut Tensor {
        self.0[var.0].tensor_mut()
    }
}
