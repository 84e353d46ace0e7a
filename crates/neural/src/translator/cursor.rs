//! The attentional RNN as a Scorer.

use std::rc::Rc;

use lichen_core::{Arena, Cursor, Piece, Scorer, State};
use lichen_tensor::autodiff::{Gaze, Segments, Tape, Tensor, Weights};
use lichen_tensor::{LANES, Leaders, dot};

use super::recurrent::{Description, KIND, Rnn};
use super::{Body, Dropout};
use crate::ModelFile;
use crate::layers::Builder;

/// Rows in a pass.
const ROWS: usize = 192;

pub struct RecurrentNetwork {
    rnn: Rnn,
    weights: Weights,
    /// The output layer alone.
    head: (Weights, [lichen_tensor::autodiff::Var; 2]),
}

impl RecurrentNetwork {
    pub fn from_file(file: &ModelFile) -> Result<Self, String> {
        let (Description { shape, sizes, end }, mut builder) = (file.description(KIND)?, Builder::new(0));
        let rnn = Rnn::new(&mut builder, shape, sizes, end);
        file.fill("", &mut builder.weights)?;
        let (weights, output, mut head) = (builder.weights, rnn.output(), Weights::default());
        let table = head.add("", Tensor::new(&weights[output.table][..sizes[1] * shape.width], shape.width));
        let bias = head.add("", weights[output.bias.expect("an RNN has one")].clone());
        Ok(Self { rnn, weights, head: (head, [table, bias]) })
    }

    fn logit(&self, vector: &[f32], piece: Piece) -> f32 {
        let (weights, [table, bias]) = &self.head;
        dot(vector, weights[*table].row(piece.index())) + weights[*bias][piece.index()]
    }
}

impl Scorer for RecurrentNetwork {
    type Source = [Piece];
    type Token = Piece;

    fn end(&self) -> Piece {
        self.rnn.description.end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        Box::new(RecurrentCursor { network: self, leaders: 2 * width + 4, nodes: Arena::default() })
    }
}

#[derive(Default)]
struct Node {
    /// The encoder's output.
    source: Option<Rc<Tensor>>,
    piece: Piece,
    /// These are empty until it is predicted.
    vector: Vec<f32>,
    states: Vec<Vec<f32>>,
    attention: Vec<f32>,
    best: Vec<(Piece, f32)>,
    log_total: f32,
}

struct RecurrentCursor<'a> {
    network: &'a RecurrentNetwork,
    leaders: usize,
    nodes: Arena<Node>,
}

impl RecurrentCursor<'_> {
    fn add(&mut self, parent: Option<State>, source: Option<Rc<Tensor>>, piece: Piece) -> State {
        let state = self.nodes.add(parent);
        self.nodes[state] = Node { source, piece, ..Node::default() };
        state
    }

    /// Either all have a predicted parent, or none has a parent.
    fn run(&mut self, states: &[State]) {
        let (RecurrentNetwork { rnn, weights, head }, nodes) = (self.network, &self.nodes);
        let (mut tape, width) = (Tape::off(weights), rnn.description.shape.width);
        let source = |state: &State| nodes[*state].source.as_ref().expect("a live state");
        let groups: Vec<&[State]> = states.chunk_by(|a, b| Rc::ptr_eq(source(a), source(b))).collect();
        let keys: Segments = groups.iter().map(|group| source(&group[0]).height()).collect();
        let gaze = Gaze::new(&groups.iter().map(|group| group.len()).collect(), &keys, 1, false);
        let mut stack = |rows: Vec<&[f32]>| tape.constant(Tensor::new(&rows.concat(), width));
        let sources = stack(groups.iter().map(|group| &source(&group[0])[..]).collect());
        let parents: Option<Vec<_>> = states.iter().map(|&state| Some(&nodes[nodes.parent(state)?].states)).collect();
        let from = parents.map(|parents| {
            (0..parents[0].len()).map(|at| stack(parents.iter().map(|all| &all[at][..]).collect())).collect::<Vec<_>>()
        });
        let inputs: Vec<_> = states.iter().map(|&state| vec![nodes[state].piece]).collect();
        let decoded = rnn.decode(&mut tape, (&inputs, from.as_deref()), (sources, &gaze), Dropout::default());

        let (mut last, [table, bias]) = (Tape::off(&head.0), head.1);
        let vectors = last.constant(tape[decoded.vectors].clone());
        let logits = last.affine(vectors, table, bias);
        for (row, (&state, [_, keys])) in states.iter().zip(gaze.sights()).enumerate() {
            let (node, mut leaders) = (&mut self.nodes[state], Leaders::new(self.leaders));
            let (whole, rest) = last[logits].row(row).as_chunks::<LANES>();
            leaders.absorb(0, whole.as_flattened());
            let rest: [f32; LANES] = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(f32::NEG_INFINITY));
            leaders.absorb(whole.len() * LANES, &rest);
            node.vector = tape[decoded.vectors].row(row).into();
            node.states = decoded.states.iter().map(|&layer| tape[layer].row(row).into()).collect();
            node.attention = tape[decoded.attention].row(row)[..keys].into();
            node.log_total = leaders.best()[0].0 + leaders.total().ln();
            let pieces = leaders.best().iter().map(|leader| Piece(leader.1));
            node.best = pieces.map(|piece| (piece, self.network.logit(&node.vector, piece) - node.log_total)).collect();
            node.best.sort_by(|a, b| b.1.total_cmp(&a.1));
            self.nodes.detach(state);
        }
    }
}

impl Cursor<[Piece], Piece> for RecurrentCursor<'_> {
    fn start(&mut self, sources: &[&[Piece]]) -> Vec<State> {
        if sources.is_empty() {
            return Vec::new();
        }
        let (RecurrentNetwork { rnn, weights, .. }, end) = (self.network, self.network.end());
        let (mut tape, width) = (Tape::off(weights), rnn.description.shape.width);
        let (encoded, bounds) = rnn.encode(&mut tape, sources, Dropout::default());
        let own =
            |rows: std::ops::Range<usize>| Tensor::new(&tape[encoded][rows.start * width..rows.end * width], width);
        bounds.ranges().map(|rows| self.add(None, Some(Rc::new(own(rows))), end)).collect()
    }

    fn advance(&mut self, state: State, piece: Piece) -> State {
        self.add(Some(state), self.nodes[state].source.clone(), piece)
    }

    fn predict(&mut self, states: &[State]) {
        for mut wave in self.nodes.waves(states, |node| node.vector.is_empty()) {
            wave.sort_by_key(|&state| self.nodes[state].source.as_ref().map(Rc::as_ptr));
            wave.chunks(ROWS).for_each(|rows| self.run(rows));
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
        self.nodes.retain(live, |node| node.source = None);
    }
}
