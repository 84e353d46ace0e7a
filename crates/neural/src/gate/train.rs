//! Fits a gate to lessons by AdamW, on the softmax over each step's candidates.

use half::slice::HalfFloatSliceExt;
use lichen_tensor::{Aligned, Strided, matmul};

use super::lessons::{Lesson, Lessons};
use super::{Activations, FIRST, Gate, SECOND, log_softmax, parts, parts_mut};

/// Lessons in an update.
const BATCH: usize = 48;

#[derive(Clone, Copy)]
pub struct Schedule {
    pub epochs: usize,
    /// The peak of a learning rate that rises for a twentieth of the updates and then falls to zero.
    pub rate: f32,
    /// How hard the weights are pulled back to where they began.
    pub decay: f32,
    pub seed: u64,
}

#[derive(Default)]
struct Buffers {
    inputs: Vec<f32>,
    activations: Activations,
    first_errors: Aligned,
    transposed: Aligned,
}

impl Gate {
    pub fn trained(&self, lessons: &Lessons, schedule: Schedule) -> Self {
        if lessons.steps.is_empty() {
            return self.clone();
        }
        let (anchor, mut random) = (self.reading(&lessons.names), fastrand::Rng::with_seed(schedule.seed));
        let mut gate = anchor.clone();
        gate.wake(&mut random);
        let mut order: Vec<&Lesson> = lessons.steps.iter().collect();
        let updates = (schedule.epochs * order.len().div_ceil(BATCH)) as f32;
        let [mut gradient, mut mean, mut square] = std::array::from_fn(|_| vec![0.0f32; gate.weights.len()]);
        let (mut buffers, mut update) = (Buffers::default(), 0.0f32);
        for _ in 0..schedule.epochs {
            random.shuffle(&mut order);
            for batch in order.chunks(BATCH) {
                gate.gradient(batch, &mut buffers, &mut gradient);
                update += 1.0;
                let rate = schedule.rate * (20.0 * update / updates).min(1.0 - (update - 1.0) / updates);
                let unbias = (1.0 - 0.99f32.powf(update)).sqrt() / (1.0 - 0.9f32.powf(update));
                let moments = mean.iter_mut().zip(&mut square).zip(&gradient);
                for ((weight, anchor), ((mean, square), slope)) in
                    gate.weights.iter_mut().zip(&*anchor.weights).zip(moments)
                {
                    // The tiny terms keep a dead unit's moments out of the slow subnormal range.
                    *mean = 0.9 * *mean + 0.1 * slope + 1e-20;
                    *square = 0.99 * *square + 0.01 * slope * slope + 1e-20;
                    *weight -= rate * (unbias * *mean / (square.sqrt() + 1e-6) + schedule.decay * (*weight - anchor));
                }
            }
        }
        gate
    }

    /// Gives random weights to hidden layers that have none, since zeros never learn.
    fn wake(&mut self, random: &mut fastrand::Rng) {
        let weights = parts_mut(&mut self.weights);
        if weights.last.iter().all(|&weight| weight == 0.0) {
            let hidden = weights.first.chunks_exact_mut(FIRST).flat_map(|row| &mut row[1..]);
            hidden.chain(weights.second).chain(weights.last).for_each(|weight| *weight = 0.3 * (random.f32() - 0.5));
        }
    }

    /// Returns the batch's summed loss, and writes its gradient.
    fn gradient(&self, batch: &[&Lesson], buffers: &mut Buffers, gradient: &mut [f32]) -> f32 {
        let (width, Buffers { inputs, activations, first_errors, transposed }) = (self.inputs.len(), buffers);
        let rows = batch.iter().map(|lesson| lesson.values.len()).sum::<usize>() / width;
        inputs.resize(rows * width, 0.0);
        let mut first = 0;
        for lesson in batch {
            lesson.values.convert_to_f32_slice(&mut inputs[first..][..lesson.values.len()]);
            first += lesson.values.len();
        }
        let x = Strided::rows(inputs, width);
        self.forward(x, rows, activations);
        let Activations { first, second, scores } = activations;
        let loss = scores_to_errors(batch, width, scores);

        gradient.fill(0.0);
        let (weights, slopes) = (parts(&self.weights), parts_mut(gradient));
        // `second` becomes its own errors.
        for (row, error) in second.chunks_exact_mut(SECOND).zip(&*scores) {
            for (((unit, weight), last), bias) in
                row.iter_mut().zip(weights.last).zip(&mut *slopes.last).zip(&mut *slopes.second_bias)
            {
                *last += *unit * error;
                *unit = if *unit > 0.0 { weight * error } else { 0.0 };
                *bias += *unit;
            }
        }
        let second_errors = Strided::rows(second, SECOND);
        matmul(Strided::rows(first, FIRST).transposed(), second_errors, slopes.second, SECOND, [FIRST, rows, SECOND]);
        transposed.resize(SECOND * FIRST);
        transposed
            .iter_mut()
            .enumerate()
            .for_each(|(at, weight)| *weight = weights.second[at % FIRST * SECOND + at / FIRST]);
        first_errors.resize(rows * FIRST);
        matmul(second_errors, Strided::rows(transposed, FIRST), first_errors, FIRST, [rows, SECOND, FIRST]);
        for ((errors, units), &error) in
            first_errors.chunks_exact_mut(FIRST).zip(first.chunks_exact(FIRST)).zip(&*scores)
        {
            for ((error, unit), bias) in errors.iter_mut().zip(units).zip(&mut *slopes.first_bias) {
                *error = if *unit > 0.0 { *error } else { 0.0 };
                *bias += *error;
            }
            errors[0] = error;
        }
        matmul(x.transposed(), Strided::rows(first_errors, FIRST), slopes.first, FIRST, [width, rows, FIRST]);
        loss
    }
}

/// Replaces each score with the loss's derivative by it, and returns the loss.
fn scores_to_errors(batch: &[&Lesson], width: usize, mut scores: &mut [f32]) -> f32 {
    let mut loss = 0.0;
    for lesson in batch {
        let scores = scores.split_off_mut(..lesson.values.len() / width).unwrap_or_default();
        scores.iter_mut().enumerate().for_each(|(row, score)| *score += lesson.offset(row));
        log_softmax(scores);
        loss -= lesson.weight * scores[0];
        scores.iter_mut().for_each(|score| *score = lesson.weight * score.max(-30.0).exp());
        scores[0] -= lesson.weight;
    }
    loss
}

#[cfg(test)]
mod tests {
    use lichen_core::Columns;

    use super::*;

    /// The answer is the row whose two columns differ most, which no linear score can find.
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

    fn lessons(count: usize, random: &mut fastrand::Rng) -> Lessons {
        let mut lessons = Lessons::default();
        for _ in 0..count {
            let (columns, answer) = step(random);
            lessons.add(&columns, &[-2.6; 14], answer, random);
        }
        lessons
    }

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let mut random = fastrand::Rng::with_seed(1);
        let lessons = lessons(3, &mut random);
        let batch: Vec<_> = lessons.steps.iter().collect();
        let mut gate = Gate::following("a", 1.0).reading(&lessons.names);
        gate.weights.iter_mut().for_each(|weight| *weight = 0.6 * (random.f32() - 0.5));
        let (mut buffers, mut gradient) = (Buffers::default(), vec![0.0; gate.weights.len()]);
        gate.gradient(&batch, &mut buffers, &mut gradient);
        let mut unused = gradient.clone();
        let (mut error, mut size) = (0.0, 0.0);
        for index in (0..gradient.len()).step_by(3) {
            let [low, high] = [-1e-3, 1e-3].map(|change| {
                let mut moved = gate.clone();
                moved.weights[index] += change;
                moved.gradient(&batch, &mut buffers, &mut unused)
            });
            (error, size) = (error + ((high - low) / 2e-3 - gradient[index]).powi(2), size + gradient[index].powi(2));
        }
        assert!(error < 1e-3 * size, "{error} against {size}");
    }

    #[test]
    fn a_gate_learns_and_survives_its_file_with_columns_reordered() {
        let mut random = fastrand::Rng::with_seed(2);
        let schedule = Schedule { epochs: 8, rate: 0.01, decay: 0.0, seed: 0 };
        let trained = Gate::following("a", 1.0).trained(&lessons(1000, &mut random), schedule);
        let stored = trained.reading(&["new", "b", "a"]).to_bytes();
        let gate = Gate::from_bytes(&stored).unwrap().reading(&["a", "b"]);
        let steps = std::iter::repeat_with(|| step(&mut random)).take(200);
        let right = steps.filter(|(columns, answer)| best(gate.score(columns, &mut Activations::default())) == *answer);
        assert!(right.count() > 180);
        assert!(Gate::from_bytes(&stored[..stored.len() - 1]).is_none());
    }
}
