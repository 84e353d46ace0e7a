//! Turns counts into probabilities (Chen and Goodman, 1998).

use super::counts::{Follower, Level, find};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Smoothing {
    /// Interpolated, with three discounts.
    KneserNey,
    WittenBell,
    /// `(count + k) / (total + k * vocabulary)`, after the full context alone.
    AddK(f64),
}

/// For each adjusted count from one to four, how many n-grams of one order have it.
pub type Tally = [u64; 4];

pub fn tally(followers: &[Follower]) -> Tally {
    let mut tally = [0; 6];
    followers.iter().for_each(|follower| tally[follower.adjusted.min(5) as usize] += 1);
    std::array::from_fn(|index| tally[index + 1])
}

/// For text too small or too repetitive to estimate them from.
const USUAL_DISCOUNTS: [f64; 4] = [0.0, 0.7, 1.1, 1.5];

/// For counts of zero, one, two, and more.
fn discounts(tally: Tally) -> Option<[f64; 4]> {
    let [once, twice, thrice, four] = tally.map(|count| count as f64);
    let ratio = once / (once + 2.0 * twice);
    let found = [0.0, ratio, 2.0 - 3.0 * ratio * thrice / twice, 3.0 - 4.0 * ratio * four / thrice];
    (!tally.contains(&0) && found[1..].iter().all(|&discount| discount > 0.0)).then_some(found)
}

pub struct Smoother {
    smoothing: Smoothing,
    /// For each length of context.
    discounts: Vec<Option<[f64; 4]>>,
    /// How many words can be predicted.
    vocabulary: f64,
    /// For each length of context, the highest count that is pruned. It never falls.
    pruned: Vec<u32>,
}

impl Smoother {
    pub fn new(smoothing: Smoothing, tallies: &[Tally], vocabulary: usize, pruned: &[u32]) -> Self {
        let pruned = (0..tallies.len()).map(|length| pruned.get(length).or(pruned.last()).map_or(0, |&count| count));
        let discounts = tallies.iter().copied().map(discounts).collect();
        Self { smoothing, discounts, vocabulary: vocabulary as f64, pruned: pruned.collect() }
    }

    /// The orders that needed discounts, and had too few n-grams to estimate them.
    pub fn guessed_orders(&self) -> Vec<usize> {
        let guessed = (1..).zip(&self.discounts).filter(|entry| entry.1.is_none()).map(|entry| entry.0);
        guessed.filter(|_| self.smoothing == Smoothing::KneserNey).collect()
    }

    pub fn keeps(&self, length: usize, follower: &Follower) -> bool {
        length == 0 || follower.count > self.pruned[length]
    }

    /// Sets the probabilities of single words, and returns that of a word that is not among them.
    pub fn smooth_words(&self, words: &mut [Follower]) -> f32 {
        let even = self.vocabulary.recip() as f32;
        even * self.smooth(0, self.discounts.len() == 1, words, |_| even)
    }

    /// Sets every longer context's probabilities and backoff, given those of level 0.
    pub fn smooth_levels(&self, levels: &mut [Level]) {
        for length in 1..levels.len() {
            let [parents, level] = levels.get_disjoint_mut([length - 1, length]).expect("two levels");
            for parent in 0..parents.contexts.len() {
                let shorter = &parents.followers[parents.followers(parent)];
                let lower = |word| find(shorter, word).map_or(0.0, |follower| follower.probability);
                for context in parents.children(parent) {
                    let span = level.followers(context);
                    let is_leaf = level.children(context).is_empty();
                    level.contexts[context].backoff = self.smooth(length, is_leaf, &mut level.followers[span], lower);
                }
            }
        }
    }

    /// Each follower keeps a part of its count. The rest, which is returned, is shared out as `lower` says.
    fn smooth(&self, length: usize, is_leaf: bool, followers: &mut [Follower], lower: impl Fn(u32) -> f32) -> f32 {
        let discounts = self.discounts[length].unwrap_or(USUAL_DISCOUNTS);
        let parts = |follower: &Follower| {
            let (kept, given) = match self.smoothing {
                Smoothing::KneserNey => {
                    let discount = discounts[follower.adjusted.min(3) as usize];
                    (f64::from(follower.adjusted) - discount, discount)
                }
                Smoothing::WittenBell => (f64::from(follower.count), f64::from(follower.count.min(1))),
                Smoothing::AddK(_) => (if is_leaf { f64::from(follower.count) } else { 0.0 }, 0.0),
            };
            if self.keeps(length, follower) { (kept, given) } else { (0.0, kept + given) }
        };
        let added = if let Smoothing::AddK(k) = self.smoothing { k * self.vocabulary } else { 1e-30 };
        let (kept, given) = followers.iter().map(parts).fold((0.0, added), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        let share = (kept + given).recip();
        for follower in followers {
            follower.probability = ((parts(follower).0 + given * f64::from(lower(follower.word))) * share) as f32;
        }
        (given * share) as f32
    }
}
