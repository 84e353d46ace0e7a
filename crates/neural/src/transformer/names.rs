//! What each family calls its tensors.

use super::config::{Config, Family};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Encoder,
    Decoder,
}

pub const OUTPUT: &str = "lm_head.weight";
pub const OUTPUT_BIAS: &str = "final_logits_bias";

/// Like those below, these take `.weight` and `.bias`.
pub struct AttentionNames {
    /// Queries, keys, values and output.
    pub parts: [String; 4],
    pub norm: String,
}

pub struct LayerNames {
    pub own: AttentionNames,
    pub cross: Option<AttentionNames>,
    pub up: String,
    pub gate: Option<String>,
    pub down: String,
    pub norm: String,
}

impl Config {
    fn root(&self) -> &str {
        if self.family == Family::T5 { "" } else { "model." }
    }

    fn stack(&self, half: Half) -> String {
        [self.root(), if half == Half::Encoder { "encoder" } else { "decoder" }].concat()
    }

    /// Of a half's own table, or of the one that both share.
    pub fn embeddings_name(&self, half: Option<Half>) -> String {
        half.map_or(format!("{}shared.weight", self.root()), |half| self.stack(half) + ".embed_tokens.weight")
    }

    pub fn last_norm_name(&self, half: Half) -> Option<String> {
        match self.family {
            Family::T5 => Some(self.stack(half) + ".final_layer_norm"),
            Family::Marian => None,
            Family::M2m => Some(self.stack(half) + ".layer_norm"),
        }
    }

    pub fn relative_bias_name(&self, half: Half) -> Option<String> {
        let name = self.stack(half) + ".block.0.layer.0.SelfAttention.relative_attention_bias.weight";
        (self.family == Family::T5).then_some(name)
    }

    pub fn layer_names(&self, half: Half, layer: usize) -> LayerNames {
        let stack = self.stack(half);
        let is_decoder = half == Half::Decoder;
        if self.family != Family::T5 {
            let name = |part: &str| format!("{stack}.layers.{layer}.{part}");
            let attention = |kind: &str| AttentionNames {
                parts: ["q", "k", "v", "out"].map(|part| name(&format!("{kind}.{part}_proj"))),
                norm: name(&format!("{kind}_layer_norm")),
            };
            let own = attention("self_attn");
            let cross = is_decoder.then(|| attention("encoder_attn"));
            return LayerNames {
                own,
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
            own: attention(0, "SelfAttention"),
            cross: is_decoder.then(|| attention(1, "EncDecAttention")),
            up: dense(if self.gated { "wi_0" } else { "wi" }),
            gate: self.gated.then(|| dense("wi_1")),
            down: dense("wo"),
            norm: name(last, "layer_norm"),
        }
    }
}
