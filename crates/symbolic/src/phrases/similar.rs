//! The pairs of a suffix-array table whose sources are most like a sentence.

use lichen_core::Word;
use rustc_hash::FxHashMap;

use super::MAX_PAIR_WORDS;
use super::suffixes::{SuffixArray, SuffixRange};
use crate::fuzzy::first;
use crate::subsequence;

/// The most occurrences of a phrase that is counted. A commoner one says little, and would take long.
const MAX_OCCURRENCES: usize = 400;
const SHORTLIST: usize = 32;
const CLOSEST: usize = 8;

/// The closest pairs and their similarities. `runs` are the occurrences of the sentence's phrases.
pub fn similar<'a>(
    sources: &SuffixArray,
    sentence: &[Word],
    runs: impl Iterator<Item = SuffixRange<'a>>,
) -> Vec<(usize, f32)> {
    let mut votes: FxHashMap<usize, f32> = FxHashMap::default();
    for occurrences in
        runs.filter(|occurrences| occurrences.len() <= MAX_OCCURRENCES && sentence.len() <= 2 * MAX_PAIR_WORDS)
    {
        let weight = 1.0 + (sources.len() as f32 / occurrences.len() as f32).max(1.0).ln();
        occurrences.iter().for_each(|occurrence| *votes.entry(occurrence.sentence()).or_default() += weight);
    }
    let source = |pair: usize| sources.sentence(pair);
    let share = |pair: usize, amount: f32| (pair, 2.0 * amount / (sentence.len() + source(pair).len()) as f32);
    let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
    let shortlist = first(votes.into_iter().map(|(pair, vote)| share(pair, vote)).collect(), SHORTLIST, order);
    let compared =
        shortlist.into_iter().map(|(pair, _)| share(pair, subsequence::longest(sentence, source(pair)) as f32));
    first(compared.collect(), CLOSEST, order)
}
