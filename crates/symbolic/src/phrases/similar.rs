//! The pairs of a concordance whose sources are most like a sentence.

use lichen_core::Word;
use rustc_hash::FxHashMap;

use super::LONGEST_PAIR;
use super::suffixes::{Indexed, Run};
use crate::fuzzy::first;
use crate::subsequence;

/// A phrase with more places than this says little, and would take long to count.
const MOST_PLACES: usize = 400;
const SHORTLIST: usize = 32;
const CLOSEST: usize = 8;

/// Pairs and their similarities. `runs` are the places of the sentence's phrases.
pub fn similar<'a>(sources: &Indexed, sentence: &[Word], runs: impl Iterator<Item = Run<'a>>) -> Vec<(usize, f32)> {
    let mut votes: FxHashMap<usize, f32> = FxHashMap::default();
    for places in runs.filter(|places| places.len() <= MOST_PLACES && sentence.len() <= 2 * LONGEST_PAIR) {
        let weight = 1.0 + (sources.len() as f32 / places.len() as f32).max(1.0).ln();
        places.iter().for_each(|place| *votes.entry(place.sentence()).or_default() += weight);
    }
    let source = |pair: usize| sources.sentence(pair);
    let share = |pair: usize, amount: f32| (pair, 2.0 * amount / (sentence.len() + source(pair).len()) as f32);
    let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
    let shortlist = first(votes.into_iter().map(|(pair, vote)| share(pair, vote)).collect(), SHORTLIST, order);
    let compared =
        shortlist.into_iter().map(|(pair, _)| share(pair, subsequence::longest(sentence, source(pair)) as f32));
    first(compared.collect(), CLOSEST, order)
}
