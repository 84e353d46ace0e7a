//! Turns counts into probabilities (Chen and Goodman, 1998).

use super::counts::{Level, Successor, find};

/// How probability is set aside for n-grams that were not seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Smoothing {
    /// Interpolated modified Kneser-Ney, with three discounts for each order.
    KneserNey,
    /// Interpolated Witten-Bell, which backs off by the number of distinct successors.
    WittenBell,
    /// Additive smoothing, `(count + k) / (total + k * vocabulary)`, after the full context alone.
    AddK(f64),
    /// The maximum-likelihood estimate, `count / total`, which leaves nothing for an unseen n-gram.
    None,
}

/// For each adjusted count from one to four, how many n-grams of one order have it.
pub type CountsOfCounts = [u64; 4];

pub fn counts_of_counts(successors: &[Successor]) -> CountsOfCounts {
    let mut counts_of_counts = [0; 6];
    successors.iter().for_each(|successor| counts_of_counts[successor.adjusted.min(5) as usize] += 1);
    std::array::from_fn(|index| counts_of_counts[index + 1])
}

/// The discounts for a text that is too small or too repetitive to estimate them from.
const FALLBACK_DISCOUNTS: [f64; 4] = [0.0, 0.7, 1.1, 1.5];

/// Estimates the discounts for counts of zero, one, two, and more.
fn discounts(counts_of_counts: CountsOfCounts) -> Option<[f64; 4]> {
    let [once, twice, thrice, four] = counts_of_counts.map(|count| count as f64);
    let ratio = once / (once + 2.0 * twice);
    let found = [0.0, ratio, 2.0 - 3.0 * ratio * thrice / twice, 3.0 - 4.0 * ratio * four / thrice];
    (!counts_of_counts.contains(&0) && found[1..].iter().all(|&discount| discount > 0.0)).then_some(found)
}

pub struct Smoother {
    smoothing: Smoothing,
    /// The discounts for each length of context, where they could be estimated.
    discounts: Vec<Option<[f64; 4]>>,
    /// How many words can be predicted.
    vocabulary: f64,
    /// For each length of context, the highest count that is pruned. It never falls.
    pruned: Vec<u32>,
}

impl Smoother {
    pub fn new(smoothing: Smoothing, histograms: &[CountsOfCounts], vocabulary: usize, pruned: &[u32]) -> Self {
        let pruned = (0..histograms.len()).map(|length| pruned.get(length).or(pruned.last()).map_or(0, |&count| count));
        let discounts = histograms.iter().copied().map(discounts).collect();
        Self { smoothing, discounts, vocabulary: vocabulary as f64, pruned: pruned.collect() }
    }

    /// The orders that needed discounts, and had too few n-grams to estimate them.
    pub fn fallback_orders(&self) -> Vec<usize> {
        let guessed = (1..).zip(&self.discounts).filter(|entry| entry.1.is_none()).map(|entry| entry.0);
        guessed.filter(|_| self.smoothing == Smoothing::KneserNey).collect()
    }

    pub fn keeps(&self, length: usize, successor: &Successor) -> bool {
        length == 0 || successor.count > self.pruned[length]
    }

    /// Sets the probabilities of single words, and returns that of a word that is not among them.
    pub fn smooth_words(&self, words: &mut [Successor]) -> f32 {
        let even = self.vocabulary.recip() as f32;
        even * self.smooth(0, self.discounts.len() == 1, words, |_| even)
    }

    /// Sets every longer context's probabilities and backoff, given those of level 0.
    pub fn smooth_levels(&self, levels: &mut [Level]) {
        for length in 1..levels.len() {
            let [parents, level] = levels.get_disjoint_mut([length - 1, length]).expect("two levels");
            for parent in 0..parents.contexts.len() {
                let shorter = &parents.successors[parents.successors(parent)];
                let lower = |word| find(shorter, word).map_or(0.0, |successor| successor.probability);
                for context in parents.children(parent) {
                    let span = level.successors(context);
                    let is_leaf = level.children(context).is_empty();
                    level.contexts[context].backoff = self.smooth(length, is_leaf, &mut level.successors[span], lower);
                }
            }
        }
    }

    /// Sets the probabilities after one context, and returns its backoff. Each successor keeps a part of its count, and
    /// the rest is shared out as the lower order `lower` says.
    fn smooth(&self, length: usize, is_leaf: bool, successors: &mut [Successor], lower: impl Fn(u32) -> f32) -> f32 {
        let discounts = self.discounts[length].unwrap_or(FALLBACK_DISCOUNTS);
        let parts = |successor: &Successor| {
            let (kept, given) = match self.smoothing {
                Smoothing::KneserNey => {
                    let discount = discounts[successor.adjusted.min(3) as usize];
                    (f64::from(successor.adjusted) - discount, discount)
                }
                Smoothing::WittenBell => (f64::from(successor.count), f64::from(successor.count.min(1))),
                Smoothing::AddK(_) | Smoothing::None => (if is_leaf { f64::from(successor.count) } else { 0.0 }, 0.0),
            };
            if self.keeps(length, successor) { (kept, given) } else { (0.0, kept + given) }
        };
        let added = match self.smoothing {
            Smoothing::AddK(k) => k * self.vocabulary,
            Smoothing::None => 0.0,
            _ => 1e-30,
        };
        let (kept, given) = successors.iter().map(parts).fold((0.0, added), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        let share = (kept + given).max(1e-30).recip();
        for successor in successors {
            successor.probability = ((parts(successor).0 + given * f64::from(lower(successor.word))) * share) as f32;
        }
        (given * share) as f32
    }
}
