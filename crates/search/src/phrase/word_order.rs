//! A reordering model over pairs of source words (Tromble and Eisner, 2009).

use std::ops::Range;

use super::coverage::Coverage;

/// What it costs to translate one word of a sentence before another.
///
/// A phrase pays for each word that it goes before, so an unlikely order is paid for as soon as it is certain.
#[derive(Clone)]
pub struct WordOrder {
    /// For each word, the words that it costs something to go before, each with that cost.
    costs: Vec<Vec<(usize, f32)>>,
    /// The position, counted back from the end of the features, of the one whose value is minus the cost.
    pub(super) feature: usize,
}

impl WordOrder {
    /// Takes `costs[i][j]`, the cost of translating word `i` before word `j`, which is never negative.
    pub fn new(costs: &[Vec<f32>], feature: usize) -> Self {
        let row = |row: &Vec<f32>| row.iter().copied().enumerate().filter(|entry| entry.1 > 0.0).collect();
        Self { costs: costs.iter().map(row).collect(), feature }
    }

    /// The cost of translating `span` before all the other words that are not yet covered.
    pub(super) fn cost(&self, covered: Coverage, span: &Range<usize>) -> f32 {
        let later = self.costs[span.clone()].iter().flatten();
        later.filter(|(other, _)| !span.contains(other) && !covered.has(*other)).map(|entry| entry.1).sum()
    }
}
