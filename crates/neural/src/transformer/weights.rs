//! Finds each family's tensors in a checkpoint, and packs them for the kernels.

use std::path::Path;

use lichen_core::{Error, Result};
use lichen_tensor::{Heads, LANES, LayerNorm, Linear, Precision};
use rayon::prelude::*;

use super::config::{Config, Family, StackKind, StackShape};
use super::layers::{Attention, FeedForward, Layer, Output, Stack};
use super::names::{AttentionNames, OUTPUT, OUTPUT_BIAS};
use super::packed::PackedLayers;
use super::positions::{RelativeBias, sinusoids};
use crate::checkpoint::{Checkpoint, Tensor};
use crate::tokenizer::{Side, Tokenizer};

/// The bias of a piece that is never written. It is finite, so that it can be trained.
const MASKED_LOGIT: f32 = -100.0;

pub struct Loader<'a> {
    pub folder: &'a Path,
    pub checkpoint: Checkpoint,
    pub config: &'a Config,
    pub precision: Precision,
    pub cache: Option<PackedLayers>,
}

/// A matrix as stored, with its bias if it has one, and a factor for both.
struct Dense {
    weights: Tensor,
    biases: Vec<f32>,
    scale: f32,
    /// The row of the first output, where several layers are stored as one.
    first: usize,
}

impl Loader<'_> {
    pub fn stack(&self, stack_kind: StackKind) -> Result<Stack> {
        let shape = self.config.shape(stack_kind);
        let layers = (0..shape.layers).into_par_iter().map(|layer| self.layer(stack_kind, layer));
        let last_norm = self.config.last_norm_name(stack_kind).map(|name| self.norm(&name)).transpose()?;
        let table = self
            .config
            .relative_bias_name(stack_kind)
            .map(|name| self.tensor(&name, &[self.config.buckets, shape.heads]));
        let bias = if stack_kind == StackKind::Encoder { RelativeBias::both_ways } else { RelativeBias::backwards };
        let bias = table.transpose()?.map(|table| bias(&table.to_vec(), self.config)).unwrap_or_default();
        let embeddings = self.embeddings(stack_kind)?;
        let heads =
            Heads { is_bf16: stack_kind == StackKind::Decoder && self.precision == Precision::Int8, ..padded(shape) };
        let (positions, first_norm) = match self.config.family {
            Family::Bert(root) => {
                (self.learned_positions(root)?, Some(self.norm(&format!("{root}embeddings.LayerNorm"))?))
            }
            Family::Gpt2(root) => {
                (self.tensor(&format!("{root}wpe.weight"), &[self.config.positions, self.config.width])?.to_vec(), None)
            }
            _ => (sinusoids(self.config), None),
        };
        Ok(Stack { embeddings, layers: layers.collect::<Result<_>>()?, heads, positions, first_norm, last_norm, bias })
    }

    /// BERT's embeddings of the positions, each with that of the first token type, which is the only one in use.
    fn learned_positions(&self, root: &str) -> Result<Vec<f32>> {
        let Config { width, first_position, positions, .. } = *self.config;
        let types = self.table(&format!("{root}embeddings.token_type_embeddings.weight"))?.to_vec();
        let table = self.table(&format!("{root}embeddings.position_embeddings.weight"))?.to_vec();
        let too_few = || {
            Error::in_file(self.folder, "the weights have fewer positions than config.json; download the model again")
        };
        let rows = table.get(first_position * width..(first_position + positions) * width).ok_or_else(too_few)?;
        Ok(rows.iter().zip(types[..width].iter().cycle()).map(|(position, kind)| position + kind).collect())
    }

    /// Fails if the tokeniser has more pieces than the weights can `read`, or than can be `written`.
    pub fn check_size(&self, tokenizer: &Tokenizer, read: usize, written: usize) -> Result<()> {
        if tokenizer.size(Side::Source) > read
            || tokenizer.size(Side::Target).max(self.config.start.index() + 1) > written
        {
            return Err(Error::in_file(
                self.folder,
                "the tokeniser has more pieces than the weights; download the model again",
            ));
        }
        Ok(())
    }

    pub fn output_table(&self) -> Result<Tensor> {
        let tied = self.embeddings(StackKind::Decoder)?;
        match self.checkpoint.tensor(OUTPUT) {
            Some(own) if !self.config.is_always_tied || own.shape() != tied.shape() => self.table(OUTPUT),
            _ => Ok(tied),
        }
    }

    pub fn output_biases(&self, size: usize) -> Result<Vec<f32>> {
        let mut biases = match self.checkpoint.tensor(OUTPUT_BIAS) {
            Some(_) => self.tensor(OUTPUT_BIAS, &[1, size])?.to_vec(),
            None => vec![0.0; size],
        };
        // Marian has no padding, and its converter adds a last row of zeros, whose logit can be among the highest.
        let Config { family, padding, start, .. } = *self.config;
        if family == Family::Marian && padding + 1 == size && start.index() == padding {
            biases[padding] = MASKED_LOGIT;
        }
        Ok(biases)
    }

    pub fn output(&self) -> Result<Output> {
        let weights = self.output_table()?;
        let size = weights.shape()[0];
        let scale = self.config.output_scale;
        let biases = self.output_biases(size)?;
        let dense = Dense { weights, biases, scale, first: 0 };
        let packed = self.pack(OUTPUT, [size, self.config.width], |output, row| {
            // The largest tensor by far: its pages go as it is read, or they would double the peak.
            if output % 4096 == 4095 {
                dense.weights.release_rows(output - 4095..output);
            }
            dense.read(output, row)
        });
        Ok(Output { packed, weights: dense.weights, biases: dense.biases, scale })
    }

    /// A stack's embeddings. Tied copies of one table are saved under whichever of its names came first.
    pub fn embeddings(&self, stack_kind: StackKind) -> Result<Tensor> {
        let names = [Some(stack_kind), None, Some(StackKind::Encoder)]
            .map(|stack_kind| self.config.embeddings_name(stack_kind));
        let saved =
            names.iter().map(String::as_str).chain([OUTPUT]).find(|name| self.checkpoint.tensor(name).is_some());
        self.table(saved.unwrap_or(&names[1]))
    }

    fn table(&self, name: &str) -> Result<Tensor> {
        let rows = self.checkpoint.tensor(name).and_then(|table| table.shape().first().copied());
        self.tensor(name, &[rows.unwrap_or(0).max(1), self.config.width])
    }

    fn layer(&self, stack_kind: StackKind, layer: usize) -> Result<Layer> {
        let names = self.config.layer_names(stack_kind, layer);
        let shape = self.config.shape(stack_kind);
        let width = self.config.width;
        Ok(Layer {
            self_attention: self.attention(names.self_attention, shape, true)?,
            cross: names.cross.map(|names| self.attention(names, shape, false)).transpose()?,
            feed_forward: FeedForward {
                norm: self.norm(&names.norm)?,
                up: self.linear(&names.up, shape.hidden, width)?,
                gate: names.gate.map(|gate| self.linear(&gate, shape.hidden, width)).transpose()?,
                down: self.linear(&names.down, width, shape.hidden)?,
            },
        })
    }

    /// Packs an attention block. `joint` makes queries, keys and values in one product, as self-attention can.
    fn attention(
        &self,
        AttentionNames { parts: names, norm }: AttentionNames,
        shape: StackShape,
        joint: bool,
    ) -> Result<Attention> {
        let width = self.config.width;
        let inner = shape.heads * shape.head_size;
        let heads = padded(shape);
        let part = |(at, name): (usize, &String)| match self.config.family {
            Family::Gpt2(_) => Ok(Dense { first: at * inner, ..self.dense(name, 3 * inner, width)? }),
            _ => self.dense(name, inner, width),
        };
        let mut parts = names[..3].iter().enumerate().map(part).collect::<Result<Vec<_>>>()?;
        if self.config.family != Family::T5 {
            parts[0].scale = (shape.head_size as f32).sqrt().recip();
        }
        let project = |name: &str, parts: &[Dense]| {
            let linear = self.pack(name, [parts.len() * heads.width(), width], |output, row| {
                let part = output / heads.width();
                let head = output % heads.width() / heads.size;
                let within = output % heads.size;
                if within < shape.head_size { parts[part].read(head * shape.head_size + within, row) } else { 0.0 }
            });
            parts.iter().for_each(|part| part.weights.release());
            linear
        };
        let output = self.dense(&names[3], width, inner)?;
        let mut unpadded = vec![0.0; inner];
        let packed = self.pack(&names[3], [width, heads.width()], |index, row| {
            let bias = output.read(index, &mut unpadded);
            for (head, values) in row.chunks_exact_mut(heads.size).zip(unpadded.chunks_exact(shape.head_size)) {
                head[..shape.head_size].copy_from_slice(values);
            }
            bias
        });
        output.weights.release();
        Ok(Attention {
            norm: self.norm(&norm)?,
            input: project(&names[0], if joint { &parts } else { &parts[..1] }),
            source: (!joint).then(|| project(&names[1], &parts[1..])),
            output: packed,
        })
    }

    fn linear(&self, name: &str, outputs: usize, inputs: usize) -> Result<Linear> {
        let dense = self.dense(name, outputs, inputs)?;
        let linear = self.pack(name, [outputs, inputs], |output, row| dense.read(output, row));
        dense.weights.release();
        Ok(linear)
    }

    /// Packs a layer with [`Linear::new`], unless the cache has one of this name.
    fn pack(&self, name: &str, shape: [usize; 2], read: impl FnMut(usize, &mut [f32]) -> f32) -> Linear {
        let pack = || Linear::new(shape[0], shape[1], self.precision, read);
        match &self.cache {
            Some(cache) => cache.get(name, shape, pack),
            None => pack(),
        }
    }

    fn dense(&self, name: &str, outputs: usize, inputs: usize) -> Result<Dense> {
        let weights = match self.config.family {
            Family::Gpt2(_) => self.tensor(&format!("{name}.weight"), &[inputs, outputs])?.transposed(),
            _ => self.tensor(&format!("{name}.weight"), &[outputs, inputs])?,
        };
        let biases = self.bias(name, outputs)?.unwrap_or_else(|| vec![0.0; outputs]);
        Ok(Dense { weights, biases, scale: 1.0, first: 0 })
    }

    fn norm(&self, name: &str) -> Result<LayerNorm> {
        // Google's own BERT checkpoints keep TensorFlow's names.
        if self.checkpoint.tensor(&format!("{name}.gamma")).is_some() {
            let [gain, bias] =
                ["gamma", "beta"].map(|part| self.tensor(&format!("{name}.{part}"), &[self.config.width]));
            return Ok(LayerNorm::new(gain?.to_vec(), Some(bias?.to_vec()), self.config.epsilon));
        }
        let gain = self.tensor(&format!("{name}.weight"), &[self.config.width])?.to_vec();
        Ok(LayerNorm::new(gain, self.bias(name, self.config.width)?, self.config.epsilon))
    }

    fn bias(&self, name: &str, len: usize) -> Result<Option<Vec<f32>>> {
        let biased = self.config.family != Family::T5;
        biased.then(|| Ok(self.tensor(&format!("{name}.bias"), &[len])?.to_vec())).transpose()
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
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
        let output = self.first + output;
        self.weights.read_row(output, row);
        if self.scale != 1.0 {
            row.iter_mut().for_each(|weight| *weight *= self.scale);
        }
        self.biases[output] * self.scale
    }
}

/// The heads, padded with zeros to the whole vectors that the attention kernels take.
fn padded(shape: StackShape) -> Heads {
    Heads { count: shape.heads, size: shape.head_size.next_multiple_of(LANES), is_bf16: false }
}
