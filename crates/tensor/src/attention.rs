//! Multi-head attention. Queries come already scaled.

use crate::lanes::{lines, lines_mut, pair, prefetch_near};
use crate::vector::softmax_inline;
use crate::{Aligned, LANES, Strided, matmul};

/// How many rows ahead keys and values are prefetched, since a batch's are far larger than the caches.
const AHEAD: usize = 2;

/// How a row of queries, keys or values is split into attention heads.
#[derive(Clone, Copy, Default)]
pub struct Heads {
    /// The number of heads.
    pub count: usize,
    /// The floats in each head, a multiple of [`LANES`].
    pub size: usize,
    /// Whether keys and values are cached as bf16. A decoder reads them all at every step, and waits on memory for
    /// them.
    pub is_bf16: bool,
}

impl Heads {
    /// The floats in a row of all the heads.
    pub fn width(self) -> usize {
        self.count * self.size
    }

    /// The floats that one position's key and value take up in a cache.
    pub fn cache_width(self) -> usize {
        if self.is_bf16 { self.width() } else { 2 * self.width() }
    }

    /// Writes `both`, a key followed by its value, into a cache's row, in the cache's precision.
    pub fn store(self, both: &[f32], kept: &mut [f32]) {
        if self.is_bf16 { pack_bf16(both, kept) } else { kept.copy_from_slice(both) }
    }
}

kernel! {
    /// Packs each value of the first half of `values` with its counterpart in the second, as two bf16.
    fn pack_bf16<V>(values: &[f32], halved: &mut [f32]) {
        let (first, second) = values.split_at(halved.len());
        for (cell, (&low, &high)) in halved.iter_mut().zip(first.iter().zip(second)) {
            *cell = pair(low, high);
        }
    }
}

kernel! {
    fn unpack_bf16<V>(halved: &[f32], values: &mut [f32]) {
        let (first, second) = values.split_at_mut(halved.len());
        for ((low, high), &cell) in first.iter_mut().zip(second).zip(halved) {
            (*low, *high) = (f32::from_bits(cell.to_bits() << 16), f32::from_bits(cell.to_bits() & 0xffff_0000));
        }
    }
}

/// One sentence's keys and values, laid out for many queries.
#[derive(Default)]
pub struct PackedKv {
    heads: Heads,

    /// Each head's keys as `[size, padded len]`, and then its values as `[len, size]`.
    values: Aligned,
    len: usize,
}

/// Rows to be written within a slice.
pub struct StridedMut<'a> {
    /// The values from the start of the first row on.
    pub values: &'a mut [f32],
    /// The distance between the starts of two rows.
    pub row_step: usize,
}

impl PackedKv {
    /// Packs `len` rows, `stride` apart, each of which holds a position's key followed by its value.
    pub fn fill(&mut self, heads: Heads, rows: &[f32], stride: usize, len: usize) {
        let padded = len.next_multiple_of(LANES);
        self.heads = heads;
        self.len = len;
        self.values.resize(heads.cache_width() / 2 * (padded + len));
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
            heads.store(&block, kept);
        }
    }

    /// Attends with one head's `count` queries and writes that head's output, `[count, size]`. `bias(query, scores)`
    /// may add to the scores. `weights` is left holding the attention, `[count, len rounded up to LANES]`.
    pub fn attend(
        &self,
        head: usize,
        queries: Strided,
        count: usize,
        out: StridedMut,
        weights: &mut Aligned,
        bias: impl Fn(usize, &mut [f32]),
    ) {
        let heads = self.heads;
        let padded = self.len.next_multiple_of(LANES);
        let mut blocks = self.values.chunks_exact(self.values.len() / heads.count).skip(head);
        let mut block = blocks.next().expect("one of its heads");
        weights.resize(count * padded + if heads.is_bf16 { 2 * block.len() } else { 0 });
        let (all, widened) = weights.split_at_mut(count * padded);
        if heads.is_bf16 {
            unpack_bf16(block, widened);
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
            out.values,
            out.row_step,
            [count, self.len, heads.size],
        );
        weights.resize(count * padded);
    }
}

kernel! {
    /// Attends with one query to scattered rows, each as [`Heads::store`] wrote it, so that hypotheses share their
    /// ancestors' rows and nothing is copied. `bias` is empty, or `[rows, heads]`.
    pub fn attend_to_rows<V>(heads: Heads, query: &[f32], rows: &[&[f32]], bias: &[f32], weights: &mut Aligned, out: &mut [f32]) {
        let padded = rows.len().next_multiple_of(LANES);
        weights.resize(heads.count * padded);
        let weights = &mut **weights;
        let query = lines(&query[..heads.width()]);
        let per_head = heads.size / LANES;
        rows.iter().take(AHEAD).for_each(|row| prefetch_near(row));
        for (position, row) in rows.iter().enumerate() {
            prefetch_near(rows.get(position + AHEAD).copied().unwrap_or_default());
            for (head, (query, key)) in query.chunks_exact(per_head).zip(lines(row).chunks_exact(per_head)).enumerate() {
                let mut sum = V::splat(0.0);
                for (query, key) in query.iter().zip(key) {
                    let key = if heads.is_bf16 { V::load(key).low_half() } else { V::load(key) };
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
            let values = lines(&row[heads.cache_width() - heads.width()..]).chunks_exact(per_head);
            for (head, (out, value)) in out.chunks_exact_mut(per_head).zip(values).enumerate() {
                let weight = V::splat(weights[head * padded + position]);
                for (out, value) in out.iter_mut().zip(value) {
                    let value = if heads.is_bf16 { V::load(value).high_half() } else { V::load(value) };
                    *out = weight.mul_add(value, V::load(out)).line();
                }
            }
        }
    }
}
