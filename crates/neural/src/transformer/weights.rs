//! Finds each family's tensors in a checkpoint, and packs them for the kernels.

use std::path::Path;

use lichen_core::{Error, Result};
use lichen_tensor::{Heads, LANES, Linear, Norm, Precision};
use rayon::prelude::*;

use super::config::{Config, Family, StackShape};
use super::layers::{Attention, FeedForward, Layer, Output, Stack};
use super::positions::RelativeBias;
use crate::checkpoint::{Checkpoint, Tensor};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Encoder,
    Decoder,
}

pub struct Loader<'a> {
    pub folder: &'a Path,
    pub checkpoint: Checkpoint,
    pub config: &'a Config,
    pub precision: Precision,
}

/// A matrix as stored, with its bias if it has one, and a factor for both.
struct Dense {
    weights: Tensor,
    biases: Vec<f32>,
    scale: f32,
}

impl Loader<'_> {
    pub fn stack(&self, half: Half) -> Result<Stack> {
        let (name, shape) = match half {
            Half::Encoder => ("encoder", self.config.encoder),
            Half::Decoder => ("decoder", self.config.decoder),
        };
        let layers = (0..shape.layers).into_par_iter().map(|layer| self.layer(half, name, shape, layer));
        let (last_norm, bias) = match self.config.family {
            Family::T5 => {
                let table = format!("{name}.block.0.layer.0.SelfAttention.relative_attention_bias.weight");
                let table = self.tensor(&table, &[self.config.buckets.0, shape.heads])?.to_vec();
                let bias = if half == Half::Encoder { RelativeBias::both_ways } else { RelativeBias::backwards };
                (Some(self.norm(&format!("{name}.final_layer_norm"))?), bias(&table, self.config))
            }
            Family::Marian => (None, RelativeBias::default()),
            Family::M2m => (Some(self.norm(&format!("model.{name}.layer_norm"))?), RelativeBias::default()),
        };
        let embeddings = self.embeddings(name)?;
        Ok(Stack { embeddings, layers: layers.collect::<Result<_>>()?, heads: padded(shape), last_norm, bias })
    }

    pub fn output(&self) -> Result<Output> {
        let weights = match self.checkpoint.tensor("lm_head.weight") {
            Some(_) => self.table("lm_head.weight")?,
            None => self.embeddings("decoder")?,
        };
        let (size, scale) = (weights.shape()[0], self.config.output_scale);
        let biases = match self.checkpoint.tensor("final_logits_bias") {
            Some(_) => self.tensor("final_logits_bias", &[1, size])?.to_vec(),
            None => vec![0.0; size],
        };
        let dense = Dense { weights, biases, scale };
        let packed = Linear::new(size, self.config.width, self.precision, |output, row| {
            // The largest tensor by far: its pages go as it is read, or they would double the peak.
            if output % 4096 == 4095 {
                dense.weights.release_rows(output - 4095..output);
            }
            dense.read(output, row)
        });
        Ok(Output { packed, weights: dense.weights, biases: dense.biases, scale })
    }

    /// Tied copies of one table are saved under whichever of its names came first.
    fn embeddings(&self, half: &str) -> Result<Tensor> {
        let model = if self.config.family == Family::T5 { "" } else { "model." };
        let names = [&format!("{half}.embed_tokens"), "shared", "encoder.embed_tokens"];
        let names = names.map(|name| format!("{model}{name}.weight"));
        let saved = names
            .iter()
            .map(String::as_str)
            .chain(["lm_head.weight"])
            .find(|name| self.checkpoint.tensor(name).is_some());
        self.table(saved.unwrap_or(&names[1]))
    }

    fn table(&self, name: &str) -> Result<Tensor> {
        let rows = self.checkpoint.tensor(name).and_then(|table| table.shape().first().copied());
        self.tensor(name, &[rows.unwrap_or(0).max(1), self.config.width])
    }

    fn layer(&self, half: Half, stack: &str, shape: StackShape, layer: usize) -> Result<Layer> {
        let t5 = self.config.family == Family::T5;
        let base = if t5 { format!("{stack}.block.{layer}.layer") } else { format!("model.{stack}.layers.{layer}") };
        let attention = |t5_index: usize, t5_name: &str, name: &str, joint: bool| match t5 {
            true => {
                let part = |part| format!("{base}.{t5_index}.{t5_name}.{part}");
                self.attention(["q", "k", "v", "o"].map(part), &format!("{base}.{t5_index}.layer_norm"), shape, joint)
            }
            false => {
                let part = |part| format!("{base}.{name}.{part}_proj");
                self.attention(["q", "k", "v", "out"].map(part), &format!("{base}.{name}_layer_norm"), shape, joint)
            }
        };
        let decoder = half == Half::Decoder;
        let last = format!("{base}.{}", 1 + usize::from(decoder));
        let dense = |part| format!("{last}.DenseReluDense.{part}");
        let (up, gate, down, norm) = match (t5, self.config.gated) {
            (true, true) => (dense("wi_0"), Some(dense("wi_1")), dense("wo"), format!("{last}.layer_norm")),
            (true, false) => (dense("wi"), None, dense("wo"), format!("{last}.layer_norm")),
            (false, _) => (format!("{base}.fc1"), None, format!("{base}.fc2"), format!("{base}.final_layer_norm")),
        };
        let (width, hidden) = (self.config.width, shape.hidden);
        Ok(Layer {
            own: attention(0, "SelfAttention", "self_attn", true)?,
            cross: decoder.then(|| attention(1, "EncDecAttention", "encoder_attn", false)).transpose()?,
            feed_forward: FeedForward {
                norm: self.norm(&norm)?,
                up: self.linear(&up, hidden, width)?,
                gate: gate.map(|gate| self.linear(&gate, hidden, width)).transpose()?,
                down: self.linear(&down, width, hidden)?,
            },
        })
    }

    /// `joint` makes queries, keys and values in one product, as self-attention can.
    fn attention(&self, names: [String; 4], norm: &str, shape: StackShape, joint: bool) -> Result<Attention> {
        let (width, inner, heads) = (self.config.width, shape.heads * shape.head_size, padded(shape));
        let mut parts = names[..3].iter().map(|name| self.dense(name, inner, width)).collect::<Result<Vec<_>>>()?;
        if self.config.family != Family::T5 {
            parts[0].scale = (shape.head_size as f32).sqrt().recip();
        }
        let project = |parts: &[Dense]| {
            let linear = Linear::new(parts.len() * heads.width(), width, self.precision, |output, row| {
                let (part, head, within) =
                    (output / heads.width(), output % heads.width() / heads.size, output % heads.size);
                if within < shape.head_size { parts[part].read(head * shape.head_size + within, row) } else { 0.0 }
            });
            parts.iter().for_each(|part| part.weights.release());
            linear
        };
        let (output, mut unpadded) = (self.dense(&names[3], width, inner)?, vec![0.0; inner]);
        let packed = Linear::new(width, heads.width(), self.precision, |index, row| {
            let bias = output.read(index, &mut unpadded);
            for (head, values) in row.chunks_exact_mut(heads.size).zip(unpadded.chunks_exact(shape.head_size)) {
                head[..shape.head_size].copy_from_slice(values);
            }
            bias
        });
        output.weights.release();
        Ok(Attention {
            norm: self.norm(norm)?,
            input: project(if joint { &parts } else { &parts[..1] }),
            source: (!joint).then(|| project(&parts[1..])),
            output: packed,
        })
    }

    fn linear(&self, name: &str, outputs: usize, inputs: usize) -> Result<Linear> {
        let dense = self.dense(name, outputs, inputs)?;
        let linear = Linear::new(outputs, inputs, self.precision, |output, row| dense.read(output, row));
        dense.weights.release();
        Ok(linear)
    }

    fn dense(&self, name: &str, outputs: usize, inputs: usize) -> Result<Dense> {
        let weights = self.tensor(&format!("{name}.weight"), &[outputs, inputs])?;
        Ok(Dense { weights, biases: self.bias(name, outputs)?.unwrap_or_else(|| vec![0.0; outputs]), scale: 1.0 })
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        let gain = self.tensor(&format!("{name}.weight"), &[self.config.width])?.to_vec();
        Ok(Norm::new(gain, self.bias(name, self.config.width)?, self.config.epsilon))
    }

    fn bias(&self, name: &str, len: usize) -> Result<Option<Vec<f32>>> {
        let biased = self.config.family != Family::T5;
        biased.then(|| Ok(self.tensor(&format!("{name}.bias"), &[len])?.to_vec())).transpose()
    }

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let found = match self.checkpoint.tensor(name) {
            Some(tensor) if tensor.shape() == shape => return Ok(tensor),
            Some(tensor) => format!("has the shape {:?}, but config.json implies {shape:?}", tensor.shape()),
            None => "is missing".to_owned(),
        };
        Err(Error::in_file(self.folder, format_args!("the tensor {name} {found}; download the model again")))
    }
}

impl Dense {
    fn read(&self, output: usize, row: &mut [f32]) -> f32 {
        self.weights.read_row(output, row);
        if self.scale != 1.0 {
            row.iter_mut().for_each(|weight| *weight *= self.scale);
        }
        self.biases[output] * self.scale
    }
}

/// The attention kernels take heads of whole vectors, and zeros change nothing.
fn padded(shape: StackShape) -> Heads {
    Heads { count: shape.heads, size: shape.head_size.next_multiple_of(LANES) }
}
