//! The gate's training examples, subsampled so that thousands of sentences fit in memory.

use half::f16;
use half::slice::HalfFloatSliceExt;
use lichen_core::Columns;

/// How many of a step's likeliest wrong candidates are kept.
const HARD_NEGATIVES: usize = 7;
/// How many of the other wrong candidates are sampled to stand for all of them.
const SAMPLED_NEGATIVES: usize = 3;

/// The answer's log probability above which the gate is already sure of a step.
const CONFIDENT: f32 = -0.01;
/// One in this many confident steps is kept, with this weight.
const SUBSAMPLING: u8 = 4;

/// Decoding steps with known answers, each with its candidates' features.
#[derive(Default)]
pub struct Examples {
    pub(super) names: Vec<&'static str>,
    pub(super) steps: Vec<TrainingExample>,
}

pub(super) struct TrainingExample {
    /// The features, `[candidates, names]`, with the answer first.
    pub values: Box<[f16]>,
    /// The log of how many candidates each sampled negative stands for.
    pub sampled_offset: f32,
    pub weight: f32,
}

impl TrainingExample {
    pub fn offset(&self, row: usize) -> f32 {
        if row > HARD_NEGATIVES { self.sampled_offset } else { 0.0 }
    }
}

impl Examples {
    /// Adds a step whose right candidate is the row `answer`. `log_probs` are the current gate's, for each row.
    pub fn add(&mut self, columns: &Columns, log_probs: &[f32], answer: usize, random: &mut fastrand::Rng) {
        let is_confident = log_probs[answer] > CONFIDENT;
        if is_confident && random.u8(..SUBSAMPLING) > 0 {
            return;
        }
        let mut rows: Vec<usize> = (0..columns.rows()).collect();
        rows.sort_by(|&a, &b| (b == answer).cmp(&(a == answer)).then(log_probs[b].total_cmp(&log_probs[a])));
        let others = rows.get_mut(1 + HARD_NEGATIVES..).unwrap_or_default();
        random.shuffle(others);
        let sampled_offset = (others.len() as f32 / SAMPLED_NEGATIVES as f32).max(1.0).ln();
        rows.truncate(1 + HARD_NEGATIVES + SAMPLED_NEGATIVES);
        let floats: Vec<f32> = rows.iter().flat_map(|&row| columns.row(row)).collect();
        let mut values = vec![f16::ZERO; floats.len()].into_boxed_slice();
        values.convert_from_f32_slice(&floats);
        self.steps.push(TrainingExample {
            values,
            sampled_offset,
            weight: if is_confident { SUBSAMPLING.into() } else { 1.0 },
        });
        if self.names.is_empty() {
            self.names = columns.names().to_vec();
        }
    }

    /// Adds all the steps of `other`, which has the same features.
    pub fn append(&mut self, mut other: Self) {
        self.steps.append(&mut other.steps);
        if self.names.is_empty() {
            self.names = other.names;
        }
    }
}
