//! A whole recurrent layer as one operation.

use super::backend::RnnArguments;
use super::{Cell, Segments, Tape, Var};

impl Tape<'_> {
    /// Runs a recurrent layer, and returns the state after each row. Its first `hidden` columns are the output.
    ///
    /// `inputs[rows, gates × hidden]` are already multiplied by their weights, `matrix[gates × hidden, hidden]`
    /// multiplies the previous output, and `initial` has a state for each sequence.
    pub fn rnn(
        &mut self,
        cell: Cell,
        inputs: Var,
        matrix: Var,
        initial: Var,
        sequences: &Segments,
        reversed: bool,
    ) -> Var {
        let [gates, hidden] = self[matrix].shape();
        let backend = self.backend;
        assert_eq!(self[inputs].shape(), [sequences.total(), gates]);
        assert_eq!(self[initial].shape(), [sequences.count(), cell.state_width(hidden)]);
        let (after, backward) = backend.rnn(RnnArguments {
            cell,
            inputs: &self[inputs],
            matrix: self.weight_matrix(matrix),
            initial: &self[initial],
            sequences,
            reversed,
        });
        self.record(after, move |tape, dy, grads| {
            let [d_inputs, d_products, d_initial, before] = backward(&tape[matrix], tape.last(), dy);
            if let Some(grad) = grads.grad_mut(matrix) {
                backend.add_product(grad, &d_products, true, &before, tape.arithmetic);
            }
            for (var, own) in [(inputs, d_inputs), (initial, d_initial)] {
                match grads.grad_mut(var) {
                    Some(grad) if grad.is_blank() => *grad = own,
                    Some(grad) => backend.add(grad, &own, 1.0),
                    None => {}
                }
            }
        })
    }
}
