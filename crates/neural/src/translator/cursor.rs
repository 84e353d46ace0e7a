//! A network on the tape as a Scorer: the RNN on any device, and a transformer on a GPU.

use std::path::Path;
use std::rc::Rc;

use lichen_core::{Arena, Cursor, Piece, Scorer, State};
use lichen_tensor::autodiff::{Arithmetic, Device, Tape, Tensor, Weights};
use lichen_tensor::{Precision, dot};

use super::recurrent::{Description, KIND, Rnn};
use super::steps::{Row, Shelves, Step, layer};
use super::{Body, Output, Reading};
use crate::ModelFile;
use crate::file::require;
use crate::layers::{Builder, settle};
use crate::tokenizer::Tokenizer;
use crate::transformer::Taught;

/// Rows in a pass. On the CPU, more would push the activations out of the cache.
const ROWS: usize = 192;
const ROWS_ON_A_GPU: usize = 4096;

/// An RNN has no limit of its own.
const LONGEST_FOR_RNN: usize = 500;

pub struct TapedNetwork {
    body: Box<dyn Body>,
    weights: Weights,
    /// Its table has just the pieces that are written.
    output: Output,
    arithmetic: Arithmetic,
    end: Piece,
    /// The most pieces in a source or an output.
    pub longest: usize,
}

impl TapedNetwork {
    pub fn recurrent(file: &ModelFile) -> Result<Self, String> {
        let Description { shape, sizes, end } = file.description(KIND)?;
        require(shape.width.is_multiple_of(2) && end.index() < sizes[1] && sizes[1] <= sizes[0])?;
        let mut builder = Builder::stored(shape.layers, &[shape.width])?;
        let rnn = Rnn::new(&mut builder, shape, sizes, end);
        file.fill("", &mut builder.weights)?;
        let mut weights = builder.weights;
        let output = rnn.output();
        let table = weights.add("", Tensor::new(&weights[output.table][..sizes[1] * shape.width], shape.width));
        let output = Output { table, ..output };
        let arithmetic = Arithmetic::F32;
        Ok(Self { body: Box::new(rnn), weights, output, arithmetic, end, longest: LONGEST_FOR_RNN })
    }

    /// A GPU's counterpart of int8 is bf16.
    pub fn transformer(folder: &Path, tokenizer: &Tokenizer, precision: Precision) -> lichen_core::Result<Self> {
        let mut builder = Builder::blank();
        let body = Taught::open(&mut builder, folder, tokenizer, &[])?;
        let arithmetic = if precision == Precision::F32 { Arithmetic::F32 } else { Arithmetic::Bf16 };
        let output = body.output();
        let longest = body.longest();
        Ok(Self { body: Box::new(body), weights: builder.weights, output, arithmetic, end: tokenizer.end(), longest })
    }

    fn tape(&self) -> Tape<'_> {
        Tape::off_in(&self.weights, self.arithmetic)
    }

    fn logit(&self, vector: &[f32], piece: Piece) -> f32 {
        let Output { table, bias, scale, .. } = self.output;
        scale * dot(vector, self.weights[table].row(piece.index()))
            + bias.map_or(0.0, |bias| self.weights[bias][piece.index()])
    }
}

impl Scorer for TapedNetwork {
    type Source = [Piece];
    type Token = Piece;

    fn end(&self) -> Piece {
        self.end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        let (nodes, shelves, free, source_rows) = Default::default();
        Box::new(TapedCursor { network: self, leaders: 2 * width + 4, nodes, shelves, free, source_rows })
    }
}

/// A state's number is its slot on the shelves.
#[derive(Default)]
struct Node {
    /// The slots of its sentence.
    source: Option<Rc<Vec<u32>>>,
    piece: Piece,
    /// Empty until it is predicted, as the rest are stale.
    vector: Vec<f32>,
    attention: Vec<f32>,
    best: Vec<(Piece, f32)>,
    log_total: f32,
}

struct TapedCursor<'a> {
    network: &'a TapedNetwork,
    leaders: usize,
    nodes: Arena<Node>,
    shelves: Shelves,
    /// The sources' slots that are to be had again, and all that there are.
    free: Vec<u32>,
    source_rows: u32,
}

impl TapedCursor<'_> {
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
        let Reading { vectors, attention } = network.body.step(&mut tape, &mut Step::new(&rows, &mut self.shelves));
        let scaled = tape.times(vectors, network.output.scale);
        let logits = tape.affine(scaled, network.output.table, network.output.bias);
        let attention = &tape[attention.expect("a step has it")];
        for (row, (&state, leaders)) in states.iter().zip(tape.leaders(logits, self.leaders)).enumerate() {
            let node = &mut self.nodes[state];
            node.vector.extend(tape[vectors].row(row));
            node.attention
                .splice(.., attention.row(row)[..node.source.as_ref().map_or(0, |own| own.len())].iter().copied());
            network.body.tidy(&mut node.attention);
            node.log_total = settle(&leaders, |piece| network.logit(&node.vector, piece), &mut node.best);
            if network.body.is_recurrent() {
                self.nodes.detach(state);
            }
        }
    }
}

impl Cursor<[Piece], Piece> for TapedCursor<'_> {
    fn start(&mut self, sources: &[&[Piece]]) -> Vec<State> {
        if sources.is_empty() {
            return Vec::new();
        }
        let body = &self.network.body;
        let mut tape = self.network.tape();
        let (layers, bounds) = body.begin(&mut tape, sources);
        let mut slots = self.free.split_off(self.free.len().saturating_sub(bounds.total()));
        let fresh = self.source_rows..self.source_rows + (bounds.total() - slots.len()) as u32;
        self.source_rows = fresh.end;
        slots.extend(fresh);
        let all = slots.iter().copied().collect();
        for (number, values) in layers.into_iter().enumerate() {
            let shelves = layer(&mut self.shelves.sources, number);
            values.into_iter().zip(shelves).for_each(|(value, shelf)| tape.shelve(value, shelf, &all));
        }
        let begin = |rows: std::ops::Range<usize>| {
            let root = self.add(None, Some(Rc::new(slots[rows].into())), body.opening()[0]);
            body.opening()[1..].iter().fold(root, |state, &piece| self.advance(state, piece))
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

    fn describe(&self, state: State, clues: &mut Vec<f32>) {
        clues.extend(&self.nodes[state].vector);
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes
            .retain(live, |node| self.free.extend(node.source.take().and_then(Rc::into_inner).unwrap_or_default()));
    }
}
