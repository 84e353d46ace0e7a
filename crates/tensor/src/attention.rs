//! Multi-head attention. Queries come already scaled.

use crate::lanes::{lines, lines_mut, pair, prefetch_near};
use crate::vector::softmax_inline;
use crate::{Aligned, LANES, Strided, matmul};

/// A batch's keys and values are far larger than the caches, so each row is asked for so many rows before its turn.
const AHEAD: usize = 2;

/// A row is `count` heads of `size` floats; `size` is a multiple of `LANES`.
#[derive(Clone, Copy)]
pub struct Heads {
    pub count: usize,
    pub size: usize,
    /// Whether keys and values are kept as bf16. A decoder reads them all at every step, and waits on memory for them.
    pub are_halved: bool,
}

impl Heads {
    pub fn width(self) -> usize {
        self.count * self.size
    }

    /// The floats that a position's key and value take up.
    pub fn kept_width(self) -> usize {
        if self.are_halved { self.width() } else { 2 * self.width() }
    }

    /// From a key followed by its value.
    pub fn keep(self, both: &[f32], kept: &mut [f32]) {
        if self.are_halved { halve(both, kept) } else { kept.copy_from_slice(both) }
    }
}

kernel! {
    /// Each of `halved` holds one of the first half of `values`, and one of the second.
    fn halve<V>(values: &[f32], halved: &mut [f32]) {
        let (first, second) = values.split_at(halved.len());
        for (cell, (&low, &high)) in halved.iter_mut().zip(first.iter().zip(second)) {
            *cell = pair(low, high);
        }
    }
}

kernel! {
    fn widen<V>(halved: &[f32], values: &mut [f32]) {
        let (first, second) = values.split_at_mut(halved.len());
        for ((low, high), &cell) in first.iter_mut().zip(second).zip(halved) {
            (*low, *high) = (f32::from_bits(cell.to_bits() << 16), f32::from_bits(cell.to_bits() & 0xffff_0000));
        }
    }
}

/// One sentence's keys and values, laid out for many queries.
#[derive(Default)]
pub struct Keys {
    /// For each head, keys as `[size, padded len]` and then values as `[len, size]`.
    values: Aligned,
    len: usize,
}

impl Keys {
    /// Each of `len` rows, `stride` apart, holds a position's key followed by its value.
    pub fn fill(&mut self, heads: Heads, rows: &[f32], stride: usize, len: usize) {
        let padded = len.next_multiple_of(LANES);
        self.len = len;
        self.values.resize(heads.kept_width() / 2 * (padded + len));
        let mut block = vec![0.0; heads.size * (padded + len)];
        let kept_block = self.values.len() / heads.count;
        for (head, kept) in self.values.chunks_exact_mut(kept_block).enumerate() {
            let (keys, values) = block.split_at_mut(heads.size * padded);
            for (position, value) in values.chunks_exact_mut(heads.size).enumerate() {
                let row = &rows[position * stride + head * heads.size..];
                for (line, key) in keys.chunks_exact_mut(padded).zip(row) {
                    line[position] = *key;
                }
                value.copy_from_slice(&row[heads.width()..][..heads.size]);
            }
            heads.keep(&block, kept);
        }
    }

    /// Attends with one head's `count` queries and writes that head's output. `bias(query, scores)` may add to the
    /// scores. `weights` is left holding a row of attention for each query, `len` rounded up to `LANES` apart.
    pub fn attend(
        &self,
        (heads, head): (Heads, usize),
        (queries, count): (Strided, usize),
        (out, out_step): (&mut [f32], usize),
        weights: &mut Aligned,
        bias: impl Fn(usize, &mut [f32]),
    ) {
        let padded = self.len.next_multiple_of(LANES);
        let mut blocks = self.values.chunks_exact(self.values.len() / heads.count).skip(head);
        let mut block = blocks.next().expect("one of its heads");
        weights.resize(count * padded + if heads.are_halved { 2 * block.len() } else { 0 });
        let (all, widened) = weights.split_at_mut(count * padded);
        if heads.are_halved {
            widen(block, widened);
            block = widened;
        }
        prefetch_near(blocks.next().unwrap_or_default());
        let (keys, values) = block.split_at(heads.size * padded);
        matmul(queries, Strided::rows(keys, padded), all, padded, [count, heads.size, padded]);
        for (query, scores) in all.chunks_exact_mut(padded).enumerate() {
            bias(query, &mut scores[..self.len]);
            crate::softmax(scores, self.len);
        }
        matmul(
            Strided::rows(all, padded),
            Strided::rows(values, heads.size),
            out,
            out_step,
            [count, self.len, heads.size],
        );
        weights.resize(count * padded);
    }
}

kernel! {
    /// One query over scattered rows, each as `Heads::keep` wrote it, so that hypotheses share their ancestors' rows
    /// and nothing is copied. `bias` is empty, or holds a float for each row and head.
    pub fn attend_to_rows<V>(heads: Heads, query: &[f32], rows: &[&[f32]], bias: &[f32], weights: &mut Aligned, out: &mut [f32]) {
        let padded = rows.len().next_multiple_of(LANES);
        weights.resize(heads.count * padded);
        let (weights, query, per_head) = (&mut **weights, lines(&query[..heads.width()]), heads.size / LANES);
        rows.iter().take(AHEAD).for_each(|row| prefetch_near(row));
        for (position, row) in rows.iter().enumerate() {
            prefetch_near(rows.get(position + AHEAD).copied().unwrap_or_default());
            for (head, (query, key)) in query.chunks_exact(per_head).zip(lines(row).chunks_exact(per_head)).enumerate() {
                let mut sum = V::splat(0.0);
                for (query, key) in query.iter().zip(key) {
                    let key = if heads.are_halved { V::load(key).low_half() } else { V::load(key) };
                    sum = V::load(query).mul_add(key, sum);
                }
                weights[head * padded + position] = sum.sum() + bias.get(position * heads.count + head).unwrap_or(&0.0);
            }
        }
        for scores in weights.chunks_exact_mut(padded) {
            softmax_inline::<V>(scores, rows.len());
        }
        let out = lines_mut(&mut out[..heads.width()]);
        out.fill([0.0; LANES]);
        for (position, row) in rows.iter().enumerate() {
            let values = lines(&row[heads.kept_width() - heads.width()..]).chunks_exact(per_head);
            for (head, (out, value)) in out.chunks_exact_mut(per_head).zip(values).enumerate() {
                let weight = V::splat(weights[head * padded + position]);
                for (out, value) in out.iter_mut().zip(value) {
                    let value = if heads.are_halved { V::load(value).high_half() } else { V::load(value) };
                    *out = weight.mul_add(value, V::load(out)).line();
                }
            }
        }
    }
}
