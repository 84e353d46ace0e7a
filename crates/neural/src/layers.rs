//! The layers that Lichen's own networks are made of.

use lichen_core::Piece;
use lichen_tensor::TopK;
use lichen_tensor::autodiff::{Cell, Segments, Tape, Tensor, Var, Weights};

use crate::file::{ModelFileError, require};

/// The limits on a stored network's shape, which are far above any that is trained.
const MAX_LAYERS: usize = 64;
const MAX_WIDTH: usize = 1 << 16;

/// Names a model's weights, and gives them their first values.
pub(crate) struct Builder {
    pub weights: Weights,
    random: Option<fastrand::Rng>,
}

impl Builder {
    pub fn new(seed: u64) -> Self {
        Self { weights: Weights::default(), random: Some(fastrand::Rng::with_seed(seed)) }
    }

    /// A builder for weights that are about to be read, and need no first values.
    pub fn blank() -> Self {
        Self { weights: Weights::default(), random: None }
    }

    /// A blank builder for a shape that a file gives. A blank table takes no memory until the file's own values fill
    /// it, so a false shape costs little.
    pub fn stored(layers: usize, widths: &[usize]) -> Result<Self, ModelFileError> {
        require((1..=MAX_LAYERS).contains(&layers) && widths.iter().all(|width| (1..=MAX_WIDTH).contains(width)))?;
        Ok(Self::blank())
    }

    /// Adds a parameter of uniform random values, with `spread` as their standard deviation.
    pub fn table(&mut self, name: &str, shape: [usize; 2], spread: f32) -> Var {
        let mut tensor = Tensor::zeros(shape);
        self.random.iter_mut().for_each(|random| tensor.fill_with(|| spread * 12f32.sqrt() * (random.f32() - 0.5)));
        self.weights.add(name, tensor)
    }

    pub fn matrix(&mut self, name: &str, [outputs, inputs]: [usize; 2]) -> Var {
        self.table(name, [outputs, inputs], (0.5 / inputs as f32).sqrt())
    }

    pub fn dense(&mut self, name: &str, inputs: usize, outputs: usize) -> Dense {
        let weight = self.matrix(&format!("{name}.weight"), [outputs, inputs]);
        Dense { weight, bias: self.table(&format!("{name}.bias"), [1, outputs], 0.0) }
    }

    pub fn norm(&mut self, name: &str, width: usize) -> LayerNorm {
        self.any_norm(name, width, true, 1e-5)
    }

    pub fn any_norm(&mut self, name: &str, width: usize, has_bias: bool, epsilon: f32) -> LayerNorm {
        let gain = self.weights.add(format!("{name}.weight"), Tensor::new(&vec![1.0; width], width));
        LayerNorm { gain, bias: has_bias.then(|| self.table(&format!("{name}.bias"), [1, width], 0.0)), epsilon }
    }

    pub fn recurrent(&mut self, name: &str, cell: Cell, inputs: usize, hidden: usize) -> Recurrent {
        let input = self.dense(&format!("{name}.input"), inputs, cell.gates() * hidden);
        let matrix = self.matrix(&format!("{name}.recurrent"), [cell.gates() * hidden, hidden]);
        let initial = self.table(&format!("{name}.initial"), [1, cell.state_width(hidden)], 0.0);
        Recurrent { cell, input, matrix, initial, hidden }
    }

    pub fn bidirectional(&mut self, name: &str, inputs: usize, hidden: usize) -> Bidirectional {
        Bidirectional(
            ["forward", "backward"].map(|way| self.recurrent(&format!("{name}.{way}"), Cell::Lstm, inputs, hidden)),
        )
    }
}

pub(crate) struct Dense {
    pub weight: Var,
    pub bias: Var,
}

impl Dense {
    pub fn apply(&self, tape: &mut Tape, x: Var) -> Var {
        tape.affine(x, self.weight, self.bias)
    }
}

pub(crate) struct LayerNorm {
    gain: Var,
    bias: Option<Var>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn apply(&self, tape: &mut Tape, x: Var) -> Var {
        tape.layer_norm(x, self.gain, self.bias, self.epsilon)
    }
}

pub(crate) struct Recurrent {
    cell: Cell,
    input: Dense,
    matrix: Var,
    initial: Var,
    hidden: usize,
}

/// How a recurrent layer runs. The default is forwards from its learned initial state.
#[derive(Clone, Copy, Default)]
pub(crate) struct RnnOptions {
    pub from: Option<Var>,
    pub is_reversed: bool,
    /// The dropout probability of the recurrent matrix's weights (Merity et al., 2018).
    pub dropout: f32,
}

impl Recurrent {
    /// The output and the whole state, after each row.
    pub fn apply(&self, tape: &mut Tape, x: Var, sequences: &Segments, pass: RnnOptions) -> [Var; 2] {
        let initial = pass.from.unwrap_or_else(|| tape.gather_rows(self.initial, vec![0; sequences.count()]));
        let inputs = self.input.apply(tape, x);
        let matrix = tape.dropout(self.matrix, pass.dropout);
        let states = tape.rnn(self.cell, inputs, matrix, initial, sequences, pass.is_reversed);
        [tape.columns(states, 0..self.hidden), states]
    }
}

pub(crate) struct Bidirectional([Recurrent; 2]);

impl Bidirectional {
    fn each_way(&self, tape: &mut Tape, x: Var, sequences: &Segments) -> [Var; 2] {
        [0, 1].map(|way| {
            self.0[way].apply(tape, x, sequences, RnnOptions { is_reversed: way == 1, ..RnnOptions::default() })[0]
        })
    }

    /// Both directions' outputs side by side, `[rows, 2 × hidden]`.
    pub fn apply(&self, tape: &mut Tape, x: Var, sequences: &Segments) -> Var {
        let both = self.each_way(tape, x, sequences);
        tape.concat(&both)
    }

    /// Each direction's last output, `[sequences, 2 × hidden]`. No sequence is empty.
    pub fn summarize(&self, tape: &mut Tape, x: Var, sequences: &Segments) -> Var {
        let [forward, backward] = self.each_way(tape, x, sequences);
        let (lasts, firsts) = sequences.ranges().map(|rows| (rows.end as u32 - 1, rows.start as u32)).unzip();
        let both = [tape.gather_rows(forward, lasts), tape.gather_rows(backward, firsts)];
        tape.concat(&both)
    }
}

/// Turns scores into log probabilities, in place.
pub fn log_softmax(scores: &mut [f32]) {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    let total = highest + scores.iter().map(|score| (score - highest).exp()).sum::<f32>().ln();
    scores.iter_mut().for_each(|score| *score -= total);
}

/// Each row of `logits` as log probabilities.
pub(crate) fn log_softmax_rows(tape: &mut Tape, logits: Var) -> Tensor {
    let totals = tape.log_sum_exp(logits, &Segments::uniform(tape[logits].height(), tape[logits].width()));
    let mut rows = tape[logits].clone();
    rows.rows_mut().zip(&*tape[totals]).for_each(|(row, total)| row.iter_mut().for_each(|value| *value -= total));
    rows
}

/// The index of the highest value, the first if several tie.
pub(crate) fn argmax(values: &[f32]) -> usize {
    (0..values.len()).rev().max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}

/// Fills `best` with the top pieces' log probabilities by their `exact` logits, and returns the log of the normaliser.
pub(crate) fn rescore_top_k(top_k: &TopK, exact: impl Fn(Piece) -> f32, best: &mut Vec<(Piece, f32)>) -> f32 {
    best.splice(.., top_k.best().iter().map(|&(_, index)| (Piece(index), exact(Piece(index)))));
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    // The top pieces hold most of the mass, so swapping in their exact logits mends the normaliser too.
    let highest = top_k.best().first().map_or(0.0, |entry| entry.0);
    let rough: f32 = top_k.best().iter().map(|entry| (entry.0 - highest).exp()).sum();
    let exact: f32 = best.iter().map(|entry| (entry.1 - highest).exp()).sum();
    let log_total = highest + ((top_k.total() - rough).max(0.0) + exact).ln();
    best.iter_mut().for_each(|entry| entry.1 -= log_total);
    log_total
}
