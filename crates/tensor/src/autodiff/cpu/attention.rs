//! Attention, a pair and a head at a time.

use rayon::prelude::*;

use super::{Onto, Packed, View, by_rows, multiply_alone, vectors};
use crate::autodiff::attention::Block;
use crate::autodiff::{Arithmetic, Gaze, KvCache, Lookup, Segments, Tensor};
use crate::dot;

impl Gaze {
    fn rows(&self, block: Block) -> &Segments {
        if block == Block::Keys { &self.keys } else { &self.queries }
    }

    fn view<'a>(&self, (block, x): (Block, &'a Tensor), pair: usize, head: usize) -> View<'a> {
        let rows = self.rows(block).range(pair);
        let size = x.width() / self.heads;
        let columns = if block == Block::Weights { self.keys.range(pair).len() } else { size };
        View::new(&x[rows.start * x.width() + head * size..], [rows.len(), columns], x.width())
    }

    pub(super) fn add_blocks(&self, (block, sum): (Block, &mut Tensor), [left, right]: [(Block, &Tensor); 2]) {
        let width = sum.width();
        self.rows(block).split(sum, width).into_par_iter().enumerate().for_each(|(pair, sum)| {
            for head in 0..self.heads {
                let a = self.view(left, pair, head);
                let b = self.view(right, pair, head);
                let (a, b) = match block {
                    Block::Weights => (a, b.transposed()),
                    Block::Queries => (a, b),
                    Block::Keys => (a.transposed(), b),
                };
                let mut product = Tensor::stale([a.shape()[0], b.shape()[1]]);
                multiply_alone(a, &Packed::new(b, Arithmetic::F32), &mut product, Onto::Zero);
                for (to, from) in sum.chunks_exact_mut(width).zip(product.rows()) {
                    vectors::add(&mut to[head * width / self.heads..], from, 1.0);
                }
            }
        });
    }
}

fn softmax(to: &mut [f32], scores: &[f32]) {
    vectors::scaled_exp(&mut to[..scores.len()], false, scores, vectors::log_sum_exp(scores), 1.0);
}

pub fn weigh(scores: &Tensor, factor: f32, gaze: &Gaze) -> Tensor {
    let mut y = Tensor::zeros(scores.shape());
    let sights = gaze.sights();
    let longest = gaze.longest;
    by_rows(&mut y, longest, 8 * longest, |first, y| {
        let mut scaled = vec![0.0; longest];
        for (at, y) in (first..).zip(y.chunks_exact_mut(longest)) {
            let scaled = &mut scaled[..sights[at / gaze.heads][1]];
            scaled.iter_mut().zip(&scores[at * longest..]).for_each(|(to, from)| *to = factor * from);
            softmax(y, scaled);
        }
    });
    y
}

pub fn look_up(lookup: &Lookup, queries: &Tensor, bias: Option<&Tensor>, mut looks: Option<&mut Tensor>) -> Tensor {
    let Lookup { shelves, sight, heads, factor } = *lookup;
    let [keys, values] = shelves.each_ref().map(KvCache::rows);
    let size = queries.width() / heads;
    let mut y = Tensor::zeros(queries.shape());
    let mut weights = vec![0.0; sight.longest];
    for (at, (y, query)) in y.chunks_exact_mut(size).zip(queries.chunks_exact(size)).enumerate() {
        let row = at / heads;
        let head = at % heads;
        let [first, len] = sight.spans[at / heads].map(|end| end as usize);
        let slots = &sight.slots[first..][..len];
        let score = |(key, &slot): (usize, &u32)| {
            factor * dot(query, &keys.row(slot as usize)[head * size..][..size])
                + bias.map_or(0.0, |bias| bias.row(key)[head])
        };
        softmax(&mut weights, &slots.iter().enumerate().map(score).collect::<Vec<_>>());
        for (&slot, &weight) in slots.iter().zip(&weights) {
            vectors::add(y, &values.row(slot as usize)[head * size..], weight);
        }
        looks.iter_mut().for_each(|looks| vectors::add(looks.row_mut(row), &weights[..len], 1.0));
    }
    y
}
