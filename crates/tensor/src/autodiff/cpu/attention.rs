//! Attention, a pair and a head at a time.

use rayon::prelude::*;

use super::{Addend, Packed, View, by_rows, multiply_serial, vectors};
use crate::autodiff::mask::Block;
use crate::autodiff::{Arithmetic, AttentionMask, CachedAttention, KvCache, Segments, Tensor};
use crate::dot;

impl AttentionMask {
    fn rows(&self, block: Block) -> &Segments {
        if block == Block::Keys { &self.keys } else { &self.queries }
    }

    fn view<'a>(&self, (block, x): (Block, &'a Tensor), pair: usize, head: usize) -> View<'a> {
        let rows = self.rows(block).range(pair);
        let size = x.width() / self.heads;
        let columns = if block == Block::Weights { self.keys.range(pair).len() } else { size };
        View::new(&x[rows.start * x.width() + head * size..], [rows.len(), columns], x.width())
    }

    pub(super) fn add_blocks(&self, block: Block, sum: &mut Tensor, [left, right]: [(Block, &Tensor); 2]) {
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
                let mut product = Tensor::uninitialized([a.shape()[0], b.shape()[1]]);
                multiply_serial(a, &Packed::new(b, Arithmetic::F32), &mut product, Addend::Zero);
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

pub fn masked_softmax(scores: &Tensor, factor: f32, mask: &AttentionMask) -> Tensor {
    let mut y = Tensor::zeros(scores.shape());
    let visible_keys = mask.visible_keys();
    let longest = mask.longest;
    by_rows(&mut y, longest, 8 * longest, |first, y| {
        let mut scaled = vec![0.0; longest];
        for (at, y) in (first..).zip(y.chunks_exact_mut(longest)) {
            let scaled = &mut scaled[..visible_keys[at / mask.heads][1]];
            scaled.iter_mut().zip(&scores[at * longest..]).for_each(|(to, from)| *to = factor * from);
            softmax(y, scaled);
        }
    });
    y
}

pub fn cached_attention(
    lookup: &CachedAttention,
    queries: &Tensor,
    bias: Option<&Tensor>,
    mut attention_sums: Option<&mut Tensor>,
) -> Tensor {
    let CachedAttention { caches, slot_table, heads, factor } = *lookup;
    let [keys, values] = caches.each_ref().map(KvCache::rows);
    let size = queries.width() / heads;
    let mut y = Tensor::zeros(queries.shape());
    let mut weights = vec![0.0; slot_table.longest];
    for (at, (y, query)) in y.chunks_exact_mut(size).zip(queries.chunks_exact(size)).enumerate() {
        let row = at / heads;
        let head = at % heads;
        let [first, len] = slot_table.spans[at / heads].map(|end| end as usize);
        let slots = &slot_table.slots[first..][..len];
        let score = |(key, &slot): (usize, &u32)| {
            factor * dot(query, &keys.row(slot as usize)[head * size..][..size])
                + bias.map_or(0.0, |bias| bias.row(key)[head])
        };
        softmax(&mut weights, &slots.iter().enumerate().map(score).collect::<Vec<_>>());
        for (&slot, &weight) in slots.iter().zip(&weights) {
            vectors::add(y, &values.row(slot as usize)[head * size..], weight);
        }
        attention_sums
            .iter_mut()
            .for_each(|attention_sums| vectors::add(attention_sums.row_mut(row), &weights[..len], 1.0));
    }
    y
}
