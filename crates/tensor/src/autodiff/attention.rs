//! Attention within each pair of a batch, in three steps, so that a model can read or replace the weights.

use rayon::prelude::*;

use super::cpu::{self, Onto, Packed, View};
use super::{Arithmetic, Segments, Tape, Tensor, Var};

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
enum Block {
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

    fn rows(&self, block: Block) -> &Segments {
        if block == Block::Keys { &self.keys } else { &self.queries }
    }

    fn view<'a>(&self, (block, x): (Block, &'a Tensor), pair: usize, head: usize) -> View<'a> {
        let (rows, size) = (self.rows(block).range(pair), x.width() / self.heads);
        let columns = if block == Block::Weights { self.keys.range(pair).len() } else { size };
        View::new(&x[rows.start * x.width() + head * size..], [rows.len(), columns], x.width())
    }

    /// Adds to each block of `sum` the product of the other two kinds.
    fn add_products(&self, (block, sum): (Block, &mut Tensor), left: (Block, &Tensor), right: (Block, &Tensor)) {
        let width = sum.width();
        self.rows(block).split(sum, width).into_par_iter().enumerate().for_each(|(pair, sum)| {
            for head in 0..self.heads {
                let (a, b) = (self.view(left, pair, head), self.view(right, pair, head));
                let (a, b) = match block {
                    Block::Weights => (a, b.transposed()),
                    Block::Queries => (a, b),
                    Block::Keys => (a.transposed(), b),
                };
                let mut product = Tensor::stale([a.shape()[0], b.shape()[1]]);
                cpu::multiply_alone(a, &Packed::new(b, Arithmetic::F32), &mut product, Onto::Zero);
                for (to, from) in sum.chunks_exact_mut(width).zip(product.rows()) {
                    cpu::add(&mut to[head * width / self.heads..], from, 1.0);
                }
            }
        });
    }
}

impl Tape<'_> {
    /// Each head's dot products. No pair is without keys.
    pub fn scores(&mut self, queries: Var, keys: Var, gaze: &Gaze) -> Var {
        let (mut y, gaze) = (Tensor::zeros([gaze.queries.total(), gaze.heads * gaze.longest]), gaze.clone());
        gaze.add_products((Block::Weights, &mut y), (Block::Queries, &self[queries]), (Block::Keys, &self[keys]));
        self.record(y, move |tape, dy, slopes| {
            let sides = [(Block::Queries, queries), (Block::Keys, keys)];
            for [(block, own), (other_block, other)] in [sides, [sides[1], sides[0]]] {
                let Some(slope) = slopes.sum(own) else { continue };
                gaze.add_products((block, slope), (Block::Weights, dy), (other_block, &tape[other]));
            }
        })
    }

    /// The softmax of `factor` times each head's scores, over the keys that the query sees.
    pub fn weigh(&mut self, scores: Var, factor: f32, gaze: &Gaze) -> Var {
        let (x, sights, (heads, longest)) = (&self[scores], gaze.sights(), (gaze.heads, gaze.longest));
        let mut y = Tensor::zeros(x.shape());
        cpu::by_rows(&mut y, longest, 8 * longest, |first, y| {
            let mut scaled = vec![0.0; longest];
            for (at, y) in (first..).zip(y.chunks_exact_mut(longest)) {
                let scaled = &mut scaled[..sights[at / heads][1]];
                scaled.iter_mut().zip(&x[at * longest..]).for_each(|(to, from)| *to = factor * from);
                cpu::scaled_exp(&mut y[..scaled.len()], false, scaled, cpu::log_sum_exp(scaled), 1.0);
            }
        });
        self.record(y, move |tape, dy, slopes| {
            let (Some(dx), y) = (slopes.sum(scores), tape.last()) else { return };
            for (dx, (y, dy)) in dx.chunks_exact_mut(longest).zip(y.chunks_exact(longest).zip(dy.chunks_exact(longest)))
            {
                let mean: f32 = y.iter().zip(dy).map(|(y, dy)| y * dy).sum();
                dx.iter_mut().zip(y.iter().zip(dy)).for_each(|(dx, (y, dy))| *dx += factor * y * (dy - mean));
            }
        })
    }

    /// Each head's weighted sum of its columns of `values`, which has a row for each key.
    pub fn attend(&mut self, weights: Var, values: Var, gaze: &Gaze) -> Var {
        let (mut y, gaze) = (Tensor::zeros([gaze.queries.total(), self[values].width()]), gaze.clone());
        gaze.add_products((Block::Queries, &mut y), (Block::Weights, &self[weights]), (Block::Keys, &self[values]));
        self.record(y, move |tape, dy, slopes| {
            if let Some(slope) = slopes.sum(weights) {
                gaze.add_products((Block::Weights, slope), (Block::Queries, dy), (Block::Keys, &tape[values]));
            }
            if let Some(slope) = slopes.sum(values) {
                gaze.add_products((Block::Keys, slope), (Block::Weights, &tape[weights]), (Block::Queries, dy));
            }
        })
    }
}
