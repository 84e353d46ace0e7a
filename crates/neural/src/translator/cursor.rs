//! A network on the tape as a Scorer: the RNN on any device, and a transformer on a GPU.

use std::path::Path;
use std::rc::Rc;

use lichen_core::{Arena, Cursor, Piece, Scorer, State};
use lichen_tensor::autodiff::{Arithmetic, Device, Tape, Tensor, Weights};
use lichen_tensor::{Precision, dot};

use super::recurrent::{Description, KIND, Rnn};
use super::steps::{DecoderCaches, Row, Step, layer};
use super::transformer::Transformer;
use super::{DecoderOutput, EncoderDecoder, Output};
use crate::file::require;
use crate::layers::{Builder, rescore_top_k};
use crate::tokenizer::Tokenizer;
use crate::{ModelFile, ModelFileError};

/// Rows in a pass. On the CPU, more would push the activations out of the cache.
const ROWS: usize = 192;
const ROWS_ON_A_GPU: usize = 4096;

/// The most pieces in an RNN's source or output. The architecture has no limit of its own.
const LONGEST_FOR_RNN: usize = 500;

/// A translation network that decodes with the operations that train it, on the current device.
pub struct AutodiffNetwork {
    body: Box<dyn EncoderDecoder>,
    weights: Weights,
    /// The output layer, whose table has just the target's pieces.
    output: Output,
    arithmetic: Arithmetic,
    end: Piece,
    /// The most pieces in a source or an output.
    pub longest: usize,
}

impl AutodiffNetwork {
    /// Reads an attentional RNN that Lichen trained.
    pub fn recurrent(file: &ModelFile) -> Result<Self, ModelFileError> {
        let Description { shape, sizes, end } = file.description(KIND)?;
        require(shape.width.is_multiple_of(2) && end.index() < sizes[1] && sizes[1] <= sizes[0])?;
        let mut builder = Builder::stored(shape.layers, &[shape.width])?;
        let rnn = Rnn::new(&mut builder, shape, sizes, end);
        file.fill("", &mut builder.weights)?;
        let mut weights = builder.weights;
        let output = rnn.output();
        let table = weights.add("", Tensor::new(&weights[output.table][..sizes[1] * shape.width], shape.width));
        let output = Output { table, ..output };

        Ok(Self { body: Box::new(rnn), weights, output, arithmetic: Arithmetic::F32, end, longest: LONGEST_FOR_RNN })
    }

    /// Loads a transformer from a model's folder. A GPU's counterpart of int8 is bf16.
    pub fn transformer(folder: &Path, tokenizer: &Tokenizer, precision: Precision) -> lichen_core::Result<Self> {
        let mut builder = Builder::blank();
        let body = Transformer::open(&mut builder, folder, tokenizer, &[])?;
        let arithmetic = if precision == Precision::F32 { Arithmetic::F32 } else { Arithmetic::Bf16 };
        let output = body.output();
        let longest = body.longest();
        Ok(Self { body: Box::new(body), weights: builder.weights, output, arithmetic, end: tokenizer.end(), longest })
    }

    fn tape(&self) -> Tape<'_> {
        Tape::inference_in(&self.weights, self.arithmetic)
    }

    fn logit(&self, vector: &[f32], piece: Piece) -> f32 {
        let Output { table, bias, scale, .. } = self.output;
        scale * dot(vector, self.weights[table].row(piece.index()))
            + bias.map_or(0.0, |bias| self.weights[bias][piece.index()])
    }
}

impl Scorer for AutodiffNetwork {
    type Source = [Piece];
    type Token = Piece;

    fn end(&self) -> Piece {
        self.end
    }

    fn embedding(&self, piece: Piece) -> Vec<f32> {
        self.weights[self.output.table].row(piece.index()).to_vec()
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        Box::new(AutodiffCursor {
            network: self,
            top_k: 2 * width + 4,
            nodes: Arena::default(),
            caches: DecoderCaches::default(),
            free: Vec::new(),
            source_rows: 0,
        })
    }
}

/// A prefix. Its state's number is its slot in the KV cache.
#[derive(Default)]
struct Node {
    /// The slots of the prefix's source sentence.
    source: Option<Rc<Vec<u32>>>,
    piece: Piece,
    /// The decoder's output. Until the node is predicted it is empty, and the fields below are stale.
    vector: Vec<f32>,
    attention: Vec<f32>,
    best: Vec<(Piece, f32)>,
    log_total: f32,
}

struct AutodiffCursor<'a> {
    network: &'a AutodiffNetwork,
    top_k: usize,
    nodes: Arena<Node>,
    caches: DecoderCaches,
    /// The source slots that can be used again.
    free: Vec<u32>,
    /// The number of source slots, used or free.
    source_rows: u32,
}

impl AutodiffCursor<'_> {
    fn add(&mut self, parent: Option<State>, source: Option<Rc<Vec<u32>>>, piece: Piece) -> State {
        let state = self.nodes.add(parent);
        let node = &mut self.nodes[state];
        node.source = source;
        node.piece = piece;
        node.vector.clear();
        state
    }

    fn run(&mut self, states: &[State]) {
        let network = self.network;
        let nodes = &self.nodes;
        let mut tape = self.network.tape();
        let mut slots = Vec::new();
        let mut bounds = vec![0];
        for &state in states {
            slots.extend(nodes.ancestry(state).map(|one| one.0));
            bounds.push(slots.len());
        }
        let row = |(&state, own): (&State, &[usize])| {
            let source = nodes[state].source.as_ref().expect("a live state");
            Row { piece: nodes[state].piece, slots: &slots[own[0]..own[1]], source }
        };
        let rows: Vec<Row> = states.iter().zip(bounds.windows(2)).map(row).collect();
        let DecoderOutput { vectors, attention } =
            network.body.step(&mut tape, &mut Step::new(&rows, &mut self.caches));
        let scaled = tape.scale(vectors, network.output.scale);
        let logits = tape.affine(scaled, network.output.table, network.output.bias);
        let attention = &tape[attention.expect("a step has it")];
        for (row, (&state, top_k)) in states.iter().zip(tape.top_k(logits, self.top_k)).enumerate() {
            let node = &mut self.nodes[state];
            node.vector.extend(tape[vectors].row(row));
            node.attention
                .splice(.., attention.row(row)[..node.source.as_ref().map_or(0, |own| own.len())].iter().copied());
            network.body.trim_attention(&mut node.attention);
            node.log_total = rescore_top_k(&top_k, |piece| network.logit(&node.vector, piece), &mut node.best);
            if network.body.is_recurrent() {
                self.nodes.detach(state);
            }
        }
    }
}

impl Cursor<[Piece], Piece> for AutodiffCursor<'_> {
    fn start(&mut self, sources: &[&[Piece]]) -> Vec<State> {
        if sources.is_empty() {
            return Vec::new();
        }
        let body = &self.network.body;
        let mut tape = self.network.tape();
        let (layers, bounds) = body.encode_sources(&mut tape, sources);
        let mut slots = self.free.split_off(self.free.len().saturating_sub(bounds.total()));
        let fresh = self.source_rows..self.source_rows + (bounds.total() - slots.len()) as u32;
        self.source_rows = fresh.end;
        slots.extend(fresh);
        let all = slots.iter().copied().collect();
        for (number, values) in layers.into_iter().enumerate() {
            let caches = layer(&mut self.caches.sources, number);
            values.into_iter().zip(caches).for_each(|(value, kv_cache)| tape.write_cache(value, kv_cache, &all));
        }
        let begin = |rows: std::ops::Range<usize>| {
            let root = self.add(None, Some(Rc::new(slots[rows].into())), body.decoder_prefix()[0]);
            body.decoder_prefix()[1..].iter().fold(root, |state, &piece| self.advance(state, piece))
        };
        bounds.ranges().map(begin).collect()
    }

    fn advance(&mut self, state: State, piece: Piece) -> State {
        self.add(Some(state), self.nodes[state].source.clone(), piece)
    }

    fn predict(&mut self, states: &[State]) {
        let mut waves = self.nodes.waves(states, |node| node.vector.is_empty());
        if !self.network.body.is_recurrent() {
            waves = vec![waves.concat()];
        }
        for mut wave in waves {
            // The sort is stable, so ancestors stay ahead.
            wave.sort_by_key(|&state| self.nodes[state].source.as_ref().map(|slots| slots[0]));
            let rows = if Device::current() == Device::Cpu { ROWS } else { ROWS_ON_A_GPU };
            wave.chunks(rows).for_each(|rows| self.run(rows));
        }
    }

    fn log_prob(&self, state: State, piece: Piece) -> f32 {
        self.network.logit(&self.nodes[state].vector, piece) - self.nodes[state].log_total
    }

    fn best(&self, state: State) -> &[(Piece, f32)] {
        &self.nodes[state].best
    }

    fn attention(&self, state: State) -> &[f32] {
        &self.nodes[state].attention
    }

    fn describe(&self, state: State, features: &mut Vec<f32>) {
        features.extend(&self.nodes[state].vector);
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes
            .retain(live, |node| self.free.extend(node.source.take().and_then(Rc::into_inner).unwrap_or_default()));
    }
}
