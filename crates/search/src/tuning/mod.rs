//! Fits a log-linear model's weights to a metric, on lists of candidate translations.

mod mert;
mod mira;
#[cfg(test)]
mod tests;

use lichen_core::dot;
use lichen_core::metrics::{Metric, Statistics};
use rayon::prelude::*;

/// An algorithm that tunes weights on n-best lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tuner {
    /// Batch k-best MIRA (Cherry and Foster, 2012).
    Mira,
    /// Minimum error rate training (Och, 2003).
    Mert,
}

/// One sentence's n-best list, which must have at least one translation.
#[derive(Default)]
pub struct Candidates {
    /// A row of features for each translation.
    features: Vec<f32>,
    statistics: Vec<Statistics>,
}

impl Candidates {
    /// Adds a translation, by its features and its counts against the reference.
    pub fn push(&mut self, features: &[f32], statistics: Statistics) {
        self.features.extend(features);
        self.statistics.push(statistics);
    }

    fn scores(&self, weights: &[f32]) -> impl Iterator<Item = f32> {
        self.features.chunks_exact(weights.len()).map(|row| dot(row, weights))
    }
}

impl Tuner {
    /// Weights under which the lists' best candidates score well on `metric`, searched for from `start`.
    pub fn tune(self, lists: &[Candidates], metric: Metric, start: &[f32], random: &mut fastrand::Rng) -> Vec<f32> {
        match self {
            Self::Mira => mira::tune(lists, metric, start, random),
            Self::Mert => mert::tune(lists, metric, start, random),
        }
    }
}

/// The index of the highest score, and of the first if several are equal.
fn argmax(scores: impl Iterator<Item = f32>) -> usize {
    scores.enumerate().fold((0, f32::MIN), |best, next| if next.1 > best.1 { next } else { best }).0
}

/// The summed statistics of the translations that the weights rank first.
fn one_best(lists: &[Candidates], weights: &[f32]) -> Statistics {
    lists.par_iter().map(|list| list.statistics[argmax(list.scores(weights))]).sum()
}
