//! Weighted transducers as plain lists, which is how they pass between the crates.

use serde::{Deserialize, Serialize};

use crate::Word;

/// A weighted finite-state transducer of any shape. State 0 is the start.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Graph {
    /// The number of states.
    pub states: u32,
    /// The transitions of all states, in no particular order.
    pub transitions: Vec<Transition>,
    /// The states where a path may end, each with the score of ending there.
    pub finals: Vec<(u32, f32)>,
}

/// A transition of a [`Graph`], which reads and writes at most one symbol.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Transition {
    /// The state that it leaves.
    pub from: u32,
    /// The state that it enters.
    pub to: u32,
    /// The input and the output symbol, with `None` for epsilon.
    pub symbols: [Option<Word>; 2],
    /// The log weight, so higher is better.
    pub score: f32,
}

/// All that a transducer can write for one input. Paths lead from node 0 to the last, through ever later nodes.
#[derive(Clone, Default)]
pub struct Trellis {
    /// The number of nodes.
    pub nodes: usize,
    /// The edges, sorted by the node that they leave.
    pub edges: Vec<Edge>,
    /// The symbols that each label stands for.
    pub labels: Vec<Vec<Word>>,
}

/// An edge of a [`Trellis`].
#[derive(Clone, Copy)]
pub struct Edge {
    /// The node that it leaves.
    pub from: u32,
    /// The node that it enters, which is a later one.
    pub to: u32,
    /// The index of its output in [`Trellis::labels`].
    pub label: u32,
    /// The log weight, so higher is better.
    pub score: f32,
}

impl Graph {
    /// Adds a path that reads `input` and writes `output`, through new states where one transition cannot hold them.
    pub fn connect(&mut self, mut from: u32, to: u32, input: &[Word], output: &[Word], mut score: f32) {
        let steps = input.len().max(output.len()).max(1);
        for step in 0..steps {
            let next = if step + 1 == steps { to } else { self.states };
            self.states += u32::from(step + 1 < steps);
            let symbols = [input, output].map(|string| string.get(step).copied());
            self.transitions.push(Transition { from, to: next, symbols, score });
            from = next;
            score = 0.0;
        }
    }
}

impl Trellis {
    /// The output symbols of an edge.
    pub fn writes(&self, edge: &Edge) -> &[Word] {
        &self.labels[edge.label as usize]
    }

    /// The trellis as an acceptor of its outputs.
    pub fn graph(&self) -> Graph {
        let states = self.nodes as u32;
        let mut graph = Graph { states, transitions: Vec::new(), finals: vec![(states - 1, 0.0)] };
        for edge in &self.edges {
            graph.connect(edge.from, edge.to, self.writes(edge), self.writes(edge), edge.score);
        }
        graph
    }
}
