//! How each family tells positions apart.

use super::config::{Config, Family, StackKind};

/// What is added to the embedding at each position: `[positions, width]`, sines and then cosines. Empty for T5 and BERT.
pub fn sinusoids(config: &Config) -> Vec<f32> {
    let half = config.width / 2;
    let (first, steps) = match config.family {
        Family::T5 | Family::Bert(_) | Family::Gpt2(_) => return Vec::new(),
        Family::Marian => (0, half),
        Family::M2m => (config.padding + 1, half - 1),
    };
    let rates: Vec<f64> = (0..half).map(|i| 10_000f64.powf(-(i as f64) / steps as f64)).collect();
    let mut table = vec![0.0; config.positions * config.width];
    for (position, row) in table.chunks_exact_mut(config.width).enumerate() {
        for (i, rate) in rates.iter().enumerate() {
            let (sine, cosine) = ((first + position) as f64 * rate).sin_cos();
            row[i] = sine as f32;
            row[half + i] = cosine as f32;
        }
    }
    table
}

/// T5's attention bias by distance. Empty for the other families.
#[derive(Default)]
pub struct RelativeBias {
    values: Vec<f32>,
    reach: usize,
    heads: usize,
}

impl RelativeBias {
    /// The encoder's bias from `weights[buckets, heads]`: `[heads, 2 * reach + 1]`, from the farthest key behind.
    pub fn both_ways(weights: &[f32], config: &Config) -> Self {
        let reach = config.positions;
        let heads = config.encoder.heads;
        let buckets = buckets(config, StackKind::Encoder, reach);
        let values = (0..heads).flat_map(|head| buckets.iter().map(move |bucket| weights[bucket * heads + head]));
        Self { values: values.collect(), reach, heads }
    }

    /// The decoder's bias from `weights[buckets, heads]`: `[reach + 1, heads]`, from the query's own position
    /// backwards.
    pub fn backwards(weights: &[f32], config: &Config) -> Self {
        let reach = config.positions;
        let heads = config.decoder.heads;
        let Config { buckets, max_distance: limit, .. } = *config;
        let values = (0..=reach).flat_map(|distance| &weights[bucket(distance, buckets, limit) * heads..][..heads]);
        Self { values: values.copied().collect(), reach, heads }
    }

    /// Adds one head's encoder bias to the scores of the query at a position.
    pub fn add(&self, head: usize, query: usize, scores: &mut [f32]) {
        if self.heads > 0 {
            let biases = &self.values[head * (2 * self.reach + 1) + self.reach - query..];
            scores.iter_mut().zip(biases).for_each(|(score, bias)| *score += bias);
        }
    }

    /// The decoder's whole table, `[reach + 1, heads]`.
    pub fn by_distance(&self) -> &[f32] {
        &self.values
    }
}

/// The bucket of each key from `reach` before a query to `reach` after it.
pub fn buckets(config: &Config, stack_kind: StackKind, reach: usize) -> Vec<usize> {
    let Config { buckets: count, max_distance: limit, .. } = *config;
    let of_key = |key: usize| match stack_kind {
        StackKind::Encoder => bucket(key.abs_diff(reach), count / 2, limit) + if key > reach { count / 2 } else { 0 },
        StackKind::Decoder => bucket(reach.saturating_sub(key), count, limit),
    };
    (0..=2 * reach).map(of_key).collect()
}

/// A distance's bucket. Half of the buckets hold one distance each; the rest widen logarithmically up to `limit`.
fn bucket(distance: usize, buckets: usize, limit: usize) -> usize {
    let exact = buckets / 2;
    if distance < exact {
        return distance;
    }
    let share = (distance as f32 / exact as f32).ln() / (limit as f64 / exact as f64).ln() as f32;
    exact.saturating_add((share * (buckets - exact) as f32) as usize).min(buckets - 1)
}
