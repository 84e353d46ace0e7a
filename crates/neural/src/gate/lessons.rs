//! Steps with known answers, thinned so that thousands of sentences fit in memory.

use half::f16;
use half::slice::HalfFloatSliceExt;
use lichen_core::Columns;

/// Of a step's wrong candidates, the likeliest are kept, and a few of the others stand for all of them.
const RIVALS: usize = 7;
const SAMPLED: usize = 3;

/// Of the steps that the gate is already sure of, one in `THINNING` is kept, with that weight.
const SURE: f32 = -0.01;
const THINNING: u8 = 4;

#[derive(Default)]
pub struct Examples {
    pub(super) names: Vec<&'static str>,
    pub(super) steps: Vec<TrainingExample>,
}

pub(super) struct TrainingExample {
    /// `[rows, names]`, with the answer first.
    pub values: Box<[f16]>,
    /// The log of how many candidates each row past the rivals stands for.
    pub sampled_offset: f32,
    pub weight: f32,
}

impl TrainingExample {
    pub fn offset(&self, row: usize) -> f32 {
        if row > RIVALS { self.sampled_offset } else { 0.0 }
    }
}

impl Examples {
    /// `log_probs` are what the gate makes of the rows so far.
    pub fn add(&mut self, columns: &Columns, log_probs: &[f32], answer: usize, random: &mut fastrand::Rng) {
        let sure = log_probs[answer] > SURE;
        if sure && random.u8(..THINNING) > 0 {
            return;
        }
        let mut rows: Vec<usize> = (0..columns.rows()).collect();
        rows.sort_by(|&a, &b| (b == answer).cmp(&(a == answer)).then(log_probs[b].total_cmp(&log_probs[a])));
        let others = rows.get_mut(1 + RIVALS..).unwrap_or_default();
        random.shuffle(others);
        let sampled_offset = (others.len() as f32 / SAMPLED as f32).max(1.0).ln();
        rows.truncate(1 + RIVALS + SAMPLED);
        let floats: Vec<f32> = rows.iter().flat_map(|&row| columns.row(row)).collect();
        let mut values = vec![f16::ZERO; floats.len()].into_boxed_slice();
        values.convert_from_f32_slice(&floats);
        self.steps.push(TrainingExample { values, sampled_offset, weight: if sure { THINNING.into() } else { 1.0 } });
        if self.names.is_empty() {
            self.names = columns.names().to_vec();
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.steps.append(&mut other.steps);
        if self.names.is_empty() {
            self.names = other.names;
        }
    }
}
