//! Counting the n-grams that two texts share.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// How many n-grams of one order each side has, and how many both have. Tuning weighs them, so they may be fractions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Overlap {
    pub hypothesis: f64,
    pub reference: f64,
    pub shared: f64,
}

/// The clipped count of one order's n-grams: each counts at most as often as it occurs in any one reference.
pub(super) fn shared<T: Eq + Hash>(hypothesis: &[T], references: &[impl AsRef<[T]>], order: usize) -> f64 {
    let references: Vec<_> = references.iter().map(|reference| counts(reference.as_ref(), order)).collect();
    let most = |ngram| references.iter().filter_map(|counts| counts.get(ngram).copied()).max().unwrap_or(0);
    counts(hypothesis, order).into_iter().map(|(ngram, count)| count.min(most(ngram))).sum::<usize>() as f64
}

fn counts<T: Eq + Hash>(items: &[T], order: usize) -> FxHashMap<&[T], usize> {
    let mut counts = FxHashMap::with_capacity_and_hasher(items.len(), Default::default());
    for ngram in items.windows(order) {
        *counts.entry(ngram).or_default() += 1;
    }
    counts
}
