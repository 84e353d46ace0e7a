//! Multi-head attention. Queries come already scaled.

use crate::lanes::{lines, lines_mut};
use crate::vector::softmax_inline;
use crate::{Aligned, LANES, Strided, matmul};

/// A row is `count` heads of `size` floats; `size` is a multiple of `LANES`.
#[derive(Clone, Copy)]
pub struct Heads {
    pub count: usize,
    pub size: usize,
}

impl Heads {
    pub fn width(self) -> usize {
        self.count * self.size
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
        self.values.resize(heads.width() * (padded + len));
        for (head, block) in self.values.chunks_exact_mut(heads.size * (padded + len)).enumerate() {
            let (keys, values) = block.split_at_mut(heads.size * padded);
            keys.fill(0.0);
            for (position, value) in values.chunks_exact_mut(heads.size).enumerate() {
                let row = &rows[position * stride + head * heads.size..];
                for (line, key) in keys.chunks_exact_mut(padded).zip(row) {
                    line[position] = *key;
                }
                value.copy_from_slice(&row[heads.width()..][..heads.size]);
            }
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
        let (keys, values) = self.values[head * heads.size * (padded + self.len)..].split_at(heads.size * padded);
        weights.resize(count * padded);
        matmul(queries, Strided::rows(keys, padded), weights, padded, [count, heads.size, padded]);
        for (query, scores) in weights.chunks_exact_mut(padded).enumerate() {
            bias(query, &mut scores[..self.len]);
            crate::softmax(scores, self.len);
        }
        let shape = [count, self.len, heads.size];
        matmul(Strided::rows(weights, padded), Strided::rows(values, heads.size), out, out_step, shape);
    }
}

kernel! {
    /// One query over scattered rows, each a key followed by its value, so that hypotheses share their ancestors' rows
    /// and nothing is copied. `bias` is empty, or holds a float for each row and head.
    pub fn attend_to_rows<V>(heads: Heads, query: &[f32], rows: &[&[f32]], bias: &[f32], weights: &mut Aligned, out: &mut [f32]) {
        let padded = rows.len().next_multiple_of(LANES);
        weights.resize(heads.count * padded);
        let (weights, query, per_head) = (&mut **weights, lines(&query[..heads.width()]), heads.size / LANES);
        for (position, row) in rows.iter().enumerate() {
            for (head, (query, key)) in query.chunks_exact(per_head).zip(lines(row).chunks_exact(per_head)).enumerate() {
                let mut sum = V::splat(0.0);
                for (query, key) in query.iter().zip(key) {
                    sum = V::load(query).mul_add(V::load(key), sum);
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
            let values = lines(&row[heads.width()..]).chunks_exact(per_head);
            for (head, (out, value)) in out.chunks_exact_mut(per_head).zip(values).enumerate() {
                let weight = V::splat(weights[head * padded + position]);
                for (out, value) in out.iter_mut().zip(value) {
                    *out = weight.mul_add(V::load(value), V::load(out)).line();
                }
            }
        }
    }
}
