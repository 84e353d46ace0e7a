//! A recurrent layer, with its sequences shared among the threads.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::{Addend, Packed, View, cells, multiply_serial, vectors};
use crate::autodiff::backend::{RnnArguments, RnnBackward};
use crate::autodiff::{Segments, Tensor};

/// The fewest sequences for a thread. With fewer it would spend its time reading the matrix.
const MIN_GROUP_SIZE: usize = 6;

/// Neighbouring sequences that one thread takes through time together.
struct Group {
    sequences: Range<usize>,
    first_row: usize,
    /// The sequences, longest first, each with its rows counted from the group's first.
    members: Vec<(usize, Range<usize>)>,
    is_reversed: bool,
}

impl Group {
    fn all(sequences: &Segments, is_reversed: bool) -> Vec<Self> {
        let count = (sequences.count() / MIN_GROUP_SIZE).clamp(1, rayon::current_num_threads());
        let part = |sequence: &usize| sequences.range(*sequence).start * count / sequences.total().max(1);
        let group = |own: &[usize]| {
            let first_row = sequences.range(own[0]).start;
            let rows =
                |sequence| sequences.range(sequence).start - first_row..sequences.range(sequence).end - first_row;
            let mut members: Vec<_> = own.iter().map(|&sequence| (sequence, rows(sequence))).collect();
            members.sort_by_key(|member| Reverse(member.1.len()));
            Self { sequences: own[0]..own[0] + own.len(), first_row, members, is_reversed }
        };
        Vec::from_iter(0..sequences.count()).chunk_by(|a, b| part(a) == part(b)).map(group).collect()
    }

    fn rows(groups: &[Self]) -> Segments {
        groups.iter().map(|group| group.members.iter().map(|member| member.1.len()).sum()).collect()
    }

    fn duration(&self) -> usize {
        self.members[0].1.len()
    }

    /// The row at `time` of each member that has not yet ended.
    fn rows_at(&self, time: usize) -> Vec<usize> {
        let active = self.members.iter().take_while(|member| time < member.1.len());
        active.map(|(_, rows)| if self.is_reversed { rows.end - 1 - time } else { rows.start + time }).collect()
    }
}

fn row(values: &mut [f32], row: usize, width: usize) -> &mut [f32] {
    &mut values[row * width..][..width]
}

pub fn rnn(layer: RnnArguments) -> (Tensor, RnnBackward) {
    let RnnArguments { cell, inputs, matrix, initial, sequences, reversed } = layer;
    let arithmetic = matrix.arithmetic;
    let [gates, hidden] = matrix.tensor.shape();
    let rows = sequences.total();
    let width = cell.state_width(hidden);
    let saved_width = cell.saved_width(hidden);
    let groups = Group::all(sequences, reversed);
    let packed = matrix.packed_transpose();
    let [mut after, mut before, mut saved] =
        [width, width, saved_width].map(|width| Tensor::uninitialized([rows, width]));
    let parts = Group::rows(&groups);

    let each = (
        &groups,
        parts.split(&mut after, width),
        parts.split(&mut before, width),
        parts.split(&mut saved, saved_width),
    );
    each.into_par_iter().for_each(|(group, after, before, saved)| {
        let [mut states, mut products] =
            [width, gates].map(|width| Tensor::uninitialized([group.members.len(), width]));
        states.rows_mut().zip(&group.members).for_each(|(state, one)| state.copy_from_slice(initial.row(one.0)));
        for time in 0..group.duration() {
            let rows = group.rows_at(time);
            multiply_serial(View::new(&states, [rows.len(), hidden], width), &packed, &mut products, Addend::Zero);
            for ((at, state), product) in rows.into_iter().zip(states.rows_mut()).zip(products.rows()) {
                row(before, at, width).copy_from_slice(state);
                cells::step(cell, inputs.row(group.first_row + at), product, state, row(saved, at, saved_width));
                row(after, at, width).copy_from_slice(state);
            }
        }
    });
    let initial_shape = initial.shape();
    let backward = move |matrix: &Tensor, after: &Tensor, dy: &Tensor| {
        let packed = Packed::new(matrix.view(), arithmetic);

        let [mut d_inputs, mut d_products] = [gates; 2].map(|width| Tensor::uninitialized([rows, width]));
        let mut d_initial = Tensor::uninitialized(initial_shape);
        let segment_ids: Segments = groups.iter().map(|group| group.sequences.len()).collect();
        let each = (
            &groups,
            parts.split(&mut d_inputs, gates),
            parts.split(&mut d_products, gates),
            segment_ids.split(&mut d_initial, width),
        );
        each.into_par_iter().for_each(|(group, d_inputs, d_products, d_initial)| {
            let [mut d_state, mut errors, mut through] =
                [width, gates, hidden].map(|width| Tensor::zeros([group.members.len(), width]));
            for time in (0..group.duration()).rev() {
                let rows = group.rows_at(time);
                for ((&at, grad), error) in rows.iter().zip(d_state.rows_mut()).zip(errors.rows_mut()) {
                    let seen = [&before, after, &saved].map(|values| values.row(group.first_row + at));
                    vectors::add(grad, dy.row(group.first_row + at), 1.0);
                    cells::step_back(cell, seen, grad, row(d_inputs, at, gates), error);
                    row(d_products, at, gates).copy_from_slice(error);
                }
                multiply_serial(View::new(&errors, [rows.len(), gates], gates), &packed, &mut through, Addend::Zero);
                let active = d_state.rows_mut().zip(through.rows()).take(rows.len());
                active.for_each(|(grad, through)| vectors::add(grad, through, 1.0));
            }
            for (member, grad) in group.members.iter().zip(d_state.rows()) {
                row(d_initial, member.0 - group.sequences.start, width).copy_from_slice(grad);
            }
        });
        [d_inputs, d_products, d_initial, before]
    };
    (after, Box::new(backward))
}
