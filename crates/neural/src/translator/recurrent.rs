//! An attentional RNN: bidirectional LSTMs read the source, and GRUs write the target, each followed by attention.
//!
//! No layer waits on a later one's output, so training runs each over a whole batch at once. A later layer's GRU still
//! remembers what an earlier one attended to.

use lichen_core::Piece;
use lichen_tensor::autodiff::{AttentionMask, Cell, Segments, Tape, Tensor, Var, Weights};
use serde::{Deserialize, Serialize};

use super::{DecoderOutput, Dropout, EncoderDecoder, Example, Output, RECURRENT_FILE, Shape, Step, embed};
use crate::layers::{Bidirectional, Builder, Dense, LayerNorm, Recurrent, RnnOptions, argmax};
use crate::{Files, ModelFile};

pub(super) const KIND: &str = "translation network";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Description {
    pub shape: Shape,
    /// The size of the source's vocabulary, and of the part of it that is the target's.
    pub sizes: [usize; 2],
    pub end: Piece,
}

pub(super) struct Rnn {
    description: Description,
    output: Output,
    encoder: Vec<Bidirectional>,
    decoder: Vec<Layer>,
    /// The norms after the encoder and after the decoder.
    norms: [LayerNorm; 2],
}

struct Layer {
    recurrent: Recurrent,
    norm: LayerNorm,
    query: Dense,
    context: Dense,
}

struct Decoded {
    vectors: Var,
    /// The last layer's attention over the source.
    attention: Var,
    states: Vec<Var>,
}

impl Rnn {
    pub fn new(builder: &mut Builder, shape: Shape, sizes: [usize; 2], end: Piece) -> Self {
        let width = shape.width;
        let table = builder.table("embeddings", [sizes[0], width], 0.7 / (width as f32).sqrt());
        let bias = Some(builder.table("output.bias", [1, sizes[1]], 0.0));
        let encoder = (0..shape.layers).map(|at| builder.bidirectional(&format!("encoder.{at}"), width, width / 2));
        let encoder = encoder.collect();
        let layer = |at| Layer {
            recurrent: builder.recurrent(&format!("decoder.{at}"), Cell::Gru, width, width),
            norm: builder.norm(&format!("decoder.{at}.norm"), width),
            query: builder.dense(&format!("decoder.{at}.query"), width, width),
            context: builder.dense(&format!("decoder.{at}.context"), width, width),
        };
        Self {
            decoder: (0..shape.layers).map(layer).collect(),
            norms: ["encoder.norm", "decoder.norm"].map(|name| builder.norm(name, width)),
            output: Output { table, pieces: sizes[1], bias, scale: 1.0 },
            description: Description { shape, sizes, end },
            encoder,
        }
    }

    fn embed(&self, tape: &mut Tape, sentences: &[Vec<Piece>], dropout: Dropout) -> (Var, Segments) {
        let (x, bounds) = embed(tape, self.output.table, sentences, dropout.pieces);
        let x = tape.scale(x, 0.5 * (self.description.shape.width as f32).sqrt());
        (tape.dropout(x, dropout.units), bounds)
    }

    /// The encoder's output, `[pieces and ends, width]`, and the sentences' bounds.
    fn encode(&self, tape: &mut Tape, sources: &[&[Piece]], dropout: Dropout) -> (Var, Segments) {
        let sources: Vec<_> = sources.iter().map(|&source| [source, &[self.description.end]].concat()).collect();
        let (mut x, bounds) = self.embed(tape, &sources, dropout);
        for layer in &self.encoder {
            let y = layer.apply(tape, x, &bounds);
            let y = tape.dropout(y, dropout.units);
            x = tape.add(x, y);
        }
        (self.norms[0].apply(tape, x), bounds)
    }

    /// Reads each of `inputs` on from its row of each layer's state in `from`, or else from the start.
    fn decode(
        &self,
        tape: &mut Tape,
        inputs: &[Vec<Piece>],
        from: Option<&[Var]>,
        source: Var,
        mask: &AttentionMask,
        dropout: Dropout,
    ) -> Decoded {
        let (mut x, bounds) = self.embed(tape, inputs, dropout);
        let mut states = Vec::new();
        let mut attention = x;
        for (number, layer) in self.decoder.iter().enumerate() {
            let pass = RnnOptions { from: from.map(|all| all[number]), ..RnnOptions::default() };
            let [y, state] = layer.recurrent.apply(tape, x, &bounds, pass);
            states.push(state);
            let y = tape.dropout(y, dropout.units);
            x = tape.add(x, y);
            let normed = layer.norm.apply(tape, x);
            let queries = layer.query.apply(tape, normed);
            let scores = tape.attention_scores(queries, source, mask);
            attention = tape.masked_softmax(scores, 0.5 / (self.description.shape.width as f32).sqrt(), mask);
            let weights =
                if self.description.shape.has_hard_attention { hard_attention(tape, attention) } else { attention };
            let context = tape.attend(weights, source, mask);
            let context = layer.context.apply(tape, context);
            let context = tape.dropout(context, dropout.units);
            x = tape.add(x, context);
        }
        Decoded { vectors: self.norms[1].apply(tape, x), attention, states }
    }
}

/// Makes each row one-hot: sampled in training, and else the likeliest. The gradient passes straight through to the
/// soft weights (Bengio et al., 2013), which is far less noisy than REINFORCE.
fn hard_attention(tape: &mut Tape, soft: Var) -> Var {
    let weights = tape[soft].clone();
    let mut rest = Tensor::zeros(tape[soft].shape());
    for (row, rest) in weights.rows().zip(rest.rows_mut()) {
        let mut race = |weight: &f32| tape.random().map_or(*weight, |random| weight / -(0.999 * random.f32()).ln());
        rest.copy_from_slice(row);
        rest[argmax(&row.iter().map(&mut race).collect::<Vec<_>>())] -= 1.0;
    }
    let rest = tape.constant(rest);
    tape.subtract(soft, rest)
}

impl EncoderDecoder for Rnn {
    fn forward(&self, tape: &mut Tape, batch: &[&Example], dropout: Dropout, _: bool) -> DecoderOutput {
        let (source, keys) = self.encode(tape, &batch.iter().map(|one| &one.source[..]).collect::<Vec<_>>(), dropout);
        let input = |one: &&Example| [&[self.description.end], &one.target[..one.target.len() - 1]].concat();
        let inputs: Vec<_> = batch.iter().map(input).collect();
        let mask = AttentionMask::new(&inputs.iter().map(Vec::len).collect(), &keys, 1, false);
        let Decoded { vectors, attention, .. } = self.decode(tape, &inputs, None, source, &mask, dropout);
        DecoderOutput { vectors, attention: Some(attention) }
    }

    fn encode_sources(&self, tape: &mut Tape, sources: &[&[Piece]]) -> (Vec<Vec<Var>>, Segments) {
        let (encoded, bounds) = self.encode(tape, sources, Dropout::default());
        (vec![vec![encoded]], bounds)
    }

    fn decoder_prefix(&self) -> &[Piece] {
        std::slice::from_ref(&self.description.end)
    }

    fn step(&self, tape: &mut Tape, step: &mut Step) -> DecoderOutput {
        let (source, mask) = step.sources(tape);
        let from = step.parent_states(tape);
        let decoded = self.decode(tape, &step.pieces(), from.as_deref(), source, &mask, Dropout::default());
        decoded.states.into_iter().enumerate().for_each(|(layer, state)| step.store(tape, layer, &[state]));
        DecoderOutput { vectors: decoded.vectors, attention: Some(decoded.attention) }
    }

    fn is_recurrent(&self) -> bool {
        true
    }

    fn output(&self) -> Output {
        self.output
    }

    fn files(&self, weights: &Weights) -> Files {
        vec![(RECURRENT_FILE, ModelFile::new(KIND, &self.description).with_weights("", weights).to_bytes())]
    }

    fn rate(&self) -> f32 {
        0.003
    }
}
