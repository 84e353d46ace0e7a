//! A model's named parameters.

use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

use super::cpu::Packed;
use super::device::backend;
use super::optimizer::stretches;
use super::{Arithmetic, Tensor, Var};

#[derive(Clone, Default)]
pub struct Weights(Vec<Parameter>);

#[derive(Clone)]
struct Parameter {
    name: String,
    tensor: Tensor,
    /// Packing a matrix costs as much as multiplying thirty rows by it, so inference does it once.
    packed: OnceLock<Packed>,
}

impl Parameter {
    fn tensor_mut(&mut self) -> &mut Tensor {
        self.packed.take();
        &mut self.tensor
    }
}

impl Weights {
    pub fn add(&mut self, name: impl Into<String>, tensor: Tensor) -> Var {
        self.0.push(Parameter { name: name.into(), tensor, packed: OnceLock::new() });
        Var(self.0.len() - 1)
    }

    pub fn vars(&self) -> impl ExactSizeIterator<Item = Var> + use<> {
        (0..self.0.len()).map(Var)
    }

    pub fn name(&self, var: Var) -> &str {
        &self.0[var.0].name
    }

    pub fn zeroed(&self) -> Self {
        let mut zeros = Self::default();
        self.0.iter().for_each(|one| _ = zeros.add(&one.name, Tensor::zeros(one.tensor.shape())));
        zeros
    }

    /// Goes `share` of the way to `other`, for a running average.
    pub fn approach(&mut self, other: &Self, share: f32) {
        self.vars().for_each(|var| backend().approach(&mut self[var], &other[var], share));
    }

    pub fn are_finite(&self) -> bool {
        self.0.iter().all(|one| backend().squares(&[(&one.tensor, &stretches(one.tensor.len()))]).is_finite())
    }

    pub(super) fn tensors_mut(&mut self) -> impl Iterator<Item = &mut Tensor> {
        self.0.iter_mut().map(Parameter::tensor_mut)
    }

    /// `None` for what is not a weight.
    pub(super) fn get(&self, var: Var) -> Option<&Tensor> {
        self.0.get(var.0).map(|one| &one.tensor)
    }

    pub(super) fn packed_transpose(&self, var: Var) -> Option<&Packed> {
        let Parameter { tensor, packed, .. } = self.0.get(var.0)?;
        // Not `get_or_init`: packing is threaded, and a thread that waits may take up a job that needs this matrix.
        if packed.get().is_none() {
            let _ = packed.set(Packed::new(tensor.view().transposed(), Arithmetic::F32));
        }
        packed.get()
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
