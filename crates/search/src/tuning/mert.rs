//! Minimum error rate training: exact line searches, along each feature and in random directions.

use lichen_core::metrics::{Metric, Statistics};
use rayon::prelude::*;

use super::{Candidates, one_best};

const STARTS: usize = 2;
const MOST_SWEEPS: usize = 4;
const RANDOM_DIRECTIONS: usize = 8;

/// The best weights found from `start` and from a random point near it, scaled to the L1 norm of `start`.
pub(super) fn tune(lists: &[Candidates], metric: Metric, start: &[f32], random: &mut fastrand::Rng) -> Vec<f32> {
    let size = |weights: &[f32]| weights.iter().map(|weight| weight.abs()).sum::<f32>().max(1e-6);
    let mut best = (f64::MIN, start.to_vec());
    for attempt in 0..STARTS {
        let spread = if attempt == 0 { 0.0 } else { size(start) / start.len() as f32 };
        let mut weights: Vec<f32> = start.iter().map(|weight| weight + spread * (random.f32() - 0.5)).collect();
        let mut value = metric.value(&one_best(lists, &weights));
        for _ in 0..MOST_SWEEPS {
            let before = value;
            for axis in 0..start.len() + RANDOM_DIRECTIONS {
                let part = |feature| if axis < start.len() { f32::from(feature == axis) } else { random.f32() - 0.5 };
                let direction: Vec<f32> = (0..start.len()).map(part).collect();
                let (reached, step) = line_search(lists, metric, &weights, &direction);
                if reached > value {
                    weights.iter_mut().zip(direction).for_each(|(weight, part)| *weight += step * part);
                    value = reached;
                }
            }
            if value < before + 0.01 {
                break;
            }
        }
        if value > best.0 {
            best = (value, weights.iter().map(|weight| weight * size(start) / size(&weights)).collect());
        }
    }
    best.1
}

/// The metric's highest value on the line, and a step that reaches it.
pub(super) fn line_search(lists: &[Candidates], metric: Metric, weights: &[f32], direction: &[f32]) -> (f64, f32) {
    let envelopes: Vec<_> = lists.par_iter().map(|list| envelope(list, weights, direction)).collect();
    let mut total = Statistics::default();
    let mut changes = Vec::new();
    for (list, envelope) in lists.iter().zip(envelopes) {
        total += list.statistics[envelope[0].1];
        changes.extend(envelope.windows(2).map(|two| (two[1].0, [two[0].1, two[1].1].map(|at| &list.statistics[at]))));
    }
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut best = (metric.value(&total), changes.first().map_or(0.0, |first| first.0 - 0.1));
    for (index, &(from, [old, new])) in changes.iter().enumerate() {
        total += *new + *old * -1.0;
        let value = metric.value(&total);
        let to = changes.get(index + 1).map_or(from + 0.2, |next| next.0);
        if value > best.0 && to - from > 1e-5 {
            best = (value, (from + to) / 2.0);
        }
    }
    best
}

/// The candidates that are best somewhere on the line, each with the step from which it is.
fn envelope(list: &Candidates, weights: &[f32], direction: &[f32]) -> Vec<(f32, usize)> {
    let (heights, slopes): (Vec<f32>, Vec<f32>) = list.scores(weights).zip(list.scores(direction)).unzip();
    let mut order = Vec::from_iter(0..slopes.len());
    let mut hull = Vec::<(f32, usize)>::new();
    order.sort_unstable_by(|&a, &b| slopes[a].total_cmp(&slopes[b]).then(heights[b].total_cmp(&heights[a])));
    // Slopes that differ only by rounding would cross absurdly far away.
    order.dedup_by(|next, kept| {
        let is_parallel = slopes[*next] - slopes[*kept] < 1e-4;
        *kept = if is_parallel && heights[*next] > heights[*kept] { *next } else { *kept };
        is_parallel
    });
    for next in order {
        let crossing = |last: usize| (heights[last] - heights[next]) / (slopes[next] - slopes[last]);
        while hull.pop_if(|&mut (from, last)| crossing(last) <= from).is_some() {}
        hull.push((hull.last().map_or(f32::NEG_INFINITY, |&(_, last)| crossing(last)), next));
    }
    hull
}
