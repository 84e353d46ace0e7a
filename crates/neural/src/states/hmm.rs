//! A hidden Markov model whose states emit vectors from spherical Gaussians, by Viterbi training.

use lichen_tensor::autodiff::{Segments, Tensor};
use rustc_hash::FxHashMap;

use super::kmeans::KMeans;
use crate::layers::argmax;

const ROUNDS: usize = 4;
/// How many of the nearest states a vector may be assigned to.
const CANDIDATES: usize = 6;
/// How many observations a vector counts as, since its units are far from independent.
const DEGREES_OF_FREEDOM: f32 = 16.0;
const SMOOTHING: f32 = 0.1;

pub(super) struct GaussianHmm {
    clusters: KMeans,
    /// One over the variance.
    precision: f32,
    steps: FxHashMap<[u32; 2], f32>,
    departures: Vec<f32>,
}

impl GaussianHmm {
    pub fn fit(clusters: KMeans, vectors: &Tensor, sentences: &Segments) -> Self {
        let first = Self::counted(&clusters, vectors, sentences, &clusters.label(vectors));
        (1..ROUNDS)
            .fold(first, |old, _| Self::counted(&old.clusters, vectors, sentences, &old.label(vectors, sentences)))
    }

    fn counted(old: &KMeans, vectors: &Tensor, sentences: &Segments, labels: &[u32]) -> Self {
        let clusters = old.refit(vectors, labels);
        let mut steps = FxHashMap::default();
        let mut departures = vec![SMOOTHING * clusters.centres().height() as f32; clusters.centres().height()];
        for two in sentences.ranges().flat_map(|rows| labels[rows].windows(2)) {
            *steps.entry([two[0], two[1]]).or_insert(SMOOTHING) += 1.0;
            departures[two[0] as usize] += 1.0;
        }
        let distance = |(vector, &label): (&[f32], &u32)| {
            vector.iter().zip(clusters.centres().row(label as usize)).map(|(a, b)| (a - b).powi(2)).sum::<f32>()
        };
        let spread = vectors.rows().zip(labels).map(distance).sum::<f32>() / labels.len() as f32;
        Self { clusters, precision: DEGREES_OF_FREEDOM / spread.max(1e-6), steps, departures }
    }

    pub fn label(&self, vectors: &Tensor, sentences: &Segments) -> Vec<u32> {
        let mut trellis = self.clusters.map_closeness(vectors, |row| {
            let mut all: Vec<(u32, f32)> = (0..).zip(row.iter().copied()).collect();
            let kept = CANDIDATES.min(all.len());
            let best = row[argmax(row)];
            all.select_nth_unstable_by(kept - 1, |a, b| b.1.total_cmp(&a.1));
            all[..kept]
                .iter()
                .map(|&(state, closeness)| (state, self.precision * (closeness - best)))
                .collect::<Vec<_>>()
        });
        // Each candidate's score, were it followed by `next`.
        let towards = |column: &[(u32, f32)], next: Option<u32>| {
            let probability =
                |from: u32, to| self.steps.get(&[from, to]).unwrap_or(&SMOOTHING) / self.departures[from as usize];
            column
                .iter()
                .map(|&(from, score)| score + next.map_or(0.0, |to| probability(from, to).ln()))
                .collect::<Vec<_>>()
        };
        let mut labels = vec![0; vectors.height()];
        for rows in sentences.ranges() {
            for row in rows.start + 1..rows.end {
                let (before, after) = trellis.split_at_mut(row);
                for (state, score) in &mut after[0] {
                    *score += towards(&before[row - 1], Some(*state)).into_iter().fold(f32::MIN, f32::max);
                }
            }
            rows.rev().fold(None, |next, row| {
                labels[row] = trellis[row][argmax(&towards(&trellis[row], next))].0;
                Some(labels[row])
            });
        }
        labels
    }
}
