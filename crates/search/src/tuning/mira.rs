//! Batch MIRA, which steps from the translation that the model most overrates (fear) towards a good one that it can
//! reach (hope).

use lichen_core::dot;
use lichen_core::metrics::Metric;

use super::{Candidates, argmax, one_best};

const EPOCHS: usize = 12;
const LONGEST_STEP: f32 = 0.01;

/// Returns the mean of the weights so far, at the epoch where that does best.
pub(super) fn tune(lists: &[Candidates], metric: Metric, start: &[f32], random: &mut fastrand::Rng) -> Vec<f32> {
    let mut weights = start.to_vec();
    let mut sums = vec![0.0; start.len()];
    let mut steps = 0.0;
    let mut order = Vec::from_iter(lists);
    let mut best = (f64::MIN, weights.clone());
    // A sentence is judged by what it would add to a document of the model's recent choices.
    let mut document = one_best(lists, start);
    let decay = 1.0 - 1.0 / (lists.len() + 1) as f64;
    let mut scores = Vec::new();
    let mut gains = Vec::new();
    for _ in 0..EPOCHS {
        random.shuffle(&mut order);
        for list in &order {
            let base = metric.value(&document);
            let scale = metric.words(&document) / 100.0;
            let gain = |&statistics| (scale * (metric.value(&(document + statistics)) - base)) as f32;
            scores.splice(.., list.scores(&weights));
            gains.splice(.., list.statistics.iter().map(gain));
            let pick = |sign: f32| argmax(scores.iter().zip(&gains).map(|(score, gain)| score + sign * gain));
            let hope = pick(1.0);
            let fear = pick(-1.0);
            let row = |index: usize| &list.features[index * start.len()..][..start.len()];
            let difference: Vec<f32> = row(hope).iter().zip(row(fear)).map(|(hope, fear)| hope - fear).collect();
            let loss = gains[hope] - gains[fear] - (scores[hope] - scores[fear]);
            if loss > 0.0 {
                let step = LONGEST_STEP.min(loss / dot(&difference, &difference));
                weights.iter_mut().zip(difference).for_each(|(weight, change)| *weight += step * change);
            }
            sums.iter_mut().zip(&weights).for_each(|(sum, &weight)| *sum += f64::from(weight));
            steps += 1.0;
            document = document * decay + list.statistics[pick(0.0)];
        }
        let mean: Vec<f32> = sums.iter().map(|sum| (sum / steps) as f32).collect();
        let value = metric.value(&one_best(lists, &mean));
        if value > best.0 {
            best = (value, mean);
        }
    }
    best.1
}
