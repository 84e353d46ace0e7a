//! The transformer on the tape, for training and for a GPU. What it learns is written as a checkpoint, which the CPU's
//! fast path then runs.

mod parameters;

use lichen_core::Piece;
use lichen_tensor::autodiff::{Gaze, Segments, Tape, Tensor, Var, Weights};

use self::parameters::{Attention, Stack};
use super::config::{Config, Family};
use super::names::Half;
use super::{LOOK_AT_END, normalize_attention, positions};
use crate::layers::Norm;
use crate::translator::{Body, Dropout, Example, Files, Output, Reading, Step, embed};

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

impl Taught {
    pub fn longest(&self) -> usize {
        self.config.longest([&self.prefixes[0], &self.prefixes[1][1..]])
    }

    /// Of a head's dot products.
    fn factor(&self, half: Half) -> f32 {
        if self.config.family == Family::T5 { 1.0 } else { (self.config.shape(half).head_size as f32).sqrt().recip() }
    }

    fn encode(&self, tape: &mut Tape, sources: &[&[Piece]], dropout: Dropout) -> (Var, Segments) {
        let sources: Vec<_> = sources.iter().map(|&source| [&self.prefixes[0], source, &[self.end]].concat()).collect();
        let (encoded, bounds, _) = self.run_whole(tape, (Half::Encoder, &sources), None, dropout);
        (encoded, bounds)
    }

    /// The stack's output, its sentences' bounds, and each layer's weights over `source`.
    fn run_whole(
        &self,
        tape: &mut Tape,
        (half, sentences): (Half, &[Vec<Piece>]),
        source: Option<(Var, &Segments)>,
        dropout: Dropout,
    ) -> (Var, Segments, Vec<Var>) {
        let bounds = sentences.iter().map(Vec::len).collect();
        let mut looks = Vec::new();
        let own = Gaze::new(&bounds, &bounds, self.config.shape(half).heads, half == Half::Decoder);
        let source = source.map(|(source, keys)| (source, Gaze::new(&bounds, keys, own.heads, false)));
        let bias = self.stacks[half as usize].relative_bias.map(|table| {
            // A row for each place in a sentence, which each query then takes whole.
            let buckets = positions::buckets(&self.config, half, own.longest);
            let row = |at: usize| {
                let buckets = &buckets[own.longest - at..][..own.longest];
                (0..own.heads).flat_map(move |head| buckets.iter().map(move |bucket| bucket * own.heads + head))
            };
            let by_place = tape.cells(table, (0..own.longest).flat_map(row).collect(), own.heads * own.longest);
            tape.rows(by_place, own.sights().into_iter().map(|[at, _]| at as u32).collect())
        });
        let positions = sentences.iter().flat_map(|one| 0..one.len()).collect::<Vec<_>>();
        let y = self.run(tape, half, (sentences, &positions), dropout, |tape, place, x, queries| {
            let source = source.as_ref().filter(|_| place.is_cross);
            let (other, gaze) = source.map_or((x, &own), |(source, gaze)| (*source, gaze));
            let [keys, values] = place.attention.keys_and_values(tape, other);
            let scores = tape.scores(queries, keys, gaze);
            let scores = bias.filter(|_| !place.is_cross).map_or(scores, |bias| tape.add(scores, bias));
            let weights = tape.weigh(scores, self.factor(half), gaze);
            looks.extend(place.is_cross.then_some(weights));
            tape.attend(weights, values, gaze)
        });
        (y, bounds, looks)
    }

    /// `attend` is given a block's input and its queries, and returns the heads' outputs.
    fn run(
        &self,
        tape: &mut Tape,
        half: Half,
        (sentences, positions): (&[Vec<Piece>], &[usize]),
        dropout: Dropout,
        mut attend: impl FnMut(&mut Tape, Place, Var, Var) -> Var,
    ) -> Var {
        let config = &self.config;
        let stack = &self.stacks[half as usize];
        let x = embed(tape, stack.embeddings, sentences, dropout.pieces).0;
        let mut x = tape.times(x, config.input_scale);
        if !self.sinusoids.is_empty() {
            let reach = positions.iter().max().map_or(0, |last| last + 1);
            let waves = tape.constant(Tensor::new(&self.sinusoids[..reach * config.width], config.width));
            let waves = tape.rows(waves, positions.iter().map(|&at| at as u32).collect());
            x = tape.add(x, waves);
        }
        x = tape.dropout(x, dropout.units);
        for (number, layer) in stack.layers.iter().enumerate() {
            for (attention, is_cross) in std::iter::once(&layer.own).chain(&layer.cross).zip([false, true]) {
                x = self.block(tape, x, &attention.norm, dropout, |tape, x| {
                    let queries = attention.parts[0].apply(tape, x);
                    let y = attend(tape, Place { attention, layer: number, is_cross }, x, queries);
                    attention.parts[3].apply(tape, y)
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
        stack.last_norm.as_ref().map_or(x, |norm| norm.apply(tape, x))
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

    /// As the fast path's cursor reports it. `rows` are the decoder's that predict a piece.
    fn attention(&self, tape: &mut Tape, looks: &[Var], rows: &[u32], batch: &[&Example]) -> Var {
        let [queries, keys] =
            [0, 1].map(|side| batch.iter().map(|one| [one.target.len(), one.source.len() + 1][side]).collect());
        let gaze = Gaze::new(&queries, &keys, 1, false);
        let heads = self.config.decoder.heads;
        let skipped = self.prefixes[0].len();
        let sum = looks[self.config.aligning_layers()].iter().copied().reduce(|a, b| tape.add(a, b)).expect("a layer");
        let sum = tape.chain(&[sum]);
        let longest = gaze.longest + skipped;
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
        let before_target = self.opening();
        let inputs: Vec<_> =
            batch.iter().map(|one| [before_target, &one.target[..one.target.len() - 1]].concat()).collect();
        let (source, keys) = self.encode(tape, &batch.iter().map(|one| &one.source[..]).collect::<Vec<_>>(), dropout);
        let (vectors, bounds, looks) = self.run_whole(tape, (Half::Decoder, &inputs), Some((source, &keys)), dropout);
        let rows: Vec<u32> =
            bounds.ranges().flat_map(|rows| rows.skip(before_target.len() - 1)).map(|row| row as u32).collect();
        let attention = with_attention.then(|| self.attention(tape, &looks, &rows, batch));
        Reading { vectors: tape.rows(vectors, rows), attention }
    }

    fn begin(&self, tape: &mut Tape, sources: &[&[Piece]]) -> (Vec<Vec<Var>>, Segments) {
        let (encoded, bounds) = self.encode(tape, sources, Dropout::default());
        let crosses = self.stacks[Half::Decoder as usize].layers.iter().flat_map(|layer| &layer.cross);
        (crosses.map(|cross| cross.keys_and_values(tape, encoded).into()).collect(), bounds)
    }

    fn opening(&self) -> &[Piece] {
        &self.prefixes[1]
    }

    fn step(&self, tape: &mut Tape, step: &mut Step) -> Reading {
        let half = Half::Decoder;
        let heads = self.config.decoder.heads;
        let factor = self.factor(Half::Decoder);
        let pieces = step.pieces();
        let positions = Vec::from_iter(step.positions());
        let mut looks = step.no_looks();
        let bias = self.stacks[half as usize].relative_bias.map(|table| {
            let reach = positions.iter().copied().max().unwrap_or(0);
            let buckets = positions::buckets(&self.config, half, reach);
            tape.rows(table, buckets[..=reach].iter().rev().map(|&bucket| bucket as u32).collect())
        });
        let vectors = self.run(tape, half, (&pieces, &positions), Dropout::default(), |tape, place, x, queries| {
            if place.is_cross {
                let looks = self.config.aligning_layers().contains(&place.layer).then_some(&mut looks);
                return tape.look_up(&step.look_at_sources(place.layer, heads, factor), queries, None, looks);
            }
            let own = place.attention.keys_and_values(tape, x);
            step.keep(tape, place.layer, &own);
            tape.look_up(&step.look_back(place.layer, heads, factor), queries, bias, None)
        });
        Reading { vectors, attention: Some(tape.constant(looks)) }
    }

    fn tidy(&self, attention: &mut Vec<f32>) {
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

    /// T5's weights are ten times the size of the other families'.
    fn rate(&self) -> f32 {
        match (&self.own_config, self.config.family) {
            (Some(_), _) => 1.5e-3,
            (None, Family::T5) => 1e-3,
            (None, _) => 6e-5,
        }
    }
}
