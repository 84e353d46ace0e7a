//! A gate as a safetensors file: half-precision weights, and the names of its inputs.

use std::collections::HashMap;

use half::f16;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::Gate;

const WEIGHTS: &str = "gate.v1";

impl Gate {
    pub fn to_bytes(&self) -> Vec<u8> {
        let bytes: Vec<u8> = self.weights.iter().flat_map(|&weight| f16::from_f32(weight).to_le_bytes()).collect();
        let view = TensorView::new(Dtype::F16, vec![self.weights.len()], &bytes).expect("two bytes for each weight");
        let metadata = HashMap::from([("inputs".to_owned(), self.inputs.join(" "))]);
        safetensors::serialize([(WEIGHTS, view)], Some(metadata)).expect("a small header")
    }

    /// `None` if the bytes are not a gate's.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes).ok()?;
        let mut gate = Self::zeros(header.metadata().as_ref()?.get("inputs")?.split(' ').map(str::to_owned).collect());
        let view = SafeTensors::deserialize(bytes).ok()?.tensor(WEIGHTS).ok()?;
        let halves = view.data().as_chunks().0;
        gate.weights.iter_mut().zip(halves).for_each(|(weight, bytes)| *weight = f16::from_le_bytes(*bytes).to_f32());
        let whole = view.dtype() == Dtype::F16 && halves.len() == gate.weights.len();
        (whole && gate.weights.iter().all(|weight| weight.is_finite())).then_some(gate)
    }
}
