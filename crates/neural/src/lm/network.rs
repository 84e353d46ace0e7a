//! From the words so far to the vector that predicts the next.

use lichen_core::Word;
use lichen_tensor::autodiff::{Nonlinearity, Segments, Tape, Var};

use super::Shape;
use super::output::Output;
use crate::layers::{Builder, Dense, Recurrent, RnnOptions};

pub(super) struct Network {
    /// How many previous words the network reads at each step.
    pub reach: usize,
    layers: Vec<Layer>,
    /// The layer from the hidden size to the embeddings' size, if they differ.
    projection: Option<Dense>,
    pub output: Output,
}

enum Layer {
    Dense(Dense, Nonlinearity),
    Recurrent(Recurrent),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Dropout {
    pub units: f32,
    pub recurrent: f32,
}

pub(super) struct HiddenStates {
    /// The input of the output layer, `[words, embedding]`.
    pub vectors: Var,
    /// Each recurrent layer's state after each word.
    pub states: Vec<Var>,
}

impl Network {
    pub fn new(builder: &mut Builder, shape: Shape, counts: &[u64]) -> Self {
        let Shape { hidden, embedding, .. } = shape;
        let cell = shape.kind.cell();
        let output = Output::new(builder, shape, counts);
        let reach = if cell.is_some() { 1 } else { shape.order - 1 };
        let layer = |number: usize| {
            let name = format!("layers.{number}");
            let inputs = if number == 0 { reach * embedding } else { hidden };
            match cell {
                Some(cell) => Layer::Recurrent(builder.recurrent(&name, cell, inputs, hidden)),
                None => Layer::Dense(builder.dense(&name, inputs, hidden), shape.activation.into()),
            }
        };
        let layers = (0..shape.layers).map(layer).collect();
        let projection = (hidden != embedding).then(|| builder.dense("projection", hidden, embedding));
        Self { reach, layers, projection, output }
    }

    /// Runs the hidden layers. `contexts` has `reach` words for each row, and `from` each layer's state for each
    /// sequence.
    pub fn forward(
        &self,
        tape: &mut Tape,
        contexts: &[Word],
        sequences: &Segments,
        from: Option<&[Var]>,
        dropout: Dropout,
    ) -> HiddenStates {
        let column = |at: usize| contexts.iter().skip(at).step_by(self.reach).map(|word| word.0).collect();
        let embeddings: Vec<_> = (0..self.reach).map(|at| tape.gather_rows(self.output.table, column(at))).collect();
        let mut x = tape.concat(&embeddings);
        let mut states = Vec::new();
        for (number, layer) in self.layers.iter().enumerate() {
            x = tape.dropout(x, dropout.units);
            match layer {
                Layer::Dense(dense, function) => {
                    x = dense.apply(tape, x);
                    x = tape.activate(x, *function);
                }
                Layer::Recurrent(recurrent) => {
                    let pass = RnnOptions {
                        from: from.map(|all| all[number]),
                        is_reversed: false,
                        dropout: dropout.recurrent,
                    };
                    let [output, state] = recurrent.apply(tape, x, sequences, pass);
                    x = output;
                    states.push(state);
                }
            }
        }
        x = tape.dropout(x, dropout.units);
        HiddenStates { vectors: self.projection.as_ref().map_or(x, |dense| dense.apply(tape, x)), states }
    }
}
