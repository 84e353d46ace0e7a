//! Cuts each operation into chunks for the kernels and the threads.

use std::ops::Range;

use rayon::prelude::*;

use super::{Addend, Cpu, Packed, View, attention, by_rows, multiply, recurrence, rows_per_job, vectors};
use crate::autodiff::backend::{
    Backend, Chunks, Function, RnnArguments, RnnBackward, ScatterIndex, WeightMatrix, Window,
};
use crate::autodiff::list::IndexList;
use crate::autodiff::mask::Block;
use crate::autodiff::update::Update;
use crate::autodiff::{Arithmetic, AttentionMask, CachedAttention, Segments, Tensor};
use crate::{LANES, TopK, dot};

fn cost_of_a_softmax(segments: &Segments) -> usize {
    4 * segments.total() / segments.count().max(1)
}

fn chunks_per_job(chunks: Chunks) -> usize {
    rows_per_job(chunks.first().map_or(1, |chunk| 4 * chunk.len()))
}

impl Backend for Cpu {
    fn uninitialized(&self, shape: [usize; 2]) -> Tensor {
        Tensor::uninitialized(shape)
    }

    fn affine(&self, x: &Tensor, weight: WeightMatrix, bias: Option<&Tensor>) -> Tensor {
        let mut y = Tensor::uninitialized([x.height(), weight.tensor.height()]);
        multiply(x.view(), &weight.packed_transpose(), &mut y, bias.map_or(Addend::Zero, |bias| Addend::Row(bias)));
        y
    }

    fn add_product(&self, to: &mut Tensor, a: &Tensor, is_transposed: bool, b: &Tensor, arithmetic: Arithmetic) {
        let b = Packed::new(View::new(b, [b.height(), to.width()], b.width()), arithmetic);
        let (to, adds) = to.open();
        multiply(if is_transposed { a.view().transposed() } else { a.view() }, &b, to, adds.into());
    }

    fn dots(&self, x: &Tensor, table: &Tensor, pairs: &IndexList<[u32; 2]>) -> Tensor {
        let mut y = Tensor::uninitialized([pairs.len(), 1]);
        by_rows(&mut y, 1, x.width(), |first, values| {
            for (value, pair) in values.iter_mut().zip(&pairs[first..]) {
                *value = dot(x.row(pair[0] as usize), table.row(pair[1] as usize));
            }
        });
        y
    }

    fn sum(&self, a: &Tensor, b: &Tensor, factor: f32) -> Tensor {
        let mut y = a.clone();
        vectors::add(&mut y, b, factor);
        y
    }

    fn add(&self, to: &mut Tensor, from: &Tensor, factor: f32) {
        vectors::add(to, from, factor);
    }

    fn lerp(&self, own: &mut Tensor, other: &Tensor, share: f32) {
        vectors::blend(own, 1.0 - share, other, share);
    }

    fn add_products(&self, to: &mut Tensor, a: &Tensor, b: &Tensor) {
        vectors::add_products(to, a, b);
    }

    fn add_rows(&self, total: &mut Tensor, rows: &Tensor, factors: Option<&Tensor>) {
        const COLUMNS: usize = 1024;
        total.par_chunks_mut(COLUMNS).enumerate().for_each(|(part, total)| {
            for start in (part * COLUMNS..rows.len()).step_by(rows.width()) {
                match factors {
                    Some(factors) => vectors::add_products(total, &rows[start..], &factors[start..]),
                    None => vectors::add(total, &rows[start..], 1.0),
                }
            }
        });
    }

    fn apply(&self, function: Function, x: &Tensor) -> Tensor {
        let mut y = x.clone();
        by_rows(&mut y, 1, 4, |_, values| match function {
            Function::Nonlinearity(function) => vectors::apply_nonlinearity(function, values),
            Function::Activation(function) => crate::vector::activate(function, values),
            Function::Log { floor } => values.iter_mut().for_each(|value| *value = (floor + *value).ln()),
        });
        y
    }

    fn apply_backward(&self, function: Function, dx: &mut Tensor, x: &Tensor, y: &Tensor, dy: &Tensor) {
        by_rows(dx, 1, 4, |first, dx| {
            let [x, y, dy] = [x, y, dy].map(|all| &all[first..]);
            match function {
                Function::Nonlinearity(function) => vectors::nonlinearity_backward(function, y, dy, dx),
                Function::Activation(function) => vectors::activation_backward(function, x, dy, dx),
                Function::Log { floor } => {
                    dx.iter_mut().zip(x.iter().zip(dy)).for_each(|(dx, (x, dy))| *dx += dy / (floor + x));
                }
            }
        });
    }

    fn add_dropout(&self, to: &mut Tensor, from: &Tensor, probability: f32, seed: u32) {
        by_rows(to, 1, 2, |first, to| vectors::add_dropout(to, &from[first..], first, probability, seed));
    }

    fn scatter(&self, to: &mut Tensor, from: &Tensor, ScatterIndex { pairs, side, factors, width }: ScatterIndex) {
        let to = &mut **to;
        let from = &**from;
        let factors = factors.map(|factors| &**factors);
        for (at, pair) in pairs.iter().enumerate() {
            let row = pair[side] as usize;
            let source = pair[1 - side] as usize;
            let factor = factors.map_or(1.0, |all| all[at]);
            match width {
                1 => to[row] += factor * from[source],
                _ => vectors::add(&mut to[row * width..][..width], &from[source * width..][..width], factor),
            }
        }
    }

    fn move_block(
        &self,
        to: &mut Tensor,
        to_window: Window,
        from: &Tensor,
        from_window: Window,
        [rows, width]: [usize; 2],
        adds: bool,
    ) {
        for row in 0..rows {
            let from = &from[from_window.start + row * from_window.step..][..width];
            let to = &mut to[to_window.start + row * to_window.step..][..width];
            if adds { vectors::add(to, from, 1.0) } else { to.copy_from_slice(from) }
        }
    }

    fn place_rows(&self, to: &mut Tensor, from: &Tensor, slots: &IndexList<u32>) {
        slots.iter().zip(from.rows()).for_each(|(&slot, row)| to.row_mut(slot as usize).copy_from_slice(row));
    }

    fn layer_norm(&self, x: &Tensor, gain: &Tensor, bias: Option<&Tensor>, epsilon: f32) -> [Tensor; 3] {
        let mut y = Tensor::zeros(x.shape());
        let mut standard = x.clone();
        let mut scales = Tensor::uninitialized([x.height(), 1]);
        for ((y, row), scale) in y.rows_mut().zip(standard.rows_mut()).zip(scales.iter_mut()) {
            *scale = vectors::standardize(row, bias.is_some(), epsilon);
            bias.into_iter().for_each(|bias| y.copy_from_slice(bias));
            vectors::add_products(y, row, gain);
        }
        [y, standard, scales]
    }

    fn layer_norm_backward(
        &self,
        dx: &mut Tensor,
        standard: &Tensor,
        scales: &Tensor,
        dy: &Tensor,
        gain: &Tensor,
        is_centred: bool,
    ) {
        for ((dx, dy), (row, &scale)) in dx.rows_mut().zip(dy.rows()).zip(standard.rows().zip(&**scales)) {
            vectors::layer_norm_backward(dx, row, dy, gain, is_centred, scale);
        }
    }

    fn log_sum_exp(&self, x: &Tensor, segments: &Segments) -> Tensor {
        let mut y = Tensor::uninitialized([segments.count(), 1]);
        by_rows(&mut y, 1, cost_of_a_softmax(segments), |first, totals| {
            (first..).zip(totals).for_each(|(at, total)| *total = vectors::log_sum_exp(&x[segments.range(at)]));
        });
        y
    }

    fn log_sum_exp_backward(&self, dx: &mut Tensor, x: &Tensor, y: &Tensor, dy: &Tensor, segments: &Segments) {
        let (dx, adds) = dx.open();
        let least = rows_per_job(cost_of_a_softmax(segments));
        let parts = segments.split(dx, 1).into_par_iter().with_min_len(least).enumerate();
        parts.for_each(|(at, dx)| vectors::scaled_exp(dx, adds, &x[segments.range(at)], y[at], dy[at]));
    }

    fn top_k(&self, logits: &Tensor, count: usize) -> Vec<TopK> {
        let of_row = |row: &[f32]| {
            let mut top_k = TopK::new(count);
            let (whole, rest) = row.as_chunks::<LANES>();
            let rest: [f32; LANES] = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(f32::NEG_INFINITY));
            top_k.update(0, whole.as_flattened());
            top_k.update(whole.len() * LANES, &rest);
            top_k
        };
        logits.rows().map(of_row).collect()
    }

    fn add_blocks(&self, mask: &AttentionMask, block: Block, sum: &mut Tensor, factors: [(Block, &Tensor); 2]) {
        mask.add_blocks(block, sum, factors);
    }

    fn masked_softmax(&self, scores: &Tensor, factor: f32, mask: &AttentionMask) -> Tensor {
        attention::masked_softmax(scores, factor, mask)
    }

    fn softmax_backward(&self, dx: &mut Tensor, y: &Tensor, dy: &Tensor, factor: f32, longest: usize) {
        for (dx, (y, dy)) in dx.chunks_exact_mut(longest).zip(y.chunks_exact(longest).zip(dy.chunks_exact(longest))) {
            let mean: f32 = y.iter().zip(dy).map(|(y, dy)| y * dy).sum();
            dx.iter_mut().zip(y.iter().zip(dy)).for_each(|(dx, (y, dy))| *dx += factor * y * (dy - mean));
        }
    }

    fn cached_attention(
        &self,
        lookup: &CachedAttention,
        queries: &Tensor,
        bias: Option<&Tensor>,
        attention_sums: Option<&mut Tensor>,
    ) -> Tensor {
        attention::cached_attention(lookup, queries, bias, attention_sums)
    }

    fn rnn(&self, layer: RnnArguments) -> (Tensor, RnnBackward) {
        recurrence::rnn(layer)
    }

    fn squares(&self, parts: &[(&Tensor, Chunks)]) -> f64 {
        let of_part = |&(values, own): &(&Tensor, Chunks)| {
            let each = own.par_iter().with_min_len(chunks_per_job(own));
            each.map(|chunk| f64::from(vectors::squares(&values[chunk.clone()]))).collect::<Vec<_>>()
        };
        parts.iter().flat_map(of_part).sum()
    }

    fn update(&self, update: &Update, parts: Vec<([&mut Tensor; 4], Chunks)>) {
        for (tensors, own) in parts {
            let mut rests = tensors.map(|all| &mut **all);
            let mut done = 0;
            let cut = |chunk: &Range<usize>| {
                let skipped = chunk.start - std::mem::replace(&mut done, chunk.end);
                rests.each_mut().map(|rest| &mut rest.split_off_mut(..skipped + chunk.len()).expect("a row")[skipped..])
            };
            let parts: Vec<[&mut [f32]; 4]> = own.iter().map(cut).collect();
            parts.into_par_iter().with_min_len(chunks_per_job(own)).for_each(|part| vectors::update(update, part));
        }
    }
}
