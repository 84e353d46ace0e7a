//! A gate as a safetensors file: half-precision weights, and the names of its inputs.

use std::collections::HashMap;

use half::f16;
use lichen_core::Record;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::Gate;

const WEIGHTS: &str = "gate.v1";
/// The name of the tensor with the reranker's weights and then its offsets.
const RERANKER: &str = "critic.v1";

/// The name of the tensor whose bytes are any record, as JSON. The metadata's order would vary from run to run.
const RECORD: &str = "record";

impl Gate {
    /// The gate and its reranker as a safetensors file, rounded to half precision.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_bytes_with(None)
    }

    /// The same file, with any record of how the gate was made.
    pub fn to_bytes_with(&self, record: Option<&Record>) -> Vec<u8> {
        let halves =
            |floats: &[f32]| floats.iter().flat_map(|&float| f16::from_f32(float).to_le_bytes()).collect::<Vec<u8>>();
        let reranker = [self.reranker.weights.as_flattened(), &self.reranker.offsets].concat();
        let tensors = [(WEIGHTS, halves(&self.weights)), (RERANKER, halves(&reranker))];
        let views = tensors.iter().map(|(name, bytes)| {
            (name, TensorView::new(Dtype::F16, vec![bytes.len() / 2], bytes).expect("two bytes for each weight"))
        });
        let record = record.map(|record| serde_json::to_vec(record).expect("plain data"));
        let record =
            record.iter().map(|bytes| (&RECORD, TensorView::new(Dtype::U8, vec![bytes.len()], bytes).expect("bytes")));
        let metadata = HashMap::from([("inputs".to_owned(), self.inputs.join(" "))]);
        safetensors::serialize(views.chain(record), Some(metadata)).expect("a small header")
    }

    /// The record in a gate's file, if it has one.
    pub fn record_in(bytes: &[u8]) -> Option<Record> {
        serde_json::from_slice(SafeTensors::deserialize(bytes).ok()?.tensor(RECORD).ok()?.data()).ok()
    }

    /// Reads what [`Self::to_bytes`] wrote, or returns `None` if the bytes are not a gate's.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes).ok()?;
        let tensors = SafeTensors::deserialize(bytes).ok()?;
        let read = |name, len: usize| {
            let view = tensors.tensor(name).ok().filter(|view| view.dtype() == Dtype::F16)?;
            let floats: Vec<f32> =
                view.data().as_chunks().0.iter().map(|bytes| f16::from_le_bytes(*bytes).to_f32()).collect();
            (floats.len() == len && floats.iter().all(|float| float.is_finite())).then_some(floats)
        };
        let inputs: Vec<String> = header.metadata().as_ref()?.get("inputs")?.split(' ').map(str::to_owned).collect();
        let mut reranker = read(RERANKER, 2 * inputs.len() + 2)?.as_chunks().0.to_vec();
        let mut gate = Self::zeros(inputs);
        let weights = read(WEIGHTS, gate.weights.len())?;
        gate.weights.copy_from_slice(&weights);
        gate.reranker.offsets = reranker.pop()?;
        gate.reranker.weights = reranker;
        Some(gate)
    }
}
