//! Attention on the tape: in three steps, so that a model can read or replace the weights, or in one over a KV cache.

use super::backend::{ScatterIndex, Window};
use super::list::IndexList;
use super::mask::Block;
use super::{AttentionMask, CachedAttention, KvCache, Slots, Tape, Tensor, Var};

impl Tape<'_> {
    /// Each head's dot products of queries and keys, `[query rows, heads × longest]`. Every sequence has a key.
    pub fn attention_scores(&mut self, queries: Var, keys: Var, mask: &AttentionMask) -> Var {
        let mut y = Tensor::zeros([mask.queries.total(), mask.heads * mask.longest]);
        let mask = mask.clone();
        let sides = [(Block::Queries, queries), (Block::Keys, keys)];
        self.backend.add_blocks(&mask, Block::Weights, &mut y, sides.map(|(block, var)| (block, &self[var])));
        self.record(y, move |tape, dy, grads| {
            for [(block, own), (other_block, other)] in [sides, [sides[1], sides[0]]] {
                let Some(grad) = grads.grad_mut(own) else { continue };
                tape.backend.add_blocks(&mask, block, grad, [(Block::Weights, dy), (other_block, &tape[other])]);
            }
        })
    }

    /// The softmax of `factor` times each head's scores, over the keys that the query may see.
    pub fn masked_softmax(&mut self, scores: Var, factor: f32, mask: &AttentionMask) -> Var {
        let longest = mask.longest;
        self.record(self.backend.masked_softmax(&self[scores], factor, mask), move |tape, dy, grads| {
            let Some(dx) = grads.grad_mut(scores) else { return };
            tape.backend.softmax_backward(dx, tape.last(), dy, factor, longest);
        })
    }

    /// Each head's weighted sum of its columns of `values`, which has a row for each key.
    pub fn attend(&mut self, weights: Var, values: Var, mask: &AttentionMask) -> Var {
        use Block::*;
        let mut y = Tensor::zeros([mask.queries.total(), self[values].width()]);
        let mask = mask.clone();
        self.backend.add_blocks(&mask, Queries, &mut y, [(Weights, &self[weights]), (Keys, &self[values])]);
        self.record(y, move |tape, dy, grads| {
            if let Some(grad) = grads.grad_mut(weights) {
                tape.backend.add_blocks(&mask, Weights, grad, [(Queries, dy), (Keys, &tape[values])]);
            }
            if let Some(grad) = grads.grad_mut(values) {
                tape.backend.add_blocks(&mask, Keys, grad, [(Weights, &tape[weights]), (Queries, dy)]);
            }
        })
    }

    /// Writes each row of `x` to its slot of the cache, which grows as needed.
    pub fn write_cache(&self, x: Var, kv_cache: &mut KvCache, Slots(slots): &Slots) {
        let needed = slots.iter().max().map_or(0, |&last| last as usize + 1);
        let width = self[x].width();
        assert_eq!(slots.len(), self[x].height());
        let rows = kv_cache.0.get_or_insert_with(|| self.backend.uninitialized([needed, width]));
        if rows.height() < needed {
            let mut larger = self.backend.uninitialized([2 * needed, width]);
            let all = Window { start: 0, step: 0 };
            self.backend.move_block(&mut larger, all, rows, all, [1, rows.len()], false);
            *rows = larger;
        }
        self.backend.place_rows(rows, &self[x], slots);
    }

    /// The cache's rows at these slots, as a constant.
    pub fn read_cache(&mut self, kv_cache: &KvCache, slots: impl Iterator<Item = u32>) -> Var {
        let pairs = (0..).zip(slots).map(<[u32; 2]>::from).collect::<IndexList<_>>();
        let width = kv_cache.rows().width();
        let mut y = Tensor::zeros([pairs.len(), width]);
        self.backend.scatter(&mut y, kv_cache.rows(), ScatterIndex { pairs: &pairs, side: 0, factors: None, width });
        self.constant(y)
    }

    /// Attends to cached keys and values, for inference. `bias[longest, heads]` is added to the scores, and every
    /// head's weights are added to `attention_sums[queries, longest]`.
    pub fn cached_attention(
        &mut self,
        lookup: &CachedAttention,
        queries: Var,
        bias: Option<Var>,
        attention_sums: Option<&mut Tensor>,
    ) -> Var {
        assert_eq!(self[queries].height(), lookup.slot_table.spans.len());
        self.constant(self.backend.cached_attention(
            lookup,
            &self[queries],
            bias.map(|bias| &self[bias]),
            attention_sums,
        ))
    }
}
