//! Weights for a transducer's arcs, from a bidirectional RNN over the input (Rastogi et al., 2016).
//!
//! An arc reads a few input symbols as one *unit*. Its weight depends on the whole input, but of the output only on the
//! unit before it, which the arc's state knows. So no state is split, and the search stays exact.

use lichen_core::Word;
use lichen_tensor::autodiff::{Nonlinearity, Segments, Tape, Var, Weights};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::file::require;
use crate::layers::{Builder, Dense, log_softmax_rows};
use crate::reader::Encoder;
use crate::training::{Habits, Task};
use crate::{ModelFile, Size};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shape {
    pub size: Size,
    /// How many there are. One more of each stands for an unknown symbol, and for no unit.
    pub symbols: usize,
    pub units: usize,
}

pub struct Weigher {
    pub shape: Shape,
    pub weights: Weights,
    symbols: Var,
    encoder: Encoder,
    context: Dense,
    before: Var,
    units: Var,
}

/// An input, and the choices of the path that writes its output.
#[derive(Hash)]
pub struct Example {
    pub input: Vec<Word>,
    pub choices: Vec<Choice>,
}

#[derive(Hash)]
pub struct Choice {
    pub position: u32,
    pub before: u32,
    pub unit: u32,
    /// The units that can be read there, with the right one among them.
    pub rivals: [std::ops::Range<u32>; 2],
}

impl Weigher {
    pub fn new(shape: Shape, seed: u64) -> Self {
        Self::of(shape, Builder::new(seed))
    }

    pub fn from_file(shape: Shape, file: &ModelFile) -> Result<Self, String> {
        let Size { layers, hidden, embedding } = shape.size;
        require(shape.symbols.max(shape.units) < u32::MAX as usize)?;
        let mut weigher = Self::of(shape, Builder::stored(layers, &[hidden, embedding])?);
        file.fill("", &mut weigher.weights).map(|()| weigher)
    }

    fn of(shape: Shape, mut builder: Builder) -> Self {
        let Shape { size: size @ Size { hidden, embedding, .. }, symbols, units } = shape;
        Self {
            symbols: builder.table("symbols", [symbols + 1, embedding], 1.0),
            encoder: Encoder::new(&mut builder, "encoder", embedding, size),
            context: builder.dense("context", 2 * hidden, hidden),
            before: builder.table("before", [units + 1, hidden], 0.1),
            units: builder.matrix("units", [units, hidden]),
            weights: builder.weights,
            shape,
        }
    }

    /// `[symbols, hidden]`
    fn read(&self, tape: &mut Tape, inputs: &[&[Word]], dropout: f32) -> Var {
        let symbols = tape.rows(self.symbols, inputs.iter().copied().flatten().map(|symbol| symbol.0).collect());
        let states = self.encoder.encode(tape, symbols, &inputs.iter().map(|input| input.len()).collect(), dropout);
        self.context.apply(tape, states)
    }

    /// `[arcs, hidden]`, for arcs that start at these rows of `context`, after these units.
    fn situations(&self, tape: &mut Tape, context: Var, rows: Vec<u32>, before: Vec<u32>) -> Var {
        let context = tape.rows(context, rows);
        let before = tape.rows(self.before, before);
        let sum = tape.add(context, before);
        tape.activate(sum, Nonlinearity::Relu)
    }

    /// `places` has for each input symbol the units that may come before it, and those that can read it. Each gives a
    /// table of log probabilities with a row for each of the first, and the tables are laid end to end.
    pub fn weigh<'a>(&self, input: &[Word], places: impl Iterator<Item = [&'a [u32]; 2]>) -> Vec<f32> {
        let mut tape = Tape::off(&self.weights);
        let mut cells = Vec::new();
        let context = self.read(&mut tape, &[input], 0.0);
        for (position, [before, units]) in (0..).zip(places).filter(|place| place.1.iter().all(|all| !all.is_empty())) {
            let situations = self.situations(&mut tape, context, vec![position; before.len()], before.into());
            let units = tape.rows(self.units, units.into());
            let logits = tape.affine(situations, units, None);
            cells.extend_from_slice(&log_softmax_rows(&mut tape, logits));
        }
        cells
    }

    /// A column: minus the log probability of each choice.
    fn surprises(&self, tape: &mut Tape, examples: &[&Example], dropout: f32) -> Var {
        let context = self.read(tape, &Vec::from_iter(examples.iter().map(|one| &one.input[..])), dropout);
        let (mut first, mut rows, mut before, mut pairs, mut counts, mut answers) =
            <(u32, Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>)>::default();
        for Example { input, choices } in examples {
            for choice in choices {
                let rivals = || choice.rivals.iter().cloned().flatten();
                pairs.extend(rivals().map(|unit| [rows.len() as u32, unit]));
                counts.push(choice.rivals[0].len() + choice.rivals[1].len());
                answers.push(rivals().take_while(|&unit| unit != choice.unit).count() as u32);
                rows.push(first + choice.position);
                before.push(choice.before);
            }
            first += input.len() as u32;
        }
        let situations = self.situations(tape, context, rows, before);
        let logits = tape.dots(situations, self.units, pairs);
        tape.surprises(logits, &Segments::from_iter(counts), &answers)
    }
}

pub struct Lessons<'a> {
    pub weigher: &'a Weigher,
    pub train: &'a [Example],
    pub dev: &'a [Example],
    pub dropout: f32,
}

impl Task for Lessons<'_> {
    fn measure(&self) -> &'static str {
        "loss of a pair"
    }

    fn habits(&self) -> Habits {
        Habits { rate: 0.004, decay: 0.05, batch: 500, epochs: 20 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|one| one.input.len()).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let surprises =
            self.weigher.surprises(tape, &Vec::from_iter(examples.iter().map(|&at| &self.train[at])), self.dropout);
        (surprises, tape[surprises].len())
    }

    fn judge(&self, weights: &Weights) -> Option<f64> {
        let loss = |examples: &[Example]| {
            let mut tape = Tape::off(weights);
            let surprises = self.weigher.surprises(&mut tape, &Vec::from_iter(examples), 0.0);
            f64::from(tape[surprises].iter().sum::<f32>())
        };
        let losses: Vec<f64> = self.dev.par_chunks(64).map(loss).collect();
        (!losses.is_empty()).then(|| losses.iter().sum::<f64>() / self.dev.len() as f64)
    }
}

#[test]
fn the_tables_for_a_search_hold_the_scores_of_training() {
    let weigher = Weigher::new(Shape { size: Size { layers: 2, hidden: 8, embedding: 4 }, symbols: 2, units: 5 }, 1);
    let choices = vec![
        Choice { position: 0, before: 5, unit: 2, rivals: [0..2, 2..3] },
        Choice { position: 2, before: 2, unit: 4, rivals: [3..5, 0..0] },
    ];
    let example = Example { input: [0, 1, 1].map(Word).into(), choices };
    let places: [[&[u32]; 2]; 3] = [[&[5], &[0, 1, 2]], [&[0, 1], &[3, 4]], [&[3, 2, 4], &[3, 4]]];
    let cells = weigher.weigh(&example.input, places.into_iter());
    let mut tape = Tape::off(&weigher.weights);
    let surprises = weigher.surprises(&mut tape, &[&example, &example], 0.0);
    let expected = [cells[2], cells[3 + 4 + 3]].repeat(2);
    assert!(cells.len() == 13 && tape[surprises].iter().zip(expected).all(|(one, other)| (one + other).abs() < 1e-5));
}
