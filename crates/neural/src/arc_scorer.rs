//! Weights for a transducer's arcs, from a bidirectional RNN over the input (Rastogi et al., 2016).
//!
//! An arc reads a few input symbols as one *unit*. Its weight depends on the whole input, but of the output only on the
//! unit before it, which the arc's state knows. So no state is split, and the search stays exact.

use lichen_core::Word;
use lichen_tensor::autodiff::{Nonlinearity, Segments, Tape, Var, Weights};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::embedder::StackedBiLstm;
use crate::file::require;
use crate::layers::{Builder, Dense, log_softmax_rows};
use crate::training::{Hyperparameters, Task};
use crate::{ModelFile, ModelFileError, Size};

/// The dimensions of an [`ArcScorer`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shape {
    /// The size of the encoder.
    pub size: Size,
    /// The number of input symbols. The id after the last stands for an unknown one.
    pub symbols: usize,
    /// The number of units. The id after the last stands for the start, before any unit.
    pub units: usize,
}

/// A network that gives each unit's probability at a position of the input, after the unit before.
pub struct ArcScorer {
    /// The dimensions, which the transducer's file stores.
    pub shape: Shape,
    /// The parameters, which training replaces.
    pub weights: Weights,
    symbols: Var,
    encoder: StackedBiLstm,
    context: Dense,
    before: Var,
    units: Var,
}

/// An input, and the choices of the path that writes its output.
#[derive(Hash)]
pub struct Example {
    /// The input symbols.
    pub input: Vec<Word>,
    /// The path's arcs, in order.
    pub choices: Vec<Choice>,
}

/// One arc of a training path, with its alternatives.
#[derive(Hash)]
pub struct Choice {
    /// The index of the first input symbol that the arc reads.
    pub position: u32,
    /// The unit of the arc before.
    pub before: u32,
    /// The arc's own unit, which is the right answer.
    pub unit: u32,
    /// The units that can be read at the position, with the right one among them.
    pub candidates: [std::ops::Range<u32>; 2],
}

impl ArcScorer {
    /// An untrained network.
    pub fn new(shape: Shape, seed: u64) -> Self {
        Self::of(shape, Builder::new(seed))
    }

    /// Reads the weights of a network of `shape` from a transducer's file.
    pub fn from_file(shape: Shape, file: &ModelFile) -> Result<Self, ModelFileError> {
        let Size { layers, hidden, embedding } = shape.size;
        require(shape.symbols.max(shape.units) < u32::MAX as usize)?;
        let mut arc_scorer = Self::of(shape, Builder::stored(layers, &[hidden, embedding])?);
        file.fill("", &mut arc_scorer.weights).map(|()| arc_scorer)
    }

    fn of(shape: Shape, mut builder: Builder) -> Self {
        let Shape { size: size @ Size { hidden, embedding, .. }, symbols, units } = shape;
        Self {
            symbols: builder.table("symbols", [symbols + 1, embedding], 1.0),
            encoder: StackedBiLstm::new(&mut builder, "encoder", embedding, size),
            context: builder.dense("context", 2 * hidden, hidden),
            before: builder.table("before", [units + 1, hidden], 0.1),
            units: builder.matrix("units", [units, hidden]),
            weights: builder.weights,
            shape,
        }
    }

    /// The context of each input symbol, `[symbols, hidden]`.
    fn encode(&self, tape: &mut Tape, inputs: &[&[Word]], dropout: f32) -> Var {
        let symbols = tape.gather_rows(self.symbols, inputs.iter().copied().flatten().map(|symbol| symbol.0).collect());
        let states = self.encoder.encode(tape, symbols, &inputs.iter().map(|input| input.len()).collect(), dropout);
        self.context.apply(tape, states)
    }

    /// The hidden layer, `[arcs, hidden]`, for arcs that start at these rows of `context`, after these units.
    fn arc_states(&self, tape: &mut Tape, context: Var, rows: Vec<u32>, before: Vec<u32>) -> Var {
        let context = tape.gather_rows(context, rows);
        let before = tape.gather_rows(self.before, before);
        let sum = tape.add(context, before);
        tape.activate(sum, Nonlinearity::Relu)
    }

    /// The arcs' log probabilities. `places` has for each input symbol the units that may come before it, and those
    /// that can read it. Each gives a table, `[units before, units that read]`, and the tables are laid end to end.
    pub fn score_arcs<'a>(&self, input: &[Word], places: impl Iterator<Item = [&'a [u32]; 2]>) -> Vec<f32> {
        let mut tape = Tape::inference(&self.weights);
        let mut cells = Vec::new();
        let context = self.encode(&mut tape, &[input], 0.0);
        for (position, [before, units]) in (0..).zip(places).filter(|place| place.1.iter().all(|all| !all.is_empty())) {
            let arc_states = self.arc_states(&mut tape, context, vec![position; before.len()], before.into());
            let units = tape.gather_rows(self.units, units.into());
            let logits = tape.affine(arc_states, units, None);
            cells.extend_from_slice(&log_softmax_rows(&mut tape, logits));
        }
        cells
    }

    /// The negative log-likelihood of each choice, `[choices, 1]`.
    fn nll(&self, tape: &mut Tape, examples: &[&Example], dropout: f32) -> Var {
        let context = self.encode(tape, &Vec::from_iter(examples.iter().map(|one| &one.input[..])), dropout);
        let mut first = 0;
        let mut rows = Vec::new();
        let mut before = Vec::new();
        let mut pairs = Vec::new();
        let mut counts = Vec::new();
        let mut answers = Vec::new();
        for Example { input, choices } in examples {
            for choice in choices {
                let candidates = || choice.candidates.iter().cloned().flatten();
                pairs.extend(candidates().map(|unit| [rows.len() as u32, unit]));
                counts.push(choice.candidates[0].len() + choice.candidates[1].len());
                answers.push(candidates().take_while(|&unit| unit != choice.unit).count() as u32);
                rows.push(first + choice.position);
                before.push(choice.before);
            }
            first += input.len() as u32;
        }
        let arc_states = self.arc_states(tape, context, rows, before);
        let logits = tape.dots(arc_states, self.units, pairs);
        tape.segment_cross_entropy(logits, &Segments::from_iter(counts), &answers)
    }
}

/// The [`Task`] of training an arc scorer.
pub struct Examples<'a> {
    /// The model to train.
    pub arc_scorer: &'a ArcScorer,
    /// The training set.
    pub train: &'a [Example],
    /// The validation set, which may be empty.
    pub dev: &'a [Example],
    /// The dropout probability in the encoder.
    pub dropout: f32,
}

impl Task for Examples<'_> {
    fn metric(&self) -> &'static str {
        "loss of a pair"
    }

    fn defaults(&self) -> Hyperparameters {
        Hyperparameters { rate: 0.004, decay: 0.05, batch: 500, epochs: 20 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|one| one.input.len()).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let nll = self.arc_scorer.nll(tape, &Vec::from_iter(examples.iter().map(|&at| &self.train[at])), self.dropout);
        (nll, tape[nll].len())
    }

    fn validate(&self, weights: &Weights) -> Option<f64> {
        let loss = |examples: &[Example]| {
            let mut tape = Tape::inference(weights);
            let nll = self.arc_scorer.nll(&mut tape, &Vec::from_iter(examples), 0.0);
            f64::from(tape[nll].iter().sum::<f32>())
        };
        let losses: Vec<f64> = self.dev.par_chunks(64).map(loss).collect();
        (!losses.is_empty()).then(|| losses.iter().sum::<f64>() / self.dev.len() as f64)
    }
}

#[test]
fn the_tables_for_a_search_hold_the_scores_of_training() {
    let arc_scorer =
        ArcScorer::new(Shape { size: Size { layers: 2, hidden: 8, embedding: 4 }, symbols: 2, units: 5 }, 1);
    let choices = vec![
        Choice { position: 0, before: 5, unit: 2, candidates: [0..2, 2..3] },
        Choice { position: 2, before: 2, unit: 4, candidates: [3..5, 0..0] },
    ];
    let example = Example { input: [0, 1, 1].map(Word).into(), choices };
    let places: [[&[u32]; 2]; 3] = [[&[5], &[0, 1, 2]], [&[0, 1], &[3, 4]], [&[3, 2, 4], &[3, 4]]];
    let cells = arc_scorer.score_arcs(&example.input, places.into_iter());
    let mut tape = Tape::inference(&arc_scorer.weights);
    let nll = arc_scorer.nll(&mut tape, &[&example, &example], 0.0);
    let expected = [cells[2], cells[3 + 4 + 3]].repeat(2);
    assert!(cells.len() == 13 && tape[nll].iter().zip(expected).all(|(one, other)| (one + other).abs() < 1e-5));
}
