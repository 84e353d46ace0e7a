//! The transformer's blocks, shared by the encoder and the decoder.

use lichen_core::Piece;
use lichen_tensor::{Activation, Aligned, Epilogue, Heads, LayerNorm, Linear, Matrix, Scratch, dot};

use super::config::Config;
use super::positions::RelativeBias;
use crate::checkpoint::Tensor;

pub struct Stack {
    /// The embeddings in the checkpoint's memory map, so that only the rows in use take memory.
    pub embeddings: Tensor,
    pub layers: Vec<Layer>,
    pub heads: Heads,
    /// What is added to the embedding at each position: `[positions, width]`. Empty for T5.
    pub positions: Vec<f32>,
    pub first_norm: Option<LayerNorm>,
    pub last_norm: Option<LayerNorm>,
    pub bias: RelativeBias,
}

pub struct Layer {
    pub self_attention: Attention,
    pub cross: Option<Attention>,
    pub feed_forward: FeedForward,
}

pub struct Attention {
    pub norm: LayerNorm,
    /// The projection to queries, and for self-attention to keys and values after them.
    pub input: Linear,
    /// Cross-attention's projection from the encoder's output to keys and values.
    pub source: Option<Linear>,
    pub output: Linear,
}

pub struct FeedForward {
    pub norm: LayerNorm,
    pub up: Linear,
    pub gate: Option<Linear>,
    pub down: Linear,
}

pub struct Output {
    pub packed: Linear,
    pub weights: Tensor,
    pub biases: Vec<f32>,
    pub scale: f32,
}

impl Output {
    /// One logit from the weights as stored, whatever the precision of `packed`.
    pub fn exact_logit(&self, hidden: &[f32], piece: Piece) -> f32 {
        let mut converted = Vec::new();
        dot(hidden, self.weights.row(piece.index(), &mut converted)) * self.scale + self.biases[piece.index()]
    }
}

/// The rows of one pass through a stack, and the buffers that it reuses.
#[derive(Default)]
pub struct ForwardPass {
    /// The residual stream: `[rows, width]`.
    pub stream: Matrix,
    /// What a block projects the stream to: queries, keys and values, or the feed-forward's hidden layer.
    pub projected: Matrix,
    /// The heads' outputs: `[rows, heads * size]`.
    pub attended: Matrix,
    pub weights: Aligned,
    pub scratch: Scratch,
    normed: Matrix,
    gates: Matrix,
}

impl ForwardPass {
    /// Starts a row for each piece and position.
    pub fn embed(&mut self, config: &Config, stack: &Stack, rows: &[(Piece, usize)]) {
        let width = config.width;
        let scale = config.input_scale;
        self.stream.reshape_zeroed(rows.len(), width);
        self.attended.reshape_zeroed(rows.len(), stack.heads.width());
        for (row, &(piece, position)) in rows.iter().enumerate() {
            let values = &mut self.stream.row_mut(row)[..width];
            stack.embeddings.read_row(piece.index(), values);
            values.iter_mut().for_each(|value| *value *= scale);
            let encodings = stack.positions.get(position * width..).unwrap_or_default();
            values.iter_mut().zip(encodings).for_each(|(value, wave)| *value += wave);
        }
        if let Some(norm) = &stack.first_norm {
            self.normalize_stream(norm);
        }
    }

    /// Fills `projected` for the caller to attend with.
    pub fn begin_attention(&mut self, config: &Config, attention: &Attention) {
        let input = Self::block_input(config, &attention.norm, &self.stream, &mut self.normed);
        attention.input.apply(input, &mut self.projected, Epilogue::Store, &mut self.scratch);
    }

    /// Adds `attended` to the stream.
    pub fn end_attention(&mut self, config: &Config, attention: &Attention) {
        attention.output.apply(&self.attended, &mut self.stream, Epilogue::Add, &mut self.scratch);
        self.end_block(config, &attention.norm);
    }

    pub fn feed_forward(&mut self, config: &Config, block: &FeedForward) {
        let input = Self::block_input(config, &block.norm, &self.stream, &mut self.normed);
        if config.activation == Activation::Relu {
            block.up.apply(input, &mut self.projected, Epilogue::StoreRelu, &mut self.scratch);
        } else {
            block.up.apply(input, &mut self.projected, Epilogue::Store, &mut self.scratch);
            config.activation.apply(&mut self.projected);
        }
        if let Some(gate) = &block.gate {
            gate.apply(input, &mut self.gates, Epilogue::Store, &mut self.scratch);
            self.projected
                .tail_mut(0, 0)
                .iter_mut()
                .zip(self.gates.tail(0, 0))
                .for_each(|(value, gate)| *value *= gate);
        }
        block.down.apply(&self.projected, &mut self.stream, Epilogue::Add, &mut self.scratch);
        self.end_block(config, &block.norm);
    }

    pub fn finish(&mut self, stack: &Stack) {
        if let Some(norm) = &stack.last_norm {
            self.normalize_stream(norm);
        }
    }

    /// The stream as a block reads it.
    fn block_input<'a>(config: &Config, norm: &LayerNorm, stream: &'a Matrix, normed: &'a mut Matrix) -> &'a Matrix {
        if config.family.normalizes_after() {
            return stream;
        }
        norm.apply(stream, normed);
        normed
    }

    fn end_block(&mut self, config: &Config, norm: &LayerNorm) {
        if config.family.normalizes_after() {
            self.normalize_stream(norm);
        }
    }

    fn normalize_stream(&mut self, norm: &LayerNorm) {
        norm.apply(&self.stream, &mut self.normed);
        std::mem::swap(&mut self.stream, &mut self.normed);
    }
}
