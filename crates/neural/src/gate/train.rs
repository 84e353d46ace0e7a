//! Fits a gate by cross-entropy over each step's candidates.

use std::time::Instant;

use half::slice::HalfFloatSliceExt;
use lichen_tensor::autodiff::{Nonlinearity, Segments, Tape, Tensor, Var, Weights};

use super::examples::{Examples, TrainingExample};
use super::{FIRST, Gate, Parts, SECOND, parts, parts_mut};
use crate::training::{Hyperparameters, Plan, Run, Task};

/// The steps in an update.
const BATCH: usize = 48;

/// The hyperparameters of a gate's training.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// The number of passes over the examples.
    pub epochs: usize,
    /// The peak learning rate.
    pub rate: f32,
    /// The weight decay, which pulls the weights back to where they began.
    pub decay: f32,
    /// The seed for new weights and for the order of the examples.
    pub seed: u64,
}

/// Trains the change from the anchor weights, so that weight decay pulls back to those.
struct FineTuning<'a> {
    steps: Vec<&'a TrainingExample>,
    /// The number of features.
    width: usize,
    schedule: Schedule,
    anchor: [Tensor; 5],
    changes: [Var; 5],
}

impl Gate {
    /// A copy that is fine-tuned on the examples. If there are none, or the loss diverges, the copy is unchanged.
    pub fn trained<'a>(&self, examples: impl IntoIterator<Item = &'a Examples>, schedule: Schedule) -> Self {
        let examples = Vec::from_iter(examples.into_iter().filter(|part| !part.steps.is_empty()));
        let Some(Examples { names, .. }) = examples.first() else { return self.clone() };
        let steps = examples.iter().flat_map(|part| &part.steps).collect();
        let mut gate = self.with_inputs(names);
        let anchor = gate.tensors();
        let mut weights = Weights::default();
        gate.initialize_hidden_layers(&mut fastrand::Rng::with_seed(schedule.seed));
        let mut starts = gate.tensors();
        starts
            .iter_mut()
            .zip(&anchor)
            .for_each(|(start, anchor)| start.iter_mut().zip(&**anchor).for_each(|(a, b)| *a -= b));
        let task = FineTuning {
            steps,
            width: names.len(),
            schedule,
            anchor,
            changes: starts.map(|start| weights.add("", start)),
        };
        let plan = Plan { epochs: Some(schedule.epochs), clip: f32::MAX, ..Plan::with_seed(schedule.seed) };
        let Ok(weights) = Run::new(&task, weights, plan, Instant::now()).train() else { return self.clone() };
        let mut tape = Tape::inference(&weights);
        let trained = task.parts(&mut tape);
        let Parts { first, first_bias, second, second_bias, last } = parts_mut(&mut gate.weights);
        for (part, var) in [first, first_bias, second, second_bias, last].into_iter().zip(trained) {
            part.copy_from_slice(&transposed(&tape[var], tape[var].width()));
        }
        gate
    }

    /// The parts as the tape takes them, with a row for each output.
    fn tensors(&self) -> [Tensor; 5] {
        let Parts { first, first_bias, second, second_bias, last } = parts(&self.weights);
        [(first, FIRST), (first_bias, 1), (second, SECOND), (second_bias, 1), (last, 1)]
            .map(|(part, width)| transposed(part, width))
    }

    /// Gives random weights to hidden layers that have none, since zeros never learn.
    fn initialize_hidden_layers(&mut self, random: &mut fastrand::Rng) {
        let weights = parts_mut(&mut self.weights);
        if weights.last.iter().all(|&weight| weight == 0.0) {
            let hidden = weights.first.chunks_exact_mut(FIRST).flat_map(|row| &mut row[1..]);
            hidden.chain(weights.second).chain(weights.last).for_each(|weight| *weight = 0.3 * (random.f32() - 0.5));
        }
    }
}

fn transposed(values: &[f32], width: usize) -> Tensor {
    let columns = (0..width).flat_map(|column| values.iter().skip(column).step_by(width));
    Tensor::new(&columns.copied().collect::<Vec<_>>(), values.len() / width)
}

impl FineTuning<'_> {
    fn parts(&self, tape: &mut Tape) -> [Var; 5] {
        std::array::from_fn(|part| {
            let anchor = tape.constant(self.anchor[part].clone());
            tape.add(anchor, self.changes[part])
        })
    }
}

impl Task for FineTuning<'_> {
    fn metric(&self) -> &'static str {
        "loss"
    }

    fn defaults(&self) -> Hyperparameters {
        Hyperparameters {
            rate: self.schedule.rate,
            decay: self.schedule.decay,
            batch: BATCH,
            epochs: self.schedule.epochs,
        }
    }

    fn sizes(&self) -> Vec<usize> {
        vec![1; self.steps.len()]
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let width = self.width;
        let batch = examples.iter().map(|&example| self.steps[example]);
        let steps: Segments = batch.clone().map(|step| step.values.len() / width).collect();
        let mut inputs = Tensor::zeros([steps.total(), width]);
        let mut offsets = Vec::new();
        for (step, rows) in batch.clone().zip(steps.ranges()) {
            step.values.convert_to_f32_slice(&mut inputs[rows.start * width..rows.end * width]);
            offsets.extend((0..rows.len()).map(|row| step.offset(row)));
        }
        let [first, first_bias, second, second_bias, last] = self.parts(tape);
        let [inputs, offsets, zero] =
            [inputs, Tensor::new(&offsets, 1), Tensor::zeros([1, 1])].map(|one| tape.constant(one));
        // The linear unit's bias is the same for every candidate, so it changes nothing.
        let x = tape.affine(inputs, first, first_bias);
        let linear = tape.columns(x, 0..1);
        let x = tape.columns(x, 1..FIRST);
        let x = tape.activate(x, Nonlinearity::Relu);
        let second = tape.columns(second, 1..FIRST);
        let x = tape.affine(x, second, second_bias);
        let x = tape.activate(x, Nonlinearity::Relu);
        let scores = [linear, offsets].into_iter().fold(tape.affine(x, last, zero), |sum, term| tape.add(sum, term));
        let nll = tape.segment_cross_entropy(scores, &steps, &vec![0; examples.len()]);
        (tape.scale_rows(nll, batch.map(|step| step.weight).collect()), examples.len())
    }
}

#[cfg(test)]
mod tests {
    use lichen_core::Columns;

    use super::*;
    use crate::gate::Activations;

    /// A step whose answer is the row whose two features differ most, which no linear score can find.
    fn step(random: &mut fastrand::Rng) -> (Columns, usize) {
        let rows: Vec<[f32; 2]> = (0..14).map(|_| [random.f32(), random.f32()]).collect();
        let mut columns = Columns::default();
        columns.reset(rows.len());
        columns.add("a", rows.iter().map(|row| row[0]));
        columns.add("b", rows.iter().map(|row| row[1]));
        (columns, best(&rows.iter().map(|row| (row[0] - row[1]).abs()).collect::<Vec<_>>()))
    }

    fn best(scores: &[f32]) -> usize {
        (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap()
    }

    fn examples(count: usize, random: &mut fastrand::Rng) -> Examples {
        let mut examples = Examples::default();
        for _ in 0..count {
            let (columns, answer) = step(random);
            examples.add(&columns, &[-2.6; 14], answer, random);
        }
        examples
    }

    #[test]
    fn a_gate_learns_and_survives_its_file_with_columns_reordered() {
        let mut random = fastrand::Rng::with_seed(2);
        let schedule = Schedule { epochs: 8, rate: 0.01, decay: 0.0, seed: 0 };
        let trained = Gate::from_feature("a", 1.0).trained([&examples(1000, &mut random)], schedule);
        let stored = trained.with_inputs(&["new", "b", "a"]).to_bytes();
        let gate = Gate::from_bytes(&stored).unwrap().with_inputs(&["a", "b"]);
        let steps = std::iter::repeat_with(|| step(&mut random)).take(200);
        let right = steps.filter(|(columns, answer)| best(gate.score(columns, &mut Activations::default())) == *answer);
        assert!(right.count() > 180);
        assert!(Gate::from_bytes(&stored[..stored.len() - 1]).is_none());
    }
}
