//! The transformer on the tape, for training. What it learns is written as a checkpoint, which the fast path then runs.

mod parameters;

use lichen_core::Piece;
use lichen_tensor::autodiff::{Gaze, Segments, Tape, Tensor, Var, Weights};

use self::parameters::{Attention, Stack};
use super::config::{Config, Family};
use super::names::Half;
use super::{LOOK_AT_END, positions};
use crate::layers::Norm;
use crate::translator::{Body, Dropout, Example, Files, Output, Reading, embed};

pub(crate) struct Taught {
    config: Config,
    /// The `config.json` of a network made from scratch.
    own_config: Option<String>,
    stacks: [Stack; 2],
    output: Output,
    sinusoids: Vec<f32>,
    /// What goes before a source, and before a target.
    prefixes: [Vec<Piece>; 2],
    end: Piece,
}

impl Taught {
    /// The stack's output, its sentences' bounds, and each layer's weights over `source`.
    fn run(
        &self,
        tape: &mut Tape,
        (half, sentences): (Half, &[Vec<Piece>]),
        source: Option<(Var, &Segments)>,
        dropout: Dropout,
    ) -> (Var, Segments, Vec<Var>) {
        let (config, stack, mut looks) = (&self.config, &self.stacks[half as usize], Vec::new());
        let (x, bounds) = embed(tape, stack.embeddings, sentences, dropout.pieces);
        let own = Gaze::new(&bounds, &bounds, config.shape(half).heads, half == Half::Decoder);
        let mut x = tape.times(x, config.input_scale);
        if !self.sinusoids.is_empty() {
            let waves: Vec<_> = sentences.iter().map(|one| &self.sinusoids[..one.len() * config.width]).collect();
            let waves = tape.constant(Tensor::new(&waves.concat(), config.width));
            x = tape.add(x, waves);
        }
        x = tape.dropout(x, dropout.units);
        let bias = stack.relative_bias.map(|table| {
            let buckets = positions::buckets(config, half, own.longest);
            let row = |[at, _]: [usize; 2]| {
                let buckets = &buckets[own.longest - at..][..own.longest];
                (0..own.heads).flat_map(move |head| buckets.iter().map(move |bucket| bucket * own.heads + head))
            };
            tape.cells(table, own.sights().into_iter().flat_map(row).collect(), own.heads * own.longest)
        });
        for layer in &stack.layers {
            x = self.block(tape, x, &layer.own.norm, dropout, |tape, x| {
                self.attend(tape, &layer.own, [x, x], &own, bias)[0]
            });
            if let Some((cross, (source, keys))) = layer.cross.as_ref().zip(source) {
                x = self.block(tape, x, &cross.norm, dropout, |tape, x| {
                    let [y, weights] =
                        self.attend(tape, cross, [x, source], &Gaze::new(&bounds, keys, own.heads, false), None);
                    looks.push(weights);
                    y
                });
            }
            x = self.block(tape, x, &layer.norm, dropout, |tape, x| {
                let y = layer.up.apply(tape, x);
                let y = tape.rectify(y, config.activation);
                let gates = layer.gate.as_ref().map(|gate| gate.apply(tape, x));
                let y = gates.map_or(y, |gates| tape.multiply(y, gates));
                layer.down.apply(tape, y)
            });
        }
        (stack.last_norm.as_ref().map_or(x, |norm| norm.apply(tape, x)), bounds, looks)
    }

    /// Marian normalises after each block, and the others before it.
    fn block(
        &self,
        tape: &mut Tape,
        x: Var,
        norm: &Norm,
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

    /// The output, and the weights.
    fn attend(
        &self,
        tape: &mut Tape,
        attention: &Attention,
        [x, other]: [Var; 2],
        gaze: &Gaze,
        bias: Option<Var>,
    ) -> [Var; 2] {
        let [queries, keys, values] =
            [(0, x), (1, other), (2, other)].map(|(part, x)| attention.parts[part].apply(tape, x));
        let scores = tape.scores(queries, keys, gaze);
        let scores = bias.map_or(scores, |bias| tape.add(scores, bias));
        let size = (tape[queries].width() / gaze.heads) as f32;
        let weights =
            tape.weigh(scores, if self.config.family == Family::T5 { 1.0 } else { size.sqrt().recip() }, gaze);
        let y = tape.attend(weights, values, gaze);
        [attention.parts[3].apply(tape, y), weights]
    }

    /// As the fast path's cursor reports it. `rows` are the decoder's that predict a piece.
    fn attention(&self, tape: &mut Tape, looks: &[Var], rows: &[u32], batch: &[&Example]) -> Var {
        let [queries, keys] =
            [0, 1].map(|side| batch.iter().map(|one| [one.target.len(), one.source.len() + 1][side]).collect());
        let (gaze, heads, skipped) =
            (Gaze::new(&queries, &keys, 1, false), self.config.decoder.heads, self.prefixes[0].len());
        let sum = looks[self.config.aligning_layers()].iter().copied().reduce(|a, b| tape.add(a, b)).expect("a layer");
        let (sum, longest) = (tape.chain(&[sum]), gaze.longest + skipped);
        let members = rows.iter().zip(gaze.sights()).flat_map(|(&row, [_, keys])| {
            let member = move |key, head| {
                let place = (row as usize * heads + head) * longest + skipped + key;
                (place as u32, if key + 1 == keys { LOOK_AT_END } else { 1.0 })
            };
            (0..gaze.longest).flat_map(move |key| (0..heads).map(move |head| member(key, head)))
        });
        let sums = tape.bags(sum, members, &Segments::even(rows.len() * gaze.longest, heads));
        let logs = tape.log(sums, 1e-9);
        tape.weigh(logs, 1.0, &gaze)
    }
}

impl Body for Taught {
    fn read(&self, tape: &mut Tape, batch: &[&Example], dropout: Dropout, with_attention: bool) -> Reading {
        let [before_source, before_target] = self.prefixes.each_ref().map(Vec::as_slice);
        let sources: Vec<_> = batch.iter().map(|one| [before_source, &one.source, &[self.end]].concat()).collect();
        let inputs: Vec<_> =
            batch.iter().map(|one| [before_target, &one.target[..one.target.len() - 1]].concat()).collect();
        let (source, keys, _) = self.run(tape, (Half::Encoder, &sources), None, dropout);
        let (vectors, bounds, looks) = self.run(tape, (Half::Decoder, &inputs), Some((source, &keys)), dropout);
        let rows: Vec<u32> =
            bounds.ranges().flat_map(|rows| rows.skip(before_target.len() - 1)).map(|row| row as u32).collect();
        let attention = with_attention.then(|| self.attention(tape, &looks, &rows, batch));
        Reading { vectors: tape.rows(vectors, rows), attention }
    }

    fn output(&self) -> Output {
        self.output
    }

    fn files(&self, weights: &Weights) -> Files {
        let config = self.own_config.iter().map(|text| ("config.json", text.clone().into_bytes()));
        config.chain([("model.safetensors", self.checkpoint(weights))]).collect()
    }

    /// T5's weights are ten times the size of the other families'.
    fn rate(&self) -> f32 {
        match (&self.own_config, self.config.family) {
            (Some(_), _) => 1.5e-3,
            (None, Family::T5) => 1e-3,
            (None, _) => 6e-5,
        }
    }
}
