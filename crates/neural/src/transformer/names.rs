//! What each family calls its tensors.

use super::config::{Config, Family, StackKind};

pub const OUTPUT: &str = "lm_head.weight";
pub const OUTPUT_BIAS: &str = "final_logits_bias";
pub const WORD_EMBEDDINGS: &str = "embeddings.word_embeddings.weight";

/// The names of an attention block's layers. Each takes `.weight` and `.bias`, as those of [`LayerNames`] do.
pub struct AttentionNames {
    /// The projections of queries, keys, values and output.
    pub parts: [String; 4],
    pub norm: String,
}

pub struct LayerNames {
    pub self_attention: AttentionNames,
    pub cross: Option<AttentionNames>,
    pub up: String,
    pub gate: Option<String>,
    pub down: String,
    pub norm: String,
}

impl Config {
    fn root(&self) -> &str {
        match self.family {
            Family::T5 => "",
            Family::Marian | Family::M2m => "model.",
            Family::Bert(root) | Family::Gpt2(root) => root,
        }
    }

    fn stack(&self, stack_kind: StackKind) -> String {
        [self.root(), if stack_kind == StackKind::Encoder { "encoder" } else { "decoder" }].concat()
    }

    /// The name of one stack's own embeddings, or with `None` of those that both share.
    pub fn embeddings_name(&self, stack_kind: Option<StackKind>) -> String {
        match (self.family, stack_kind) {
            (Family::Bert(root), _) => format!("{root}{WORD_EMBEDDINGS}"),
            (Family::Gpt2(root), _) => format!("{root}wte.weight"),
            (_, Some(stack_kind)) => self.stack(stack_kind) + ".embed_tokens.weight",
            (_, None) => format!("{}shared.weight", self.root()),
        }
    }

    pub fn last_norm_name(&self, stack_kind: StackKind) -> Option<String> {
        match self.family {
            Family::T5 => Some(self.stack(stack_kind) + ".final_layer_norm"),
            Family::Marian | Family::Bert(_) => None,
            Family::Gpt2(root) => Some(format!("{root}ln_f")),
            Family::M2m => Some(self.stack(stack_kind) + ".layer_norm"),
        }
    }

    pub fn relative_bias_name(&self, stack_kind: StackKind) -> Option<String> {
        let name = self.stack(stack_kind) + ".block.0.layer.0.SelfAttention.relative_attention_bias.weight";
        (self.family == Family::T5).then_some(name)
    }

    pub fn layer_names(&self, stack_kind: StackKind, layer: usize) -> LayerNames {
        let stack = self.stack(stack_kind);
        let is_decoder = stack_kind == StackKind::Decoder;
        if let Family::Gpt2(root) = self.family {
            let name = |part: &str| format!("{root}h.{layer}.{part}");
            let parts = ["attn.c_attn", "attn.c_attn", "attn.c_attn", "attn.c_proj"].map(name);
            return LayerNames {
                self_attention: AttentionNames { parts, norm: name("ln_1") },
                cross: None,
                up: name("mlp.c_fc"),
                gate: None,
                down: name("mlp.c_proj"),
                norm: name("ln_2"),
            };
        }
        if let Family::Bert(_) = self.family {
            let name = |part: &str| format!("{stack}.layer.{layer}.{part}");
            let parts =
                ["self.query", "self.key", "self.value", "output.dense"].map(|part| name(&format!("attention.{part}")));
            return LayerNames {
                self_attention: AttentionNames { parts, norm: name("attention.output.LayerNorm") },
                cross: None,
                up: name("intermediate.dense"),
                gate: None,
                down: name("output.dense"),
                norm: name("output.LayerNorm"),
            };
        }
        if self.family != Family::T5 {
            let name = |part: &str| format!("{stack}.layers.{layer}.{part}");
            let attention = |kind: &str| AttentionNames {
                parts: ["q", "k", "v", "out"].map(|part| name(&format!("{kind}.{part}_proj"))),
                norm: name(&format!("{kind}_layer_norm")),
            };
            let self_attention = attention("self_attn");
            let cross = is_decoder.then(|| attention("encoder_attn"));
            return LayerNames {
                self_attention,
                cross,
                up: name("fc1"),
                gate: None,
                down: name("fc2"),
                norm: name("final_layer_norm"),
            };
        }
        let name = |block: usize, part: &str| format!("{stack}.block.{layer}.layer.{block}.{part}");
        let attention = |block, kind: &str| AttentionNames {
            parts: ["q", "k", "v", "o"].map(|part| name(block, &format!("{kind}.{part}"))),
            norm: name(block, "layer_norm"),
        };
        let last = 1 + usize::from(is_decoder);
        let dense = |part: &str| name(last, &format!("DenseReluDense.{part}"));
        LayerNames {
            self_attention: attention(0, "SelfAttention"),
            cross: is_decoder.then(|| attention(1, "EncDecAttention")),
            up: dense(if self.gated { "wi_0" } else { "wi" }),
            gate: self.gated.then(|| dense("wi_1")),
            down: dense("wo"),
            norm: name(last, "layer_norm"),
        }
    }
}
