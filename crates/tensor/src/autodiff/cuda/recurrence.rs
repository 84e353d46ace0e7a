//! A recurrent layer: at each time, one product and one kernel over the sequences that are still going.

use std::cmp::Reverse;

use super::{Cuda, Grid};
use crate::autodiff::Tensor;
use crate::autodiff::backend::{Backend, RnnArguments, RnnBackward, ScatterIndex};
use crate::autodiff::list::IndexList;

pub fn rnn(gpu: &'static Cuda, layer: RnnArguments) -> (Tensor, RnnBackward) {
    let RnnArguments { cell, inputs, matrix, initial, sequences, reversed } = layer;
    let arithmetic = matrix.arithmetic;
    let [gates, hidden] = matrix.tensor.shape();
    let rows = sequences.total();
    let count = sequences.count();
    let width = cell.state_width(hidden);
    let sequences = sequences.clone();
    let mut order = Vec::from_iter(0..count as u32);
    order.sort_by_key(|&sequence| Reverse(sequences.range(sequence as usize).len()));
    // Each member's number and its sequence. Those that are still going come first.
    let members: IndexList<[u32; 2]> = (0..).zip(order).map(<[u32; 2]>::from).collect();
    let at = |time| members.partition_point(|member| time < sequences.range(member[1] as usize).len());
    let active: Vec<usize> = (0..).map(at).take_while(|&active| active > 0).collect();
    let reorder = move |from: &Tensor, pairs: &IndexList<[u32; 2]>, side| {
        let mut to = Tensor::zeros([count, width]);
        gpu.scatter(&mut to, from, ScatterIndex { pairs, side, factors: None, width });
        to
    };

    let [mut after, mut before, mut saved] =
        [width, width, cell.saved_width(hidden)].map(|width| gpu.uninitialized([rows, width]));
    let mut states = reorder(initial, &members, 0);
    let mut products = gpu.uninitialized([count, gates]);
    for (time, &active) in active.iter().enumerate() {
        let a = gpu.matrix(&states, false);
        let b = gpu.matrix(matrix.tensor, true);
        gpu.multiply(&mut products, [active, hidden, gates], a, b, false, arithmetic);
        launch!(
            gpu,
            step,
            Grid::each(active * hidden),
            &mut states,
            &mut before,
            &mut after,
            &mut saved,
            inputs,
            &products,
            &members,
            &sequences,
            cell.gates(),
            hidden,
            time,
            reversed,
            active
        );
    }
    let backward = move |matrix: &Tensor, after: &Tensor, dy: &Tensor| {
        let [mut d_inputs, mut d_products, mut errors] =
            [rows, rows, count].map(|rows| gpu.uninitialized([rows, gates]));
        let mut d_state = Tensor::zeros([count, width]);
        for (time, &active) in active.iter().enumerate().rev() {
            launch!(
                gpu,
                step_back,
                Grid::each(active * hidden),
                &mut d_state,
                &mut d_inputs,
                &mut d_products,
                &mut errors,
                dy,
                &before,
                after,
                &saved,
                &members,
                &sequences,
                cell.gates(),
                hidden,
                time,
                reversed,
                active
            );
            let a = gpu.matrix(&errors, false);
            let b = gpu.matrix(matrix, false);
            gpu.multiply(&mut d_state, [active, gates, hidden], a, b, true, arithmetic);
        }
        [d_inputs, d_products, reorder(&d_state, &members, 1), before]
    };
    (after, Box::new(backward))
}
