//! A memory as whole words, whatever model translates: which pairs are like a text, and which words come together.

use std::sync::Arc;

use lichen_mapped::{ListSpool, Lists, Map, Slice};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::fuzzy::FuzzyIndex;
use crate::misalignment::word_sets;
use crate::stems::{Stem, hash};

/// How many of a word's newest pairs its co-occurrence is measured in.
const SAMPLE: usize = 64;
const END: Stem = Stem(0);

/// An index of a translation memory, for fuzzy matching and co-occurrence. Words are ids, and all forms of a word
/// share one.
#[derive(Serialize, Deserialize)]
pub struct MemoryIndex {
    sources: Arc<FuzzyIndex>,
    /// Each pair's distinct target words.
    targets: Lists<u32>,
    /// For each target word, how many pairs have it, and the first of them.
    counts: Map<u32, [u32; 2]>,
    /// Each pair's number, by a hash of its distinct target words.
    by_target: Map<u32, u32>,
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

/// The target words of the pairs that have one source word.
pub struct Cooccurrence<'a> {
    index: &'a MemoryIndex,
    /// The pairs that have the source word.
    pub pairs: Slice<'a, u32>,
    together: FxHashMap<u32, u32>,
}

fn ended(words: &[u32]) -> Vec<Stem> {
    words.iter().map(|&word| Stem(word)).chain([END]).collect()
}

fn set_hash(sorted: &[u32]) -> u32 {
    (hash(&ended(sorted)) >> 32) as u32
}

impl MemoryIndex {
    /// Indexes the words of some sources and of their translations. The pairs are numbered after those of `older`, which
    /// must have no older layer itself.
    pub fn new([sources, targets]: [Lists<u32>; 2], older: Option<Arc<Self>>) -> Self {
        let targets = word_sets(&targets);
        let mut counts = FxHashMap::default();
        let mut by_target = Vec::with_capacity(targets.len());
        for (pair, target) in (older.as_ref().map_or(0, |older| older.pairs()) as u32..).zip(targets.iter()) {
            for &word in target {
                let before = || older.as_ref().and_then(|older| older.counts.get(word)).unwrap_or([0, pair]);
                counts.entry(word).or_insert_with(before)[0] += 1;
            }
            by_target.push((set_hash(target), pair));
        }
        let mut with_ends = ListSpool::default();
        sources.iter().for_each(|source| _ = with_ends.push(&ended(source)));
        drop(sources);
        let sources = FuzzyIndex::new(with_ends.finish(), 1, older.as_ref().map(|older| older.sources.clone())).into();
        Self { sources, targets, counts: Map::from_iter(counts), by_target: Map::from_iter(by_target), older }
    }

    /// The number of pairs, with those of the older layer.
    pub fn pairs(&self) -> usize {
        self.sources.len()
    }

    /// The fuzzy matches of a source, as pairs and their similarities, closest first. Besides the closest there are
    /// examples of each word.
    pub fn matches(&self, source: &[u32]) -> Vec<(usize, f32)> {
        self.sources.find(&ended(source)).matches
    }

    /// The pairs whose source has a word, oldest first.
    pub fn pairs_with(&self, source: u32) -> Slice<'_, u32> {
        self.sources.pairs_with(hash(&[Stem(source)]))
    }

    /// The newest pairs whose translations have just these words, in any order.
    pub fn pairs_with_target(&self, words: &[u32]) -> Vec<usize> {
        let mut words = words.to_vec();
        words.sort_unstable();
        words.dedup();
        let own = self.by_target.all(set_hash(&words)).rev().map(|pair| pair as usize);
        let older = self.older.iter().flat_map(|older| older.pairs_with_target(&words));
        own.filter(|&pair| self.target(pair) == words).chain(older).take(SAMPLE).collect()
    }

    /// How many translations have a word, and the number of the first pair that does.
    pub fn target_frequency(&self, word: u32) -> Option<[u32; 2]> {
        self.counts.get(word).or_else(|| self.older.as_ref()?.target_frequency(word))
    }

    /// A translation's distinct words, sorted.
    pub fn target(&self, pair: usize) -> &[u32] {
        Lists::get_after(self.older.as_ref().map(|older| &older.targets), &self.targets, pair)
    }

    /// The target words that occur with a source word, among the pairs whose numbers are below `before`.
    pub fn cooccurrence(&self, source: u32, before: usize) -> Cooccurrence<'_> {
        let pairs = self.pairs_with(source);
        let mut together = FxHashMap::default();
        let pairs = pairs.part(0..pairs.partition_point(|&pair| (pair as usize) < before));
        for &pair in pairs.last(SAMPLE).iter().rev() {
            self.target(pair as usize).iter().for_each(|&word| *together.entry(word).or_default() += 1);
        }
        Cooccurrence { index: self, pairs, together }
    }
}

impl Cooccurrence<'_> {
    /// The share of the source word's pairs that have the target word.
    pub fn share(&self, target: u32) -> f32 {
        self.together.get(&target).map_or(0.0, |&count| count as f32 / self.pairs.len().min(SAMPLE) as f32)
    }

    /// The Dice coefficient of the source word and a target word, smoothed so that one pair is no certainty.
    pub fn dice(&self, target: u32) -> f32 {
        let own = self.pairs.len() as f32;
        let other = self.index.target_frequency(target).unwrap_or_default()[0] as f32;
        2.0 * (self.share(target) * own).min(other) / (own + other + 0.5)
    }

    /// Of the target words that are `wanted`, the one with the highest Dice coefficient, and that coefficient.
    pub fn best_translation(&self, wanted: impl Fn(u32) -> bool) -> Option<(u32, f32)> {
        self.together
            .keys()
            .filter(|&&word| wanted(word))
            .map(|&word| (word, self.dice(word)))
            .max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)))
    }
}

#[test]
fn dice_scores_are_those_of_a_worked_example_in_one_layer_or_two() {
    let pairs = [[vec![1, 2], vec![11, 12]], [vec![1, 3], vec![11, 13]], [vec![1, 2, 2], vec![14, 12, 12]]];
    let sides = |pairs: &[[Vec<u32>; 2]]| [0, 1].map(|side| pairs.iter().map(|pair| pair[side].clone()).collect());
    let layered = MemoryIndex::new(sides(&pairs[2..]), Some(MemoryIndex::new(sides(&pairs[..2]), None).into()));
    for index in [MemoryIndex::new(sides(&pairs), None), layered] {
        let cooccurrence = index.cooccurrence(1, 3);
        assert_eq!(
            (cooccurrence.pairs.all(), cooccurrence.share(11), cooccurrence.dice(11)),
            (&[0, 1, 2][..], 2.0 / 3.0, 4.0 / 5.5)
        );
        assert_eq!(
            (index.cooccurrence(2, 3).best_translation(|_| true), index.cooccurrence(1, 2).share(14)),
            (Some((12, 4.0 / 4.5)), 0.0)
        );
        assert_eq!((index.target_frequency(12), index.target_frequency(14)), (Some([2, 0]), Some([1, 2])));
        assert_eq!((index.pairs_with_target(&[12, 14, 12]), index.pairs_with_target(&[11])), (vec![2], vec![]));
        assert_eq!(index.matches(&[1, 2])[..2], [(0, 1.0), (2, 0.8)]);
    }
}
