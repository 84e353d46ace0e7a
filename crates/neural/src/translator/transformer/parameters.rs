//! A transformer's weights for training: new or from a checkpoint, and back to one.

use std::collections::HashMap;
use std::path::Path;

use lichen_core::Result;
use lichen_tensor::Precision;
use lichen_tensor::autodiff::{Tensor, Var, Weights};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use super::Transformer;
use crate::checkpoint::Checkpoint;
use crate::layers::{Builder, LayerNorm};
use crate::tokenizer::{PieceReplacement, Side, Tokenizer};
use crate::transformer::config::{Config, Family, StackKind};
use crate::transformer::names::{AttentionNames, OUTPUT, OUTPUT_BIAS};
use crate::transformer::positions::sinusoids;
use crate::transformer::weights::Loader;
use crate::translator::{Output, Shape, sizes};

const HEAD_SIZE: usize = 64;

pub struct Stack {
    pub embeddings: Var,
    pub layers: Vec<Layer>,
    pub last_norm: Option<LayerNorm>,
    pub relative_bias: Option<Var>,
}

pub struct Layer {
    pub self_attention: Attention,
    pub cross: Option<Attention>,
    pub up: Linear,
    pub gate: Option<Linear>,
    pub down: Linear,
    pub norm: LayerNorm,
}

pub struct Attention {
    pub parts: [Linear; 4],
    pub norm: LayerNorm,
}

pub struct Linear(Var, Option<Var>);

impl Linear {
    pub fn apply(&self, tape: &mut lichen_tensor::autodiff::Tape, x: Var) -> Var {
        tape.affine(x, self.0, self.1)
    }
}

fn stack(builder: &mut Builder, config: &Config, stack_kind: StackKind, embeddings: Var) -> Stack {
    let shape = config.shape(stack_kind);
    let width = config.width;
    let has_bias = config.family != Family::T5;
    let linear = |builder: &mut Builder, name: &str, inputs, outputs| {
        let weight = builder.matrix(&format!("{name}.weight"), [outputs, inputs]);
        Linear(weight, has_bias.then(|| builder.table(&format!("{name}.bias"), [1, outputs], 0.0)))
    };
    let norm = |builder: &mut Builder, name: &str| builder.any_norm(name, width, has_bias, config.epsilon);
    let attention = |builder: &mut Builder, AttentionNames { parts, norm: name }| {
        let inner = shape.heads * shape.head_size;
        let part = |at: usize| {
            linear(builder, &parts[at], if at < 3 { width } else { inner }, if at < 3 { inner } else { width })
        };
        Attention { parts: std::array::from_fn(part), norm: norm(builder, &name) }
    };
    let layer = |number| {
        let names = config.layer_names(stack_kind, number);
        Layer {
            self_attention: attention(builder, names.self_attention),
            cross: names.cross.map(|names| attention(builder, names)),
            up: linear(builder, &names.up, width, shape.hidden),
            gate: names.gate.map(|name| linear(builder, &name, width, shape.hidden)),
            down: linear(builder, &names.down, shape.hidden, width),
            norm: norm(builder, &names.norm),
        }
    };
    Stack {
        layers: (0..shape.layers).map(layer).collect(),
        last_norm: config.last_norm_name(stack_kind).map(|name| norm(builder, &name)),
        relative_bias: config
            .relative_bias_name(stack_kind)
            .map(|name| builder.table(&name, [config.buckets, shape.heads], 0.0)),
        embeddings,
    }
}

/// A parameter's shape in a checkpoint, where biases and norms' gains are vectors.
fn stored_shape(name: &str, [rows, width]: [usize; 2]) -> Vec<usize> {
    if name.ends_with(".bias") || name.ends_with("norm.weight") { vec![width] } else { vec![rows, width] }
}

impl Transformer {
    /// An untrained transformer in M2M-100's layout, which normalises before each block and so trains steadily from the
    /// start.
    pub fn new(builder: &mut Builder, Shape { layers, width, .. }: Shape, tokenizer: &Tokenizer) -> Self {
        let heads = (width / HEAD_SIZE).max(1);
        let [read, written] = sizes(tokenizer);
        let text = serde_json::json!({
            "model_type": "m2m_100", "d_model": width, "activation_function": "relu", "max_position_embeddings": 512,
            "encoder_layers": layers, "encoder_attention_heads": heads, "encoder_ffn_dim": 2 * width,
            "decoder_layers": layers, "decoder_attention_heads": heads, "decoder_ffn_dim": 2 * width,
            "decoder_start_token_id": tokenizer.end(), "pad_token_id": 0,
        });
        let config = Config::parse(&text.to_string()).expect("a valid shape");
        let table = builder.table(&config.embeddings_name(None), [read, width], 0.7 / (width as f32).sqrt());
        let output =
            Output { table, pieces: written, bias: Some(builder.table(OUTPUT_BIAS, [1, written], 0.0)), scale: 1.0 };
        Self {
            own_config: Some(format!("{text:#}\n")),
            ..Self::around(builder, config, table, table, output, tokenizer)
        }
    }

    pub fn open(
        builder: &mut Builder,
        folder: &Path,
        tokenizer: &Tokenizer,
        replacements: &[PieceReplacement],
    ) -> Result<Self> {
        let config = Config::read(folder)?;
        let loader = Loader {
            folder,
            checkpoint: Checkpoint::open(folder)?,
            config: &config,
            precision: Precision::F32,
            cache: None,
        };
        let tables =
            [loader.embeddings(StackKind::Encoder)?, loader.embeddings(StackKind::Decoder)?, loader.output_table()?];
        let [encoder, decoder, head] = tables.map(|table| Tensor::new(&table.to_vec(), config.width));
        loader.check_size(tokenizer, encoder.height(), decoder.height().min(head.height()))?;
        let is_shared = *encoder == *decoder;
        let is_tied = *decoder == *head;
        let pieces = head.height();
        let mut add = |name: &str, mut table: Tensor, side: Side| {
            for PieceReplacement { piece, initialized_from, .. } in replacements.iter().filter(|_| side == Side::Target)
            {
                let row = table.row(initialized_from.index()).to_vec();
                table.row_mut(piece.index()).copy_from_slice(&row);
            }
            builder.weights.add(name, table)
        };
        let target = add(&config.embeddings_name((!is_shared).then_some(StackKind::Decoder)), decoder, Side::Target);
        let source = if is_shared {
            target
        } else {
            add(&config.embeddings_name(Some(StackKind::Encoder)), encoder, Side::Source)
        };
        let table = if is_tied { target } else { add(OUTPUT, head, Side::Target) };
        let read = builder.weights.vars().len();
        let bias = loader.checkpoint.tensor(OUTPUT_BIAS).map(|_| builder.table(OUTPUT_BIAS, [1, pieces], 0.0));
        let output = Output { table, pieces, bias, scale: config.output_scale };
        let trained = Self::around(builder, config.clone(), source, target, output, tokenizer);
        for var in builder.weights.vars().skip(read) {
            let name = builder.weights.name(var);
            let values = loader.tensor(name, &stored_shape(name, builder.weights[var].shape()))?.to_vec();
            builder.weights[var].copy_from_slice(&values);
        }
        if let Some(bias) = bias {
            builder.weights[bias].copy_from_slice(&loader.output_biases(pieces)?);
        }
        Ok(trained)
    }

    fn around(
        builder: &mut Builder,
        config: Config,
        source: Var,
        target: Var,
        output: Output,
        tokenizer: &Tokenizer,
    ) -> Self {
        Self {
            stacks: [
                stack(builder, &config, StackKind::Encoder, source),
                stack(builder, &config, StackKind::Decoder, target),
            ],
            prefixes: [tokenizer.source_prefix().into(), [&[config.start], tokenizer.target_prefix()].concat()],
            sinusoids: sinusoids(&config),
            end: tokenizer.end(),
            own_config: None,
            config,
            output,
        }
    }

    /// A `model.safetensors`, as `transformers` writes one.
    pub(super) fn checkpoint(&self, weights: &Weights) -> Vec<u8> {
        let Output { table, pieces, .. } = self.output;
        let width = self.config.width;
        let own = weights.vars().filter(|&var| !weights.name(var).starts_with("chooser."));
        let mut tensors: Vec<_> = own.map(|var| (weights.name(var), weights[var].shape(), &weights[var][..])).collect();
        tensors.extend(
            (pieces < weights[table].height()).then(|| (OUTPUT, [pieces, width], &weights[table][..pieces * width])),
        );
        let views = tensors.into_iter().map(|(name, shape, values)| {
            let view = TensorView::new(Dtype::F32, stored_shape(name, shape), bytemuck::cast_slice(values));
            (name, view.expect("bytes for the shape"))
        });
        safetensors::serialize(views, Some(HashMap::from([("format".into(), "pt".into())]))).expect("a small header")
    }
}
