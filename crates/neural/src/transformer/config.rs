//! A model's `config.json`, in the terms of the one transformer that runs every family.

use std::path::Path;

use lichen_core::{Error, Piece, Result, read_file};
use lichen_tensor::Activation;
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackKind {
    Encoder,
    Decoder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    T5,
    Marian,
    /// M2M-100 and NLLB.
    M2m,
    /// BERT and XLM-RoBERTa, which have no decoder. It holds what their tensors' names begin with.
    Bert(&'static str),
    /// GPT-2, which has no encoder. It holds the same.
    Gpt2(&'static str),
}

impl Family {
    /// Whether the stream is normalised after each block, and not before it.
    pub fn normalizes_after(self) -> bool {
        matches!(self, Self::Marian | Self::Bert(_))
    }
}

#[derive(Clone, Copy)]
pub struct StackShape {
    pub layers: usize,
    pub heads: usize,
    pub head_size: usize,
    pub hidden: usize,
}

#[derive(Clone)]
pub struct Config {
    pub family: Family,
    pub width: usize,
    pub encoder: StackShape,
    pub decoder: StackShape,
    pub activation: Activation,
    /// Whether the feed-forward activation multiplies a second projection.
    pub gated: bool,
    pub epsilon: f32,
    pub input_scale: f32,
    pub output_scale: f32,
    pub positions: usize,
    /// The number of T5's buckets of relative position.
    pub buckets: usize,
    /// The distance at which those buckets stop growing.
    pub max_distance: usize,
    pub start: Piece,
    pub padding: usize,
    /// Whether a stored output layer is to be passed over for the embeddings. Some of OPUS-MT's hold a stale one.
    pub is_always_tied: bool,
    /// The row of BERT's table of positions that a text's first piece takes.
    pub first_position: usize,
}

#[derive(Deserialize)]
struct T5 {
    d_model: usize,
    d_kv: usize,
    d_ff: usize,
    num_layers: usize,
    num_decoder_layers: Option<usize>,
    num_heads: usize,
    feed_forward_proj: Option<String>,
    layer_norm_epsilon: Option<f32>,
    relative_attention_num_buckets: Option<usize>,
    relative_attention_max_distance: Option<usize>,
    tie_word_embeddings: Option<bool>,
    scale_decoder_outputs: Option<bool>,
    decoder_start_token_id: Option<u32>,
}

/// The `config.json` of Marian and M2M-100, which share BART's names.
#[derive(Deserialize)]
struct Bart {
    d_model: usize,
    encoder_layers: usize,
    decoder_layers: usize,
    encoder_attention_heads: usize,
    decoder_attention_heads: usize,
    encoder_ffn_dim: usize,
    decoder_ffn_dim: usize,
    activation_function: String,
    scale_embedding: Option<bool>,
    tie_word_embeddings: Option<bool>,
    max_position_embeddings: usize,
    decoder_start_token_id: u32,
    pad_token_id: usize,
}

#[derive(Deserialize)]
struct Bert {
    model_type: String,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    hidden_act: String,
    layer_norm_eps: Option<f32>,
    max_position_embeddings: usize,
    pad_token_id: Option<usize>,
    position_embedding_type: Option<String>,
}

#[derive(Deserialize)]
struct Gpt2 {
    n_embd: usize,
    n_layer: usize,
    n_head: usize,
    n_inner: Option<usize>,
    n_positions: usize,
    activation_function: String,
    layer_norm_epsilon: f32,
    eos_token_id: u32,
    scale_attn_weights: Option<bool>,
    #[serde(default)]
    scale_attn_by_inverse_layer_idx: bool,
}

/// Why a `config.json` describes no model that can be run.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("the model type {0:?} is not supported")]
    ModelType(String),
    #[error("the activation {0:?} is not supported")]
    Activation(String),
    #[error("a size in it is too small for a real model")]
    TooSmall,
}

impl Config {
    /// The most pieces in a source or an output, after what goes before each.
    pub fn longest(&self, source_prefix: &[Piece], target_prefix: &[Piece]) -> usize {
        self.positions.saturating_sub(source_prefix.len().max(target_prefix.len()) + 2)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        let text = std::fs::read_to_string(&path).map_err(|cause| Error::reading(&path, cause))?;
        Self::parse(&text).map_err(|cause| {
            Error::in_file(&path, format_args!("{cause}; use a T5, Marian (OPUS-MT), M2M-100 or NLLB model"))
        })
    }

    /// Reads the configuration of a model that is only an encoder, whose tensors' names begin with `root`.
    pub fn read_encoder(folder: &Path, root: &'static str) -> Result<Self> {
        let path = folder.join("config.json");
        Self::bert(&read_file(&path)?, root)
            .map_err(|cause| Error::in_file(&path, format_args!("{cause}; use a BERT or XLM-RoBERTa model")))
    }

    /// Reads the configuration of a model that is only a decoder, whose tensors' names begin with `root`.
    pub fn read_gpt2(folder: &Path, root: &'static str) -> Result<Self> {
        let path = folder.join("config.json");
        Self::gpt2(&read_file(&path)?, root)
            .map_err(|cause| Error::in_file(&path, format_args!("{cause}; use a GPT-2 model")))
    }

    fn gpt2(bytes: &[u8], root: &'static str) -> std::result::Result<Self, ConfigError> {
        let json: serde_json::Value = serde_json::from_slice(bytes)?;
        let kind = json["model_type"].as_str().unwrap_or_default();
        if kind != "gpt2" {
            return Err(ConfigError::ModelType(kind.into()));
        }
        let gpt2 = Gpt2::deserialize(&json)?;
        if gpt2.scale_attn_by_inverse_layer_idx || gpt2.scale_attn_weights == Some(false) {
            return Err(ConfigError::ModelType("gpt2 with another scale of attention".into()));
        }
        let decoder = StackShape {
            layers: gpt2.n_layer,
            heads: gpt2.n_head,
            head_size: gpt2.n_embd / gpt2.n_head.max(1),
            hidden: gpt2.n_inner.unwrap_or(gpt2.n_embd.saturating_mul(4)),
        };
        let (activation, epsilon) = (activation(&gpt2.activation_function)?, gpt2.layer_norm_epsilon);
        let usual = Self::of_one_stack(Family::Gpt2(root), gpt2.n_embd, decoder, activation, epsilon);
        Self { positions: gpt2.n_positions, start: Piece(gpt2.eos_token_id), ..usual }.checked()
    }

    fn of_one_stack(family: Family, width: usize, shape: StackShape, activation: Activation, epsilon: f32) -> Self {
        Self {
            family,
            width,
            encoder: shape,
            decoder: shape,
            activation,
            gated: false,
            epsilon,
            input_scale: 1.0,
            output_scale: 1.0,
            positions: 0,
            buckets: 32,
            max_distance: 128,
            start: Piece(0),
            padding: 0,
            is_always_tied: false,
            first_position: 0,
        }
    }

    fn bert(bytes: &[u8], root: &'static str) -> std::result::Result<Self, ConfigError> {
        let json: serde_json::Value = serde_json::from_slice(bytes)?;
        let kind = json["model_type"].as_str().unwrap_or_default();
        if !["bert", "xlm-roberta"].contains(&kind) {
            return Err(ConfigError::ModelType(kind.into()));
        }
        let bert = Bert::deserialize(&json)?;
        if let Some(other) = bert.position_embedding_type.filter(|positions| positions != "absolute") {
            return Err(ConfigError::ModelType(other));
        }
        let heads = bert.num_attention_heads;
        let encoder = StackShape {
            layers: bert.num_hidden_layers,
            heads,
            head_size: bert.hidden_size / heads.max(1),
            hidden: bert.intermediate_size,
        };
        // RoBERTa numbers its positions from just after the padding's id.
        let first_position =
            if bert.model_type == "bert" { 0 } else { bert.pad_token_id.unwrap_or(1).saturating_add(1) };
        let (activation, epsilon) = (activation(&bert.hidden_act)?, bert.layer_norm_eps.unwrap_or(1e-12));
        let usual = Self::of_one_stack(Family::Bert(root), bert.hidden_size, encoder, activation, epsilon);
        let positions = bert.max_position_embeddings.saturating_sub(first_position).min(512);
        Self { positions, first_position, ..usual }.checked()
    }

    pub fn shape(&self, stack_kind: StackKind) -> StackShape {
        if stack_kind == StackKind::Encoder { self.encoder } else { self.decoder }
    }

    /// The middle decoder layers, whose cross-attention is the nearest to a word alignment.
    pub fn aligning_layers(&self) -> std::ops::Range<usize> {
        self.decoder.layers / 3..(self.decoder.layers - 1).max(1)
    }

    pub fn parse(text: &str) -> std::result::Result<Self, ConfigError> {
        let json: serde_json::Value = serde_json::from_str(text)?;
        let config = match json["model_type"].as_str().unwrap_or_default() {
            "t5" => Self::t5(T5::deserialize(&json)?)?,
            "marian" => Self::bart(Family::Marian, Bart::deserialize(&json)?)?,
            "m2m_100" => Self::bart(Family::M2m, Bart::deserialize(&json)?)?,
            other => return Err(ConfigError::ModelType(other.into())),
        };
        config.checked()
    }

    fn checked(self) -> std::result::Result<Self, ConfigError> {
        let sizes =
            [self.encoder, self.decoder].map(|stack| [stack.layers, stack.heads, stack.head_size, stack.hidden]);
        if sizes.as_flattened().contains(&0) || self.width < 4 || self.positions < 32 || self.buckets < 4 {
            return Err(ConfigError::TooSmall);
        }
        Ok(self)
    }

    fn t5(t5: T5) -> std::result::Result<Self, ConfigError> {
        let projection = t5.feed_forward_proj.as_deref().unwrap_or("relu");
        let encoder = StackShape { layers: t5.num_layers, heads: t5.num_heads, head_size: t5.d_kv, hidden: t5.d_ff };
        let scaled = t5.scale_decoder_outputs.or(t5.tie_word_embeddings).unwrap_or(true);
        Ok(Self {
            family: Family::T5,
            width: t5.d_model,
            encoder,
            decoder: StackShape { layers: t5.num_decoder_layers.unwrap_or(t5.num_layers), ..encoder },
            activation: activation(if projection == "gated-gelu" {
                "gelu_new"
            } else {
                projection.trim_start_matches("gated-")
            })?,
            gated: projection.starts_with("gated-"),
            epsilon: t5.layer_norm_epsilon.unwrap_or(1e-6),
            input_scale: 1.0,
            output_scale: if scaled { (t5.d_model as f32).sqrt().recip() } else { 1.0 },
            positions: 512,
            buckets: t5.relative_attention_num_buckets.unwrap_or(32),
            max_distance: t5.relative_attention_max_distance.unwrap_or(128),
            start: Piece(t5.decoder_start_token_id.unwrap_or(0)),
            padding: 0,
            is_always_tied: false,
            first_position: 0,
        })
    }

    fn bart(family: Family, bart: Bart) -> std::result::Result<Self, ConfigError> {
        let stack =
            |layers, heads: usize, hidden| StackShape { layers, heads, head_size: bart.d_model / heads.max(1), hidden };
        let scaled = bart.scale_embedding.unwrap_or(family == Family::M2m);
        Ok(Self {
            family,
            width: bart.d_model,
            encoder: stack(bart.encoder_layers, bart.encoder_attention_heads, bart.encoder_ffn_dim),
            decoder: stack(bart.decoder_layers, bart.decoder_attention_heads, bart.decoder_ffn_dim),
            activation: activation(&bart.activation_function)?,
            gated: false,
            epsilon: 1e-5,
            input_scale: if scaled { (bart.d_model as f32).sqrt() } else { 1.0 },
            output_scale: 1.0,
            positions: bart.max_position_embeddings.min(512),
            buckets: 32,
            max_distance: 128,
            start: Piece(bart.decoder_start_token_id),
            padding: bart.pad_token_id,
            is_always_tied: family == Family::Marian && bart.tie_word_embeddings != Some(false),
            first_position: 0,
        })
    }
}

fn activation(name: &str) -> std::result::Result<Activation, ConfigError> {
    match name {
        "relu" => Ok(Activation::Relu),
        "swish" | "silu" => Ok(Activation::Swish),
        "gelu" => Ok(Activation::Gelu),
        "gelu_new" | "gelu_pytorch_tanh" => Ok(Activation::GeluTanh),
        _ => Err(ConfigError::Activation(name.into())),
    }
}
