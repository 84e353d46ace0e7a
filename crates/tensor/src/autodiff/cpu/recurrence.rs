//! A recurrent layer, with its sequences shared among the threads.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::{Onto, Packed, View, cells, multiply_alone, vectors};
use crate::autodiff::backend::Unwinding;
use crate::autodiff::{Cell, Segments, Tape, Tensor, Var};

/// Fewer sequences than this would spend their time reading the matrix.
const FEWEST_IN_A_GROUP: usize = 6;

/// Neighbouring sequences that one thread takes through time together.
struct Group {
    sequences: Range<usize>,
    first_row: usize,
    /// Longest first, each with its rows counted from the group's first.
    members: Vec<(usize, Range<usize>)>,
    is_reversed: bool,
}

impl Group {
    fn all(sequences: &Segments, is_reversed: bool) -> Vec<Self> {
        let count = (sequences.count() / FEWEST_IN_A_GROUP).clamp(1, rayon::current_num_threads());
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

    /// The row of each member that is still going.
    fn rows_at(&self, time: usize) -> Vec<usize> {
        let going = self.members.iter().take_while(|member| time < member.1.len());
        going.map(|(_, rows)| if self.is_reversed { rows.end - 1 - time } else { rows.start + time }).collect()
    }
}

fn row(values: &mut [f32], row: usize, width: usize) -> &mut [f32] {
    &mut values[row * width..][..width]
}

pub fn recur(
    tape: &Tape,
    cell: Cell,
    [inputs, matrix, initial]: [Var; 3],
    sequences: &Segments,
    reversed: bool,
) -> (Tensor, Unwinding) {
    let [gates, hidden] = tape[matrix].shape();
    let rows = sequences.total();
    let width = cell.state_width(hidden);
    let kept_width = cell.kept_width(hidden);
    let groups = Group::all(sequences, reversed);
    let packed = tape.packed_transpose(matrix);
    let [mut after, mut before, mut kept] = [width, width, kept_width].map(|width| Tensor::stale([rows, width]));
    let parts = Group::rows(&groups);
    let x = &tape[inputs];
    let starts = &tape[initial];
    let each =
        (&groups, parts.split(&mut after, width), parts.split(&mut before, width), parts.split(&mut kept, kept_width));
    each.into_par_iter().for_each(|(group, after, before, kept)| {
        let [mut states, mut products] = [width, gates].map(|width| Tensor::stale([group.members.len(), width]));
        states.rows_mut().zip(&group.members).for_each(|(state, one)| state.copy_from_slice(starts.row(one.0)));
        for time in 0..group.duration() {
            let rows = group.rows_at(time);
            multiply_alone(View::new(&states, [rows.len(), hidden], width), &packed, &mut products, Onto::Zero);
            for ((at, state), product) in rows.into_iter().zip(states.rows_mut()).zip(products.rows()) {
                row(before, at, width).copy_from_slice(state);
                cells::step(cell, [x.row(group.first_row + at), product], state, row(kept, at, kept_width));
                row(after, at, width).copy_from_slice(state);
            }
        }
    });
    let unwind = move |tape: &Tape, dy: &Tensor| {
        let packed = Packed::new(tape[matrix].view(), tape.arithmetic);
        let after = tape.last();
        let [mut d_inputs, mut d_products] = [gates; 2].map(|width| Tensor::stale([rows, width]));
        let mut d_initial = Tensor::stale(tape[initial].shape());
        let owners: Segments = groups.iter().map(|group| group.sequences.len()).collect();
        let each = (
            &groups,
            parts.split(&mut d_inputs, gates),
            parts.split(&mut d_products, gates),
            owners.split(&mut d_initial, width),
        );
        each.into_par_iter().for_each(|(group, d_inputs, d_products, d_initial)| {
            let [mut carried, mut errors, mut through] =
                [width, gates, hidden].map(|width| Tensor::zeros([group.members.len(), width]));
            for time in (0..group.duration()).rev() {
                let rows = group.rows_at(time);
                for ((&at, slope), error) in rows.iter().zip(carried.rows_mut()).zip(errors.rows_mut()) {
                    let seen = [&before, after, &kept].map(|values| values.row(group.first_row + at));
                    vectors::add(slope, dy.row(group.first_row + at), 1.0);
                    cells::step_back(cell, seen, slope, row(d_inputs, at, gates), error);
                    row(d_products, at, gates).copy_from_slice(error);
                }
                multiply_alone(View::new(&errors, [rows.len(), gates], gates), &packed, &mut through, Onto::Zero);
                let going = carried.rows_mut().zip(through.rows()).take(rows.len());
                going.for_each(|(slope, through)| vectors::add(slope, through, 1.0));
            }
            for (member, slope) in group.members.iter().zip(carried.rows()) {
                row(d_initial, member.0 - group.sequences.start, width).copy_from_slice(slope);
            }
        });
        [d_inputs, d_products, d_initial, before]
    };
    (after, Box::new(unwind))
}
