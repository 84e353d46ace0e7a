//! Attention within each pair of a batch, in three steps, so that a model can read or replace the weights.

use super::{Segments, Tape, Tensor, Var};

/// Which rows attend to which. Scores and weights are `[query rows, heads × longest]`, with zeros where there is no key.
#[derive(Clone)]
pub struct Gaze {
    pub queries: Segments,
    pub keys: Segments,
    pub heads: usize,
    /// Whether a query sees only the keys up to its own place.
    pub is_causal: bool,
    pub longest: usize,
}

/// What a matrix has for one pair and head.
#[derive(Clone, Copy, PartialEq)]
pub enum Block {
    Queries,
    Keys,
    Weights,
}

impl Gaze {
    pub fn new(queries: &Segments, keys: &Segments, heads: usize, is_causal: bool) -> Self {
        assert_eq!(queries.count(), keys.count());
        let longest = keys.ranges().map(|keys| keys.len()).max().unwrap_or(1);
        Self { queries: queries.clone(), keys: keys.clone(), heads, is_causal, longest }
    }

    /// For each query row, its place in its pair and how many keys it sees.
    pub fn sights(&self) -> Vec<[usize; 2]> {
        let pairs = self.queries.ranges().zip(self.keys.ranges());
        let sight = |at: usize, keys: usize| [at, if self.is_causal { at + 1 } else { keys }];
        pairs.flat_map(|(queries, keys)| (0..queries.len()).map(move |at| sight(at, keys.len()))).collect()
    }
}

impl Tape<'_> {
    /// Each head's dot products. No pair is without keys.
    pub fn scores(&mut self, queries: Var, keys: Var, gaze: &Gaze) -> Var {
        let mut y = Tensor::zeros([gaze.queries.total(), gaze.heads * gaze.longest]);
        let gaze = gaze.clone();
        let sides = [(Block::Queries, queries), (Block::Keys, keys)];
        self.backend.add_blocks(&gaze, (Block::Weights, &mut y), sides.map(|(block, var)| (block, &self[var])));
        self.record(y, move |tape, dy, slopes| {
            for [(block, own), (other_block, other)] in [sides, [sides[1], sides[0]]] {
                let Some(slope) = slopes.sum(own) else { continue };
                tape.backend.add_blocks(&gaze, (block, slope), [(Block::Weights, dy), (other_block, &tape[other])]);
            }
        })
    }

    /// The softmax of `factor` times each head's scores, over the keys that the query sees.
    pub fn weigh(&mut self, scores: Var, factor: f32, gaze: &Gaze) -> Var {
        let longest = gaze.longest;
        self.record(self.backend.weigh(&self[scores], factor, gaze), move |tape, dy, slopes| {
            let Some(dx) = slopes.sum(scores) else { return };
            tape.backend.add_weight_slopes(dx, [tape.last(), dy], factor, longest);
        })
    }

    /// Each head's weighted sum of its columns of `values`, which has a row for each key.
    pub fn attend(&mut self, weights: Var, values: Var, gaze: &Gaze) -> Var {
        use Block::*;
        let mut y = Tensor::zeros([gaze.queries.total(), self[values].width()]);
        let gaze = gaze.clone();
        self.backend.add_blocks(&gaze, (Queries, &mut y), [(Weights, &self[weights]), (Keys, &self[values])]);
        self.record(y, move |tape, dy, slopes| {
            if let Some(slope) = slopes.sum(weights) {
                tape.backend.add_blocks(&gaze, (Weights, slope), [(Queries, dy), (Keys, &tape[values])]);
            }
            if let Some(slope) = slopes.sum(values) {
                tape.backend.add_blocks(&gaze, (Keys, slope), [(Weights, &tape[weights]), (Queries, dy)]);
            }
        })
    }
}
