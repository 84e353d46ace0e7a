//! The gate's critic: a bonus for each step, linear in its columns.
//!
//! The gate normalises each step alone, so it cannot hold a word that was skipped against what follows. The critic is
//! fitted to whole translations, by their expected quality (Shen et al., 2016), and can.

use lichen_core::Columns;
use lichen_tensor::dot;

use super::{Gate, log_softmax};

/// How sharply the expectation favours the best-scoring translations.
const SHARPNESS: f32 = 0.7;
const ROUNDS: usize = 300;

#[derive(Clone, Default)]
pub(super) struct Reranker {
    /// For each input, its weight at every step and its further weight at the end.
    pub weights: Vec<[f32; 2]>,
    /// They make each of the two bonuses zero as a rule, so that it does not tilt the choice between ending and going on.
    pub offsets: [f32; 2],
}

/// One whole translation, as the critic sees it.
#[derive(Default)]
pub struct RankedHypothesis {
    /// For each column: its sum over the steps, and its value at the last.
    values: Vec<[f32; 2]>,
    log_prob: f32,
    steps: f32,
    /// On any scale that all attempts share.
    pub quality: f32,
}

impl RankedHypothesis {
    pub fn add_step(&mut self, columns: &Columns, row: usize, log_prob: f32) {
        self.values.resize(columns.names().len(), [0.0; 2]);
        self.values.iter_mut().zip(columns.row(row)).for_each(|(sum, value)| *sum = [sum[0] + value, value]);
        self.log_prob = self.log_prob + log_prob;
        self.steps = self.steps + 1.0;
    }
}

/// A sentence's attempts, each measured from their mean: the log probability, the quality, and then the features.
type RankingPair = Vec<Vec<f32>>;

impl Gate {
    /// A bonus for each row. `end` is the row that ends the sentence.
    pub fn rerank(&self, columns: &Columns, end: Option<usize>) -> Vec<f32> {
        let mut bonuses = vec![self.reranker.offsets[0]; columns.rows()];
        end.into_iter().for_each(|end| bonuses[end] += self.reranker.offsets[1]);
        for (column, [always, ending]) in columns.values().chunks_exact(columns.rows()).zip(&self.reranker.weights) {
            bonuses.iter_mut().zip(column).for_each(|(bonus, value)| *bonus += always * value);
            end.into_iter().for_each(|end| bonuses[end] += ending * column[end]);
        }
        bonuses
    }

    /// Fits the critic to sentences, each with its attempts, whose columns are this gate's inputs. `decay` holds it back.
    pub fn with_reranker(&self, sentences: &[Vec<RankedHypothesis>], decay: f32) -> Self {
        let mut usual = vec![[0.0; 2]; self.inputs.len()];
        for best in sentences.iter().filter_map(|attempts| attempts.first()) {
            for (usual, [sum, last]) in usual.iter_mut().zip(&best.values) {
                *usual =
                    [usual[0] + sum / best.steps / sentences.len() as f32, usual[1] + last / sentences.len() as f32];
            }
        }
        let contested = sentences.iter().filter(|attempts| attempts.len() > 1);
        let mut ranking_lists: Vec<RankingPair> = contested.map(|attempts| contest(attempts, &usual)).collect();
        if ranking_lists.is_empty() {
            return self.clone();
        }
        let spreads = standardize(&mut ranking_lists, 2 + 2 * self.inputs.len());
        let mut weights = vec![0.0; spreads.len()];
        let mut velocity = vec![0.0; spreads.len()];
        for _ in 0..ROUNDS {
            weights[0] = SHARPNESS * spreads[0];
            weights[1] = 0.0;
            let slopes = slopes(&ranking_lists, &weights);
            for ((weight, velocity), slope) in weights.iter_mut().zip(&mut velocity).zip(slopes) {
                *velocity = 0.8 * *velocity + slope - 2.0 * decay * *weight;
                *weight += 0.03 * *velocity;
            }
        }
        let weights: Vec<f32> =
            weights.iter().zip(spreads).skip(2).map(|(weight, spread)| weight / spread / SHARPNESS).collect();
        let weights: Vec<[f32; 2]> = weights.as_chunks().0.to_vec();
        let offsets = [0, 1].map(|kind| -weights.iter().zip(&usual).map(|(a, b)| a[kind] * b[kind]).sum::<f32>());
        Self { reranker: Reranker { weights, offsets }, ..self.clone() }
    }
}

/// The search ranks by the mean over steps, so each attempt is scaled to the same length.
fn contest(attempts: &[RankedHypothesis], usual: &[[f32; 2]]) -> RankingPair {
    let count = attempts.len() as f32;
    let steps = attempts.iter().map(|attempt| attempt.steps).sum::<f32>() / count;
    let row = |attempt: &RankedHypothesis| {
        let scale = steps / attempt.steps;
        let features = attempt.values.iter().zip(usual).flat_map(|([sum, last], usual)| [*sum, last - usual[1]]);
        [scale * attempt.log_prob, attempt.quality].into_iter().chain(features.map(|value| scale * value)).collect()
    };
    let mut rows: RankingPair = attempts.iter().map(row).collect();
    for column in 0..rows[0].len() {
        let mean = rows.iter().map(|row| row[column]).sum::<f32>() / count;
        rows.iter_mut().for_each(|row| row[column] -= mean);
    }
    rows
}

/// Divides each column by its spread, and returns the spreads.
fn standardize(ranking_lists: &mut [RankingPair], width: usize) -> Vec<f32> {
    let count = ranking_lists.iter().map(Vec::len).sum::<usize>() as f32;
    let spread = |column: usize| {
        (ranking_lists.iter().flatten().map(|row| row[column].powi(2)).sum::<f32>() / count).sqrt() + 0.02
    };
    let spreads: Vec<f32> = (0..width).map(spread).collect();
    ranking_lists
        .iter_mut()
        .flatten()
        .for_each(|row| row.iter_mut().zip(&spreads).for_each(|(value, spread)| *value /= spread));
    spreads
}

/// The gradient of the mean expected quality.
fn slopes(ranking_lists: &[RankingPair], weights: &[f32]) -> Vec<f32> {
    let mut slopes = vec![0.0; weights.len()];
    for rows in ranking_lists {
        let mut chances: Vec<f32> = rows.iter().map(|row| dot(row, weights)).collect();
        log_softmax(&mut chances);
        let expected: f32 = rows.iter().zip(&chances).map(|(row, chance)| row[1] * chance.exp()).sum();
        for (row, chance) in rows.iter().zip(chances) {
            let pull = chance.max(-30.0).exp() * (row[1] - expected) / ranking_lists.len() as f32;
            slopes.iter_mut().zip(row).for_each(|(slope, value)| *slope += pull * value);
        }
    }
    slopes
}

#[test]
fn the_critic_learns_which_column_marks_good_translations() {
    let mut random = fastrand::Rng::with_seed(4);
    let columns = |good: f32, noise: f32| {
        let mut columns = Columns::default();
        columns.reset(1);
        columns.add("good", [good]);
        columns.add("noise", [noise]);
        columns
    };
    let mut attempt = || {
        let mut attempt = RankedHypothesis::default();
        for good in [random.f32(), random.f32(), random.f32()] {
            attempt.add_step(&columns(good, random.f32()), 0, -random.f32());
            attempt.quality += good;
        }
        attempt
    };
    let sentences: Vec<Vec<_>> = (0..300).map(|_| (0..4).map(|_| attempt()).collect()).collect();
    let gate = Gate::following("good", 0.0).reading(&["good", "noise"]).with_reranker(&sentences, 0.1);
    let gate = Gate::from_bytes(&gate.reading(&["noise", "good"]).to_bytes()).unwrap().reading(&["good", "noise"]);
    let bonus = |good, noise| gate.rerank(&columns(good, noise), None)[0];
    assert!(bonus(1.0, 0.5) - bonus(0.0, 0.5) > 8.0 * (bonus(0.5, 1.0) - bonus(0.5, 0.0)).abs());
}
