//! Cuts each operation into stretches for the kernels and the threads.

use std::ops::Range;

use rayon::prelude::*;

use super::{Cpu, Onto, Packed, View, attention, by_rows, multiply, recurrence, rows_in_a_job, vectors};
use crate::autodiff::attention::Block;
use crate::autodiff::backend::{Backend, Stretches, Terms, Unwinding, Window};
use crate::autodiff::elementwise::Function;
use crate::autodiff::list::List;
use crate::autodiff::optimizer::Update;
use crate::autodiff::{Arithmetic, Cell, Gaze, Lookup, Segments, Tape, Tensor, Var};
use crate::{LANES, Leaders, dot};

fn cost_of_a_softmax(segments: &Segments) -> usize {
    4 * segments.total() / segments.count().max(1)
}

fn stretches_in_a_job(stretches: Stretches) -> usize {
    rows_in_a_job(stretches.first().map_or(1, |stretch| 4 * stretch.len()))
}

impl Backend for Cpu {
    fn stale(&self, shape: [usize; 2]) -> Tensor {
        Tensor::stale(shape)
    }

    fn affine(&self, tape: &Tape, x: &Tensor, weight: Var, bias: Option<&Tensor>) -> Tensor {
        let mut y = Tensor::stale([x.height(), tape[weight].height()]);
        multiply(x.view(), &tape.packed_transpose(weight), &mut y, bias.map_or(Onto::Zero, |bias| Onto::Row(bias)));
        y
    }

    fn add_product(&self, to: &mut Tensor, (a, is_transposed): (&Tensor, bool), b: &Tensor, arithmetic: Arithmetic) {
        let b = Packed::new(View::new(b, [b.height(), to.width()], b.width()), arithmetic);
        let (to, adds) = to.open();
        multiply(if is_transposed { a.view().transposed() } else { a.view() }, &b, to, adds.into());
    }

    fn dots(&self, sides: [&Tensor; 2], pairs: &List<[u32; 2]>) -> Tensor {
        let mut y = Tensor::stale([pairs.len(), 1]);
        by_rows(&mut y, 1, sides[0].width(), |first, values| {
            for (value, pair) in values.iter_mut().zip(&pairs[first..]) {
                *value = dot(sides[0].row(pair[0] as usize), sides[1].row(pair[1] as usize));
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

    fn approach(&self, own: &mut Tensor, other: &Tensor, share: f32) {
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
            Function::Nonlinearity(function) => vectors::activate(function, values),
            Function::Activation(function) => vectors::rectify(function, values),
            Function::Log { floor } => values.iter_mut().for_each(|value| *value = (floor + *value).ln()),
        });
        y
    }

    fn add_slopes(&self, function: Function, dx: &mut Tensor, seen: [&Tensor; 3]) {
        by_rows(dx, 1, 4, |first, dx| {
            let [x, y, dy] = seen.map(|all| &all[first..]);
            match function {
                Function::Nonlinearity(function) => vectors::add_activation_slopes(function, y, dy, dx),
                Function::Activation(function) => vectors::add_rectifier_slopes(function, x, dy, dx),
                Function::Log { floor } => {
                    dx.iter_mut().zip(x.iter().zip(dy)).for_each(|(dx, (x, dy))| *dx += dy / (floor + x));
                }
            }
        });
    }

    fn add_kept(&self, to: &mut Tensor, from: &Tensor, chance: f32, seed: u32) {
        by_rows(to, 1, 2, |first, to| vectors::add_kept(to, &from[first..], first, chance, seed));
    }

    fn scatter(&self, to: &mut Tensor, from: &Tensor, Terms { pairs, side, factors, width }: Terms) {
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

    fn move_block(&self, to: (&mut Tensor, Window), from: (&Tensor, Window), [rows, width]: [usize; 2], adds: bool) {
        for row in 0..rows {
            let from = &from.0[from.1.start + row * from.1.step..][..width];
            let to = &mut to.0[to.1.start + row * to.1.step..][..width];
            if adds { vectors::add(to, from, 1.0) } else { to.copy_from_slice(from) }
        }
    }

    fn place_rows(&self, to: &mut Tensor, from: &Tensor, slots: &List<u32>) {
        slots.iter().zip(from.rows()).for_each(|(&slot, row)| to.row_mut(slot as usize).copy_from_slice(row));
    }

    fn normalize(&self, x: &Tensor, gain: &Tensor, bias: Option<&Tensor>, epsilon: f32) -> [Tensor; 3] {
        let mut y = Tensor::zeros(x.shape());
        let mut standard = x.clone();
        let mut scales = Tensor::stale([x.height(), 1]);
        for ((y, row), scale) in y.rows_mut().zip(standard.rows_mut()).zip(scales.iter_mut()) {
            *scale = vectors::standardize(row, bias.is_some(), epsilon);
            bias.into_iter().for_each(|bias| y.copy_from_slice(bias));
            vectors::add_products(y, row, gain);
        }
        [y, standard, scales]
    }

    fn add_standard_slopes(&self, dx: &mut Tensor, [standard, scales, dy, gain]: [&Tensor; 4], is_centred: bool) {
        for ((dx, dy), (row, &scale)) in dx.rows_mut().zip(dy.rows()).zip(standard.rows().zip(&**scales)) {
            vectors::add_standard_slopes(dx, [row, dy, gain], is_centred, scale);
        }
    }

    fn log_sum_exp(&self, x: &Tensor, segments: &Segments) -> Tensor {
        let mut y = Tensor::stale([segments.count(), 1]);
        by_rows(&mut y, 1, cost_of_a_softmax(segments), |first, totals| {
            (first..).zip(totals).for_each(|(at, total)| *total = vectors::log_sum_exp(&x[segments.range(at)]));
        });
        y
    }

    fn add_shares(&self, dx: &mut Tensor, [x, y, dy]: [&Tensor; 3], segments: &Segments) {
        let (dx, adds) = dx.open();
        let least = rows_in_a_job(cost_of_a_softmax(segments));
        let parts = segments.split(dx, 1).into_par_iter().with_min_len(least).enumerate();
        parts.for_each(|(at, dx)| vectors::scaled_exp(dx, adds, &x[segments.range(at)], y[at], dy[at]));
    }

    fn leaders(&self, logits: &Tensor, count: usize) -> Vec<Leaders> {
        let of_row = |row: &[f32]| {
            let mut leaders = Leaders::new(count);
            let (whole, rest) = row.as_chunks::<LANES>();
            let rest: [f32; LANES] = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(f32::NEG_INFINITY));
            leaders.absorb(0, whole.as_flattened());
            leaders.absorb(whole.len() * LANES, &rest);
            leaders
        };
        logits.rows().map(of_row).collect()
    }

    fn add_blocks(&self, gaze: &Gaze, sum: (Block, &mut Tensor), factors: [(Block, &Tensor); 2]) {
        gaze.add_blocks(sum, factors);
    }

    fn weigh(&self, scores: &Tensor, factor: f32, gaze: &Gaze) -> Tensor {
        attention::weigh(scores, factor, gaze)
    }

    fn add_weight_slopes(&self, dx: &mut Tensor, [y, dy]: [&Tensor; 2], factor: f32, longest: usize) {
        for (dx, (y, dy)) in dx.chunks_exact_mut(longest).zip(y.chunks_exact(longest).zip(dy.chunks_exact(longest))) {
            let mean: f32 = y.iter().zip(dy).map(|(y, dy)| y * dy).sum();
            dx.iter_mut().zip(y.iter().zip(dy)).for_each(|(dx, (y, dy))| *dx += factor * y * (dy - mean));
        }
    }

    fn look_up(&self, lookup: &Lookup, queries: &Tensor, bias: Option<&Tensor>, looks: Option<&mut Tensor>) -> Tensor {
        attention::look_up(lookup, queries, bias, looks)
    }

    fn recur(
        &self,
        tape: &Tape,
        cell: Cell,
        vars: [Var; 3],
        sequences: &Segments,
        reversed: bool,
    ) -> (Tensor, Unwinding) {
        recurrence::recur(tape, cell, vars, sequences, reversed)
    }

    fn squares(&self, parts: &[(&Tensor, Stretches)]) -> f64 {
        let of_part = |&(values, own): &(&Tensor, Stretches)| {
            let each = own.par_iter().with_min_len(stretches_in_a_job(own));
            each.map(|stretch| f64::from(vectors::squares(&values[stretch.clone()]))).collect::<Vec<_>>()
        };
        parts.iter().flat_map(of_part).sum()
    }

    fn update(&self, update: &Update, parts: Vec<([&mut Tensor; 4], Stretches)>) {
        for (tensors, own) in parts {
            let mut rests = tensors.map(|all| &mut **all);
            let mut done = 0;
            let cut = |stretch: &Range<usize>| {
                let skipped = stretch.start - std::mem::replace(&mut done, stretch.end);
                rests
                    .each_mut()
                    .map(|rest| &mut rest.split_off_mut(..skipped + stretch.len()).expect("a row")[skipped..])
            };
            let parts: Vec<[&mut [f32]; 4]> = own.iter().map(cut).collect();
            parts.into_par_iter().with_min_len(stretches_in_a_job(own)).for_each(|part| vectors::update(update, part));
        }
    }
}
