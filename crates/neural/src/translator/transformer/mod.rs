//! The transformer on the tape, for training and for a GPU. What it learns is written as a checkpoint, which the CPU's
//! fast path then runs.

mod parameters;

use lichen_core::Piece;
use lichen_tensor::autodiff::{AttentionMask, Segments, Tape, Tensor, Var, Weights};

use self::parameters::{Attention, Stack};
use super::{DecoderOutput, Dropout, EncoderDecoder, Example, Output, Step, embed};
use crate::Files;
use crate::layers::LayerNorm;
use crate::transformer::config::{Config, Family, StackKind};
use crate::transformer::{END_ATTENTION_WEIGHT, normalize_attention, positions};

pub(super) struct Transformer {
    config: Config,
    /// The `config.json` of a network made from scratch.
    own_config: Option<String>,
    stacks: [Stack; 2],
    output: Output,
    sinusoids: Vec<f32>,
    /// The pieces that go before a source, and those before a target.
    prefixes: [Vec<Piece>; 2],
    end: Piece,
}

/// One attention block of a stack.
#[derive(Clone, Copy)]
struct Place<'a> {
    attention: &'a Attention,
    layer: usize,
    is_cross: bool,
}

impl Attention {
    fn keys_and_values(&self, tape: &mut Tape, x: Var) -> [Var; 2] {
        [1, 2].map(|part| self.parts[part].apply(tape, x))
    }
}

impl Transformer {
    pub fn longest(&self) -> usize {
        self.config.longest(&self.prefixes[0], &self.prefixes[1][1..])
    }

    /// The scale of a head's dot products.
    fn factor(&self, stack_kind: StackKind) -> f32 {
        if self.config.family == Family::T5 {
            1.0
        } else {
            (self.config.shape(stack_kind).head_size as f32).sqrt().recip()
        }
    }

    fn encode(&self, tape: &mut Tape, sources: &[&[Piece]], dropout: Dropout) -> (Var, Segments) {
        let sources: Vec<_> = sources.iter().map(|&source| [&self.prefixes[0], source, &[self.end]].concat()).collect();
        let (encoded, bounds, _) = self.run_whole(tape, StackKind::Encoder, &sources, None, dropout);
        (encoded, bounds)
    }

    /// The stack's output, its sentences' bounds, and each layer's weights over `source`.
    fn run_whole(
        &self,
        tape: &mut Tape,
        stack_kind: StackKind,
        sentences: &[Vec<Piece>],
        source: Option<(Var, &Segments)>,
        dropout: Dropout,
    ) -> (Var, Segments, Vec<Var>) {
        let bounds = sentences.iter().map(Vec::len).collect();
        let mut attention_sums = Vec::new();
        let own =
            AttentionMask::new(&bounds, &bounds, self.config.shape(stack_kind).heads, stack_kind == StackKind::Decoder);
        let source = source.map(|(source, keys)| (source, AttentionMask::new(&bounds, keys, own.heads, false)));
        let bias = self.stacks[stack_kind as usize].relative_bias.map(|table| {
            // A row for each place in a sentence, which each query then takes whole.
            let buckets = positions::buckets(&self.config, stack_kind, own.longest);
            let row = |at: usize| {
                let buckets = &buckets[own.longest - at..][..own.longest];
                (0..own.heads).flat_map(move |head| buckets.iter().map(move |bucket| bucket * own.heads + head))
            };
            let by_place = tape.take(table, (0..own.longest).flat_map(row).collect(), own.heads * own.longest);
            tape.gather_rows(by_place, own.visible_keys().into_iter().map(|[at, _]| at as u32).collect())
        });
        let positions = sentences.iter().flat_map(|one| 0..one.len()).collect::<Vec<_>>();
        let y = self.run(tape, stack_kind, sentences, &positions, dropout, |tape, place, x, queries| {
            let source = source.as_ref().filter(|_| place.is_cross);
            let (other, mask) = source.map_or((x, &own), |(source, mask)| (*source, mask));
            let [keys, values] = place.attention.keys_and_values(tape, other);
            let scores = tape.attention_scores(queries, keys, mask);
            let scores = bias.filter(|_| !place.is_cross).map_or(scores, |bias| tape.add(scores, bias));
            let weights = tape.masked_softmax(scores, self.factor(stack_kind), mask);
            attention_sums.extend(place.is_cross.then_some(weights));
            tape.attend(weights, values, mask)
        });
        (y, bounds, attention_sums)
    }

    /// Runs one stack. `attend` is given a block's input and its queries, and returns the heads' outputs.
    fn run(
        &self,
        tape: &mut Tape,
        stack_kind: StackKind,
        sentences: &[Vec<Piece>],
        positions: &[usize],
        dropout: Dropout,
        mut attend: impl FnMut(&mut Tape, Place, Var, Var) -> Var,
    ) -> Var {
        let config = &self.config;
        let stack = &self.stacks[stack_kind as usize];
        let x = embed(tape, stack.embeddings, sentences, dropout.pieces).0;
        let mut x = tape.scale(x, config.input_scale);
        if !self.sinusoids.is_empty() {
            let reach = positions.iter().max().map_or(0, |last| last + 1);
            let encodings = tape.constant(Tensor::new(&self.sinusoids[..reach * config.width], config.width));
            let encodings = tape.gather_rows(encodings, positions.iter().map(|&at| at as u32).collect());
            x = tape.add(x, encodings);
        }
        x = tape.dropout(x, dropout.units);
        for (number, layer) in stack.layers.iter().enumerate() {
            for (attention, is_cross) in std::iter::once(&layer.self_attention).chain(&layer.cross).zip([false, true]) {
                x = self.block(tape, x, &attention.norm, dropout, |tape, x| {
                    let queries = attention.parts[0].apply(tape, x);
                    let y = attend(tape, Place { attention, layer: number, is_cross }, x, queries);
                    attention.parts[3].apply(tape, y)
                });
            }
            x = self.block(tape, x, &layer.norm, dropout, |tape, x| {
                let y = layer.up.apply(tape, x);
                let y = tape.transformer_activation(y, config.activation);
                let gates = layer.gate.as_ref().map(|gate| gate.apply(tape, x));
                let y = gates.map_or(y, |gates| tape.multiply(y, gates));
                layer.down.apply(tape, y)
            });
        }
        stack.last_norm.as_ref().map_or(x, |norm| norm.apply(tape, x))
    }

    /// Wraps `work` in a residual connection and a norm. Marian normalises after each block, and the others before it.
    fn block(
        &self,
        tape: &mut Tape,
        x: Var,
        norm: &LayerNorm,
        dropout: Dropout,
        work: impl FnOnce(&mut Tape, Var) -> Var,
    ) -> Var {
        let is_after = self.config.family == Family::Marian;
        let input = if is_after { x } else { norm.apply(tape, x) };
        let y = work(tape, input);
        let y = tape.dropout(y, dropout.units);
        let y = tape.add(x, y);
        if is_after { norm.apply(tape, y) } else { y }
    }

    /// The attention over the source, as the fast path's cursor reports it, for the decoder's `rows` that predict a
    /// piece.
    fn attention(&self, tape: &mut Tape, attention_sums: &[Var], rows: &[u32], batch: &[&Example]) -> Var {
        let [queries, keys] =
            [0, 1].map(|side| batch.iter().map(|one| [one.target.len(), one.source.len() + 1][side]).collect());
        let mask = AttentionMask::new(&queries, &keys, 1, false);
        let heads = self.config.decoder.heads;
        let skipped = self.prefixes[0].len();
        let sum = attention_sums[self.config.aligning_layers()]
            .iter()
            .copied()
            .reduce(|a, b| tape.add(a, b))
            .expect("a layer");
        let sum = tape.flatten(&[sum]);
        let longest = mask.longest + skipped;
        let members = rows.iter().zip(mask.visible_keys()).flat_map(|(&row, [_, keys])| {
            let member = move |key, head| {
                let place = (row as usize * heads + head) * longest + skipped + key;
                (place as u32, if key + 1 == keys { END_ATTENTION_WEIGHT } else { 1.0 })
            };
            (0..mask.longest).flat_map(move |key| (0..heads).map(move |head| member(key, head)))
        });
        let sums = tape.embedding_bag(sum, members, &Segments::uniform(rows.len() * mask.longest, heads));
        let logs = tape.log(sums, 1e-9);
        tape.masked_softmax(logs, 1.0, &mask)
    }
}

impl EncoderDecoder for Transformer {
    fn forward(&self, tape: &mut Tape, batch: &[&Example], dropout: Dropout, with_attention: bool) -> DecoderOutput {
        let before_target = self.decoder_prefix();
        let inputs: Vec<_> =
            batch.iter().map(|one| [before_target, &one.target[..one.target.len() - 1]].concat()).collect();
        let (source, keys) = self.encode(tape, &batch.iter().map(|one| &one.source[..]).collect::<Vec<_>>(), dropout);
        let (vectors, bounds, attention_sums) =
            self.run_whole(tape, StackKind::Decoder, &inputs, Some((source, &keys)), dropout);
        let rows: Vec<u32> =
            bounds.ranges().flat_map(|rows| rows.skip(before_target.len() - 1)).map(|row| row as u32).collect();
        let attention = with_attention.then(|| self.attention(tape, &attention_sums, &rows, batch));
        DecoderOutput { vectors: tape.gather_rows(vectors, rows), attention }
    }

    fn encode_sources(&self, tape: &mut Tape, sources: &[&[Piece]]) -> (Vec<Vec<Var>>, Segments) {
        let (encoded, bounds) = self.encode(tape, sources, Dropout::default());
        let crosses = self.stacks[StackKind::Decoder as usize].layers.iter().flat_map(|layer| &layer.cross);
        (crosses.map(|cross| cross.keys_and_values(tape, encoded).into()).collect(), bounds)
    }

    fn decoder_prefix(&self) -> &[Piece] {
        &self.prefixes[1]
    }

    fn step(&self, tape: &mut Tape, step: &mut Step) -> DecoderOutput {
        let stack_kind = StackKind::Decoder;
        let heads = self.config.decoder.heads;
        let factor = self.factor(StackKind::Decoder);
        let pieces = step.pieces();
        let positions = Vec::from_iter(step.positions());
        let mut attention_sums = step.zero_attention();
        let bias = self.stacks[stack_kind as usize].relative_bias.map(|table| {
            let reach = positions.iter().copied().max().unwrap_or(0);
            let buckets = positions::buckets(&self.config, stack_kind, reach);
            tape.gather_rows(table, buckets[..=reach].iter().rev().map(|&bucket| bucket as u32).collect())
        });
        let vectors = self.run(tape, stack_kind, &pieces, &positions, Dropout::default(), |tape, place, x, queries| {
            if place.is_cross {
                let attention_sums =
                    self.config.aligning_layers().contains(&place.layer).then_some(&mut attention_sums);
                return tape.cached_attention(
                    &step.cross_attention(place.layer, heads, factor),
                    queries,
                    None,
                    attention_sums,
                );
            }
            let own = place.attention.keys_and_values(tape, x);
            step.store(tape, place.layer, &own);
            tape.cached_attention(&step.self_attention(place.layer, heads, factor), queries, bias, None)
        });
        DecoderOutput { vectors, attention: Some(tape.constant(attention_sums)) }
    }

    fn trim_attention(&self, attention: &mut Vec<f32>) {
        attention.drain(..self.prefixes[0].len());
        normalize_attention(attention);
    }

    fn is_recurrent(&self) -> bool {
        false
    }

    fn output(&self) -> Output {
        self.output
    }

    fn files(&self, weights: &Weights) -> Files {
        let config = self.own_config.iter().map(|text| ("config.json", text.clone().into_bytes()));
        config.chain([("model.safetensors", self.checkpoint(weights))]).collect()
    }

    /// A rate for each family, since T5's weights are ten times the size of the others'.
    fn rate(&self) -> f32 {
        match (&self.own_config, self.config.family) {
            (Some(_), _) => 1.5e-3,
            (None, Family::T5) => 1e-3,
            (None, _) => 6e-5,
        }
    }
}
