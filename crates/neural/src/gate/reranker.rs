//! The gate's reranker: a bonus for each step, linear in its columns.
//!
//! The gate normalises each step alone, so it cannot hold a word that was skipped against what follows. The reranker is
//! fitted to whole translations, by their expected quality (Shen et al., 2016), and can.

use lichen_core::Columns;
use lichen_tensor::dot;

use super::Gate;
use crate::log_softmax;

/// How sharply the expectation favours the best-scoring translations.
const SHARPNESS: f32 = 0.7;
const ROUNDS: usize = 300;
/// The share of the fitted bonus that is used. A search finds longer and stranger drafts than the lists that it was fitted to.
const DAMPING: f32 = 0.5;

#[derive(Clone, Default)]
pub(super) struct Reranker {
    /// For each input, its weight at every step and its further weight at the end.
    pub weights: Vec<[f32; 2]>,
    /// The constants that centre the two bonuses on zero, so that they do not tilt the choice between ending and going
    /// on.
    pub offsets: [f32; 2],
}

/// One whole translation, as the reranker sees it.
#[derive(Default)]
pub struct RankedHypothesis {
    /// For each feature, its sum over the steps and its value at the last.
    values: Vec<[f32; 2]>,
    log_prob: f32,
    steps: f32,
    /// How good the translation is, on any scale that all hypotheses share. Higher is better.
    pub quality: f32,
}

impl RankedHypothesis {
    /// Adds the features and the log probability of the candidate in `row`, which the translation took next.
    pub fn add_step(&mut self, columns: &Columns, row: usize, log_prob: f32) {
        self.values.resize(columns.names().len(), [0.0; 2]);
        self.values.iter_mut().zip(columns.row(row)).for_each(|(sum, value)| *sum = [sum[0] + value, value]);
        self.log_prob += log_prob;
        self.steps += 1.0;
    }
}

/// A row for each hypothesis of a sentence, less their mean: the log probability, the quality, and then the features.
type NBestList = Vec<Vec<f32>>;

impl Gate {
    /// The reranker's bonus for each candidate. `end` is the row that ends the sentence.
    pub fn rerank(&self, columns: &Columns, end: Option<usize>) -> Vec<f32> {
        let mut bonuses = vec![self.reranker.offsets[0]; columns.rows()];
        end.into_iter().for_each(|end| bonuses[end] += self.reranker.offsets[1]);
        for (column, [always, ending]) in columns.values().chunks_exact(columns.rows()).zip(&self.reranker.weights) {
            bonuses.iter_mut().zip(column).for_each(|(bonus, value)| *bonus += always * value);
            end.into_iter().for_each(|end| bonuses[end] += ending * column[end]);
        }
        bonuses
    }

    /// Fits the reranker to each sentence's hypotheses, best first, whose features are this gate's inputs. `decay` is
    /// the strength of the L2 penalty.
    pub fn with_reranker(&self, sentences: &[&Vec<RankedHypothesis>], decay: f32) -> Self {
        let mut means = vec![[0.0; 2]; self.inputs.len()];
        for best in sentences.iter().filter_map(|hypotheses| hypotheses.first()) {
            for (means, [sum, last]) in means.iter_mut().zip(&best.values) {
                *means =
                    [means[0] + sum / best.steps / sentences.len() as f32, means[1] + last / sentences.len() as f32];
            }
        }
        let with_alternatives = sentences.iter().filter(|hypotheses| hypotheses.len() > 1);
        let mut lists: Vec<NBestList> = with_alternatives.map(|hypotheses| centered_list(hypotheses, &means)).collect();
        if lists.is_empty() {
            return self.clone();
        }
        let spreads = standardize(&mut lists, 2 + 2 * self.inputs.len());
        let mut weights = vec![0.0; spreads.len()];
        let mut velocity = vec![0.0; spreads.len()];
        for _ in 0..ROUNDS {
            weights[0] = SHARPNESS * spreads[0];
            weights[1] = 0.0;
            let gradient = gradient(&lists, &weights);
            for ((weight, velocity), derivative) in weights.iter_mut().zip(&mut velocity).zip(gradient) {
                *velocity = 0.8 * *velocity + derivative - 2.0 * decay * *weight;
                *weight += 0.03 * *velocity;
            }
        }
        let weights: Vec<f32> =
            weights.iter().zip(spreads).skip(2).map(|(weight, spread)| DAMPING * weight / spread / SHARPNESS).collect();
        let weights: Vec<[f32; 2]> = weights.as_chunks().0.to_vec();
        let offsets = [0, 1].map(|kind| -weights.iter().zip(&means).map(|(a, b)| a[kind] * b[kind]).sum::<f32>());
        Self { reranker: Reranker { weights, offsets }, ..self.clone() }
    }
}

/// Centres a sentence's hypotheses. The search ranks by the mean over steps, so each is first scaled to the same
/// length.
fn centered_list(hypotheses: &[RankedHypothesis], means: &[[f32; 2]]) -> NBestList {
    let count = hypotheses.len() as f32;
    let steps = hypotheses.iter().map(|hypothesis| hypothesis.steps).sum::<f32>() / count;
    let row = |hypothesis: &RankedHypothesis| {
        let scale = steps / hypothesis.steps;
        let features = hypothesis.values.iter().zip(means).flat_map(|([sum, last], means)| [*sum, last - means[1]]);
        [scale * hypothesis.log_prob, hypothesis.quality]
            .into_iter()
            .chain(features.map(|value| scale * value))
            .collect()
    };
    let mut rows: NBestList = hypotheses.iter().map(row).collect();
    for column in 0..rows[0].len() {
        let mean = rows.iter().map(|row| row[column]).sum::<f32>() / count;
        rows.iter_mut().for_each(|row| row[column] -= mean);
    }
    rows
}

/// Divides each column by its spread, and returns the spreads.
fn standardize(lists: &mut [NBestList], width: usize) -> Vec<f32> {
    let count = lists.iter().map(Vec::len).sum::<usize>() as f32;
    let spread =
        |column: usize| (lists.iter().flatten().map(|row| row[column].powi(2)).sum::<f32>() / count).sqrt() + 0.02;
    let spreads: Vec<f32> = (0..width).map(spread).collect();
    lists
        .iter_mut()
        .flatten()
        .for_each(|row| row.iter_mut().zip(&spreads).for_each(|(value, spread)| *value /= spread));
    spreads
}

/// The gradient of the mean expected quality.
fn gradient(lists: &[NBestList], weights: &[f32]) -> Vec<f32> {
    let mut gradient = vec![0.0; weights.len()];
    for rows in lists {
        let mut probabilities: Vec<f32> = rows.iter().map(|row| dot(row, weights)).collect();
        log_softmax(&mut probabilities);
        let expected: f32 = rows.iter().zip(&probabilities).map(|(row, probability)| row[1] * probability.exp()).sum();
        for (row, probability) in rows.iter().zip(probabilities) {
            let pull = probability.max(-30.0).exp() * (row[1] - expected) / lists.len() as f32;
            gradient.iter_mut().zip(row).for_each(|(derivative, value)| *derivative += pull * value);
        }
    }
    gradient
}

#[test]
fn the_reranker_learns_which_column_marks_good_translations() {
    let mut random = fastrand::Rng::with_seed(4);
    let columns = |good: f32, noise: f32| {
        let mut columns = Columns::default();
        columns.reset(1);
        columns.add("good", [good]);
        columns.add("noise", [noise]);
        columns
    };
    let mut hypothesis = || {
        let mut hypothesis = RankedHypothesis::default();
        for good in [random.f32(), random.f32(), random.f32()] {
            hypothesis.add_step(&columns(good, random.f32()), 0, -random.f32());
            hypothesis.quality += good;
        }
        hypothesis
    };
    let sentences: Vec<Vec<_>> = (0..300).map(|_| (0..4).map(|_| hypothesis()).collect()).collect();
    let gate =
        Gate::from_feature("good", 0.0).with_inputs(&["good", "noise"]).with_reranker(&Vec::from_iter(&sentences), 0.1);
    let gate =
        Gate::from_bytes(&gate.with_inputs(&["noise", "good"]).to_bytes()).unwrap().with_inputs(&["good", "noise"]);
    let bonus = |good, noise| gate.rerank(&columns(good, noise), None)[0];
    assert!(bonus(1.0, 0.5) - bonus(0.0, 0.5) > 8.0 * (bonus(0.5, 1.0) - bonus(0.5, 0.0)).abs());
}
