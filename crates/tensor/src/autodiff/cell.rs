//! The kinds of recurrent cell.

/// The cell of a recurrent layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    /// A plain tanh cell, with no gates.
    Elman,
    /// A gated recurrent unit, with its blocks in the order reset, update, candidate.
    Gru,
    /// An LSTM, with its blocks in the order input, forget, candidate, output. Its state is the output and then the
    /// memory.
    Lstm,
}

impl Cell {
    /// The number of blocks of `hidden` pre-activations, counting the candidate.
    pub fn gates(self) -> usize {
        match self {
            Self::Elman => 1,
            Self::Gru => 3,
            Self::Lstm => 4,
        }
    }

    /// The floats in the state of a layer of `hidden` units.
    pub fn state_width(self, hidden: usize) -> usize {
        if self == Self::Lstm { 2 * hidden } else { hidden }
    }

    /// The floats that a step saves for the backward pass.
    pub(crate) fn saved_width(self, hidden: usize) -> usize {
        if self == Self::Elman { 1 } else { 4 * hidden }
    }
}
