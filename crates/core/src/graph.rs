//! Weighted transducers as plain lists, which is how they pass between the crates.

use serde::{Deserialize, Serialize};

use crate::Word;

/// Any transducer. State 0 is the start.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Graph {
    pub states: u32,
    pub transitions: Vec<Transition>,
    /// The states where a path may end, each with the score of ending there.
    pub finals: Vec<(u32, f32)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Transition {
    pub from: u32,
    pub to: u32,
    /// What it reads, and what it writes.
    pub symbols: [Option<Word>; 2],
    pub score: f32,
}

/// All that a transducer can write for one input. Paths lead from node 0 to the last, through ever later nodes.
#[derive(Clone, Default)]
pub struct Trellis {
    pub nodes: usize,
    /// Sorted by where they start.
    pub edges: Vec<Edge>,
    /// The symbols that each label stands for.
    pub labels: Vec<Vec<Word>>,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub label: u32,
    pub score: f32,
}

impl Graph {
    /// A way that reads and writes any number of symbols, through new states where one transition cannot hold them.
    pub fn connect(&mut self, [mut from, to]: [u32; 2], strings: [&[Word]; 2], mut score: f32) {
        let steps = strings[0].len().max(strings[1].len()).max(1);
        for step in 0..steps {
            let next = if step + 1 == steps { to } else { self.states };
            self.states += u32::from(step + 1 < steps);
            let symbols = strings.map(|string| string.get(step).copied());
            self.transitions.push(Transition { from, to: next, symbols, score });
            from = next;
            score = 0.0;
        }
    }
}

impl Trellis {
    pub fn writes(&self, edge: &Edge) -> &[Word] {
        &self.labels[edge.label as usize]
    }

    /// An acceptor of its outputs.
    pub fn graph(&self) -> Graph {
        let states = self.nodes as u32;
        let mut graph = Graph { states, transitions: Vec::new(), finals: vec![(states - 1, 0.0)] };
        self.edges.iter().for_each(|edge| graph.connect([edge.from, edge.to], [self.writes(edge); 2], edge.score));
        graph
    }
}
