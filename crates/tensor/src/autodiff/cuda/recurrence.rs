//! A recurrent layer: at each time, one product and one kernel over the sequences that are still going.

use std::cmp::Reverse;

use super::{Cuda, Grid};
use crate::autodiff::backend::{Backend, Terms, Unwinding};
use crate::autodiff::list::List;
use crate::autodiff::{Cell, Segments, Tape, Tensor, Var};

pub fn recur(
    gpu: &'static Cuda,
    tape: &Tape,
    cell: Cell,
    [inputs, matrix, initial]: [Var; 3],
    sequences: &Segments,
    reversed: bool,
) -> (Tensor, Unwinding) {
    let [gates, hidden] = tape[matrix].shape();
    let rows = sequences.total();
    let count = sequences.count();
    let width = cell.state_width(hidden);
    let sequences = sequences.clone();
    let mut order = Vec::from_iter(0..count as u32);
    order.sort_by_key(|&sequence| Reverse(sequences.range(sequence as usize).len()));
    // Each member's number and its sequence. Those that are still going come first.
    let members: List<[u32; 2]> = (0..).zip(order).map(<[u32; 2]>::from).collect();
    let at = |time| members.partition_point(|member| time < sequences.range(member[1] as usize).len());
    let going: Vec<usize> = (0..).map(at).take_while(|&going| going > 0).collect();
    let reorder = move |from: &Tensor, pairs: &List<[u32; 2]>, side| {
        let mut to = Tensor::zeros([count, width]);
        gpu.scatter(&mut to, from, Terms { pairs, side, factors: None, width });
        to
    };

    let [mut after, mut before, mut kept] =
        [width, width, cell.kept_width(hidden)].map(|width| gpu.stale([rows, width]));
    let mut states = reorder(&tape[initial], &members, 0);
    let mut products = gpu.stale([count, gates]);
    for (time, &going) in going.iter().enumerate() {
        let factors = [gpu.matrix(&states, false), gpu.matrix(&tape[matrix], true)];
        gpu.multiply(&mut products, [going, hidden, gates], factors, false, tape.arithmetic);
        launch!(
            gpu,
            step,
            Grid::each(going * hidden),
            &mut states,
            &mut before,
            &mut after,
            &mut kept,
            &tape[inputs],
            &products,
            &members,
            &sequences,
            cell.gates(),
            hidden,
            time,
            reversed,
            going
        );
    }
    let unwind = move |tape: &Tape, dy: &Tensor| {
        let [mut d_inputs, mut d_products, mut errors] = [rows, rows, count].map(|rows| gpu.stale([rows, gates]));
        let mut carried = Tensor::zeros([count, width]);
        for (time, &going) in going.iter().enumerate().rev() {
            launch!(
                gpu,
                step_back,
                Grid::each(going * hidden),
                &mut carried,
                &mut d_inputs,
                &mut d_products,
                &mut errors,
                dy,
                &before,
                tape.last(),
                &kept,
                &members,
                &sequences,
                cell.gates(),
                hidden,
                time,
                reversed,
                going
            );
            let factors = [gpu.matrix(&errors, false), gpu.matrix(&tape[matrix], false)];
            gpu.multiply(&mut carried, [going, gates, hidden], factors, true, tape.arithmetic);
        }
        [d_inputs, d_products, reorder(&carried, &members, 1), before]
    };
    (after, Box::new(unwind))
}
