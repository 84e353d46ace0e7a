//! The decoder as a cursor.

use std::sync::Arc;

use lichen_core::{Arena, Cursor, Piece, State};

use super::config::Family;
use super::encoder::{Encoded, encode};
use super::step::{Node, Step, Workspace};
use super::{Lockstep, Network};

/// Rows in a pass. More would push the activations out of the cache.
const ROWS: usize = 256;

pub struct Decoder<'a> {
    network: &'a Network,
    nodes: Arena<Node>,
    workspace: Workspace,
    lockstep: Option<Lockstep>,
    /// See [`Step::top_k`].
    top_k: usize,
    sentences: usize,
}

impl Drop for Decoder<'_> {
    fn drop(&mut self) {
        if let Some(lockstep) = &self.lockstep {
            lockstep.leave(&mut self.workspace);
        }
    }
}

impl<'a> Decoder<'a> {
    pub fn new(network: &'a Network, width: usize) -> Self {
        Self {
            network,
            nodes: Arena::default(),
            workspace: Workspace::default(),
            lockstep: Lockstep::join(),
            top_k: 2 * width + 4,
            sentences: 0,
        }
    }

    fn add(
        &mut self,
        parent: Option<State>,
        piece: Piece,
        position: usize,
        sentence: Option<Arc<Encoded>>,
        serial: usize,
    ) -> State {
        assert!(position < self.network.config.positions, "callers stop outputs at `longest`");
        let state = self.nodes.add(parent);
        let node = &mut self.nodes[state];
        node.sentence = sentence;
        node.serial = serial;
        node.piece = piece;
        node.position = position;
        node.predicted = false;
        state
    }

    fn run(&mut self, rows: &[State]) {
        let nodes = std::mem::take(&mut self.nodes);
        let mut step = Step { network: self.network.clone(), nodes, rows: rows.to_vec(), top_k: self.top_k };
        match &self.lockstep {
            Some(lockstep) => step = lockstep.run(step, &mut self.workspace),
            None => self.workspace.run(std::slice::from_mut(&mut step)),
        }
        self.nodes = step.nodes;
    }

    /// Every logit of a predicted state, exactly.
    pub fn logits(&self, state: State) -> Vec<f32> {
        let output = &self.network.output;
        (0..output.biases.len() as u32)
            .map(|index| output.exact_logit(&self.nodes[state].hidden, Piece(index)))
            .collect()
    }
}

impl Cursor<[Piece], Piece> for Decoder<'_> {
    fn start(&mut self, sources: &[&[Piece]]) -> Vec<State> {
        let network = self.network;
        let encoded = match network.config.family {
            Family::Gpt2(_) => vec![None; sources.len()],
            _ => encode(network, &mut self.workspace.pass, sources).into_iter().map(|one| Some(one.into())).collect(),
        };
        let begin = |encoded| {
            self.sentences += 1;
            let root = self.add(None, network.config.start, 0, encoded, self.sentences);
            network.target_prefix.iter().fold(root, |state, &piece| self.advance(state, piece))
        };
        encoded.into_iter().map(begin).collect()
    }

    fn advance(&mut self, state: State, piece: Piece) -> State {
        let parent = &self.nodes[state];
        self.add(Some(state), piece, parent.position + 1, parent.sentence.clone(), parent.serial)
    }

    fn predict(&mut self, states: &[State]) {
        let mut rows = Vec::new();
        for &state in states {
            let mut next = Some(state);
            while let Some(state) = next.filter(|&state| !self.nodes[state].predicted) {
                self.nodes[state].predicted = true;
                rows.push(state);
                next = self.nodes.parent(state);
            }
        }
        rows.sort_by_key(|&row| (self.nodes[row].serial, self.nodes[row].position));
        let even = rows.len().div_ceil(rows.len().div_ceil(ROWS).max(1)).max(1);
        rows.chunks(even).for_each(|rows| self.run(rows));
    }

    fn log_prob(&self, state: State, piece: Piece) -> f32 {
        let node = &self.nodes[state];
        self.network.output.exact_logit(&node.hidden, piece) - node.log_total
    }

    fn best(&self, state: State) -> &[(Piece, f32)] {
        &self.nodes[state].best
    }

    fn attention(&self, state: State) -> &[f32] {
        &self.nodes[state].attention
    }

    fn describe(&self, state: State, features: &mut Vec<f32>) {
        features.extend(&*self.nodes[state].hidden);
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes.retain(live, |node| node.sentence = None);
    }
}
