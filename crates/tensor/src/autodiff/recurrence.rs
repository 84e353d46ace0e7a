//! A whole recurrent layer as one operation.

use super::{Segments, Tape, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Elman,
    /// Its gates are reset, update and candidate.
    Gru,
    /// Its gates are input, forget, candidate and output, and its state is the output and then the memory.
    Lstm,
}

impl Cell {
    pub fn gates(self) -> usize {
        match self {
            Self::Elman => 1,
            Self::Gru => 3,
            Self::Lstm => 4,
        }
    }

    pub fn state_width(self, hidden: usize) -> usize {
        if self == Self::Lstm { 2 * hidden } else { hidden }
    }

    /// Of what a step keeps for its derivatives.
    pub(crate) fn kept_width(self, hidden: usize) -> usize {
        if self == Self::Elman { 1 } else { 4 * hidden }
    }
}

impl Tape<'_> {
    /// The state after each row, whose first `hidden` columns are the layer's output.
    ///
    /// `inputs[rows, gates × hidden]` are already multiplied by their weights, `matrix[gates × hidden, hidden]` is for
    /// the last output, and `initial` has a state for each sequence.
    pub fn recur(
        &mut self,
        cell: Cell,
        [inputs, matrix, initial]: [Var; 3],
        sequences: &Segments,
        reversed: bool,
    ) -> Var {
        let [gates, hidden] = self[matrix].shape();
        let backend = self.backend;
        assert_eq!(self[inputs].shape(), [sequences.total(), gates]);
        assert_eq!(self[initial].shape(), [sequences.count(), cell.state_width(hidden)]);
        let (after, unwind) = backend.recur(self, cell, [inputs, matrix, initial], sequences, reversed);
        self.record(after, move |tape, dy, slopes| {
            let [d_inputs, d_products, d_initial, before] = unwind(tape, dy);
            if let Some(slope) = slopes.sum(matrix) {
                backend.add_product(slope, (&d_products, true), &before, tape.arithmetic);
            }
            for (var, own) in [(inputs, d_inputs), (initial, d_initial)] {
                match slopes.sum(var) {
                    Some(slope) if slope.is_blank() => *slope = own,
                    Some(slope) => backend.add(slope, &own, 1.0),
                    None => {}
                }
            }
        })
    }
}
