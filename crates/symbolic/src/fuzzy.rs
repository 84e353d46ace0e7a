//! Finds the pairs whose sources are most like a sentence, and others that share a phrase with it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::stems::{Stem, hash};
use lichen_mapped::{ListSpool, Lists, Map, Slice, spill};

pub(crate) const LONGEST_GRAM: usize = 3;
/// How many of a common n-gram's newest pairs are counted, so that a search costs the same in any memory.
const MOST_POSTINGS: usize = 1500;
/// How many pairs are compared in full.
const SHORTLIST: usize = 48;
/// How many of the shortlist are kept.
const CLOSEST: usize = 12;
/// How many matches should show each phrase of the sentence, up to `MOST_MATCHES` in all.
const EXAMPLES: usize = 3;
const MOST_MATCHES: usize = 56;
/// About how many pairs are read to tell how familiar the memory's own sentences are.
const SAMPLE: usize = 500;

/// About the most occurrences of n-grams that are in memory while an index is made.
const PART: usize = if cfg!(test) { 5000 } else { 6 << 20 };

/// An inverted index from n-grams of stems to the pairs whose sources have them.
#[derive(Serialize, Deserialize)]
pub(crate) struct FuzzyIndex {
    /// For each n-gram's hash, the number of its list in `postings`.
    grams: Map<u64, u32>,
    postings: Lists<u32>,
    sources: Lists<Stem>,
    /// What `Found::known` is as a rule for one of the memory's own sentences, were it left out.
    usual: [f32; LONGEST_GRAM],
    /// The layer of the pairs before this one's. An n-gram's list here includes that layer's.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

/// The fuzzy matches of one sentence.
pub(crate) struct Found {
    /// Pairs and their similarities, closest first.
    pub matches: Vec<(usize, f32)>,
    /// For each length of gram, the share of the sentence's grams that the memory has.
    pub known: [f32; LONGEST_GRAM],
    /// How well the memory covers the sentence: one if as well as its own sentences, and near zero for a long one with
    /// nothing in common.
    pub familiarity: f32,
}

impl FuzzyIndex {
    /// Indexes the n-grams of at most `longest` stems. Each sentence includes its end.
    pub fn new(sources: Lists<Stem>, longest: usize, older: Option<Arc<Self>>) -> Self {
        let runs = crate::runs::even((0..sources.len()).map(|pair| longest * sources.len_of(pair)), PART);
        match runs.len() {
            1 if older.is_none() => Self::of_run(sources, longest),
            1 => Self::merged(&[&Self::of_run(sources, longest)], older),
            _ => {
                let all = Vec::from_iter(runs.into_iter().map(|run| spill(&Self::of_run(sources.part(run), longest))));
                Self::merged(&Vec::from_iter(&all), older)
            }
        }
    }

    fn of_run(sources: Lists<Stem>, longest: usize) -> Self {
        let mut numbers = FxHashMap::default();
        let mut entries = Vec::new();
        // The last pair that each list has.
        let mut last = Vec::new();
        for (pair, sentence) in (0..).zip(sources.iter()) {
            for hash in (1..=longest).flat_map(|n| sentence.windows(n)).map(hash) {
                let list = *numbers.entry(hash).or_insert_with(|| {
                    last.push(u32::MAX);
                    last.len() as u32 - 1
                });
                entries.extend((std::mem::replace(&mut last[list as usize], pair) != pair).then_some((list, pair)));
            }
        }
        let postings = Lists::grouped(numbers.len(), entries.iter().copied());
        Self::of(numbers.into_iter().collect(), postings, sources, None)
    }

    /// The index of the pairs of several in turn, none of which has an older layer, as a layer on `older`.
    pub fn merged(all: &[&Self], older: Option<Arc<Self>>) -> Self {
        let mut next = older.as_deref().map_or(0, Self::len);
        let firsts = Vec::from_iter(all.iter().map(|one| {
            next += one.len();
            (next - one.len()) as u32
        }));
        let mut postings = ListSpool::default();
        let mut pairs = Vec::new();
        let grams = Map::merged(&Vec::from_iter(all.iter().map(|one| &one.grams)), |hash, found| {
            older.as_ref().map_or(&[][..], |older| older.pairs_with(hash).all()).clone_into(&mut pairs);
            for &(index, list) in found {
                pairs.extend(all[index].postings.get(list as usize).iter().map(|pair| firsts[index] + pair));
            }
            postings.push(&pairs)
        });
        Self::of(grams, postings.finish(), Lists::concatenated(all.iter().map(|one| &one.sources)), older)
    }

    fn of(grams: Map<u64, u32>, postings: Lists<u32>, sources: Lists<Stem>, older: Option<Arc<Self>>) -> Self {
        let mut index = Self { postings, grams, sources, usual: Default::default(), older };
        let sample = (0..index.len()).step_by(index.len() / SAMPLE + 1);
        let known: Vec<_> = sample.map(|pair| index.look_up(index.source(pair), 2).0).collect();
        index.usual = std::array::from_fn(|n| known.iter().map(|one| one[n] / known.len() as f32).sum());
        index
    }

    /// The number of pairs, with those of the older layer.
    pub fn len(&self) -> usize {
        self.older.as_ref().map_or(0, |older| older.sources.len()) + self.sources.len()
    }

    /// The number of stems in this layer's sources.
    pub fn stems(&self) -> usize {
        self.sources.total()
    }

    pub fn source(&self, pair: usize) -> &[Stem] {
        Lists::get_after(self.older.as_ref().map(|older| &older.sources), &self.sources, pair)
    }

    fn source_len(&self, pair: usize) -> usize {
        match self.older.as_deref() {
            Some(older) if pair < older.len() => older.sources.len_of(pair),
            older => self.sources.len_of(pair - older.map_or(0, Self::len)),
        }
    }

    /// The pairs that have the n-gram with this hash, oldest first.
    pub fn pairs_with(&self, gram: u64) -> Slice<'_, u32> {
        let own = self.grams.get(gram).map(|list| self.postings.slice(list as usize));
        own.or_else(|| Some(self.older.as_ref()?.pairs_with(gram))).unwrap_or_default()
    }

    /// For each length, the share of the sentence's grams that at least `fewest` pairs have; and those grams' lists.
    fn look_up(&self, sentence: &[Stem], fewest: usize) -> ([f32; LONGEST_GRAM], Vec<Slice<'_, u32>>) {
        let mut known = [0.0; LONGEST_GRAM];
        let mut lists = Vec::new();
        for (length, known) in (1..).zip(&mut known) {
            // The end is in every pair, and says nothing of how familiar the sentence is.
            let grams = sentence[..sentence.len() - 1].windows(length);
            let count = grams.len();
            let before = lists.len();
            lists.extend(grams.map(|gram| self.pairs_with(hash(gram))).filter(|list| list.len() >= fewest));
            *known = (lists.len() - before) as f32 / count.max(1) as f32;
        }
        (known, lists)
    }

    pub fn find(&self, sentence: &[Stem]) -> Found {
        let (known, mut lists) = self.look_up(sentence, 1);
        let mut seen = FxHashSet::default();
        lists.retain(|list| seen.insert(list.as_ptr()));
        lists.sort_by_key(|list| (list.len(), list[0]));
        let overlaps = self.overlaps(&lists, sentence.len());
        let by_overlap = |a: &u32, b: &u32| overlaps[b].total_cmp(&overlaps[a]).then(b.cmp(a));
        let by_similarity = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
        let compare = |pair: u32| (pair as usize, self.similarity(sentence, self.source(pair as usize)));

        let mut matches: Vec<_> =
            first(overlaps.keys().copied().collect(), SHORTLIST, by_overlap).into_iter().map(compare).collect();
        matches = first(matches, CLOSEST, by_similarity);
        let mut chosen: FxHashSet<u32> = matches.iter().map(|found| found.0 as u32).collect();
        for list in lists {
            let shown = chosen.iter().filter(|pair| list.contains(pair)).count();
            let wanted = EXAMPLES.saturating_sub(shown).min(MOST_MATCHES - matches.len());
            if wanted > 0 {
                let others = list.last(MOST_POSTINGS).iter().copied().filter(|pair| !chosen.contains(pair)).collect();
                let examples = first(others, wanted, by_overlap);
                chosen.extend(&examples);
                matches.extend(examples.into_iter().map(compare));
            }
        }
        matches.sort_by(by_similarity);
        let closest = matches.first().map_or(0.0, |closest| closest.1);
        let familiarity = (2.0 * closest).max(known[0] + known[1]) / (self.usual[0] + self.usual[1]).max(0.1);
        // A few pieces say little, so they count with two more that are familiar.
        let pieces = sentence.len() as f32 - 1.0;
        Found { matches, known, familiarity: (pieces * familiarity + 2.0) / (pieces + 2.0) }
    }

    /// For each pair that shares a gram, the shared grams' weight relative to the two lengths.
    fn overlaps(&self, lists: &[Slice<u32>], length: usize) -> FxHashMap<u32, f32> {
        let mut overlaps: FxHashMap<u32, f32> = FxHashMap::default();
        overlaps.reserve(lists.iter().map(|list| list.len().min(MOST_POSTINGS)).sum::<usize>().min(self.len()));
        for list in lists {
            let weight = self.rarity(list.len());
            list.last(MOST_POSTINGS).iter().for_each(|&pair| *overlaps.entry(pair).or_default() += weight);
        }
        overlaps.iter_mut().for_each(|(&pair, overlap)| *overlap /= (length + self.source_len(pair as usize)) as f32);
        overlaps
    }

    fn rarity(&self, pairs: usize) -> f32 {
        1.0 + (self.len() as f32 / pairs as f32).ln()
    }

    /// The longest common subsequence as a share of the two lengths, without their ends.
    fn similarity(&self, a: &[Stem], b: &[Stem]) -> f32 {
        let a = &a[..a.len() - 1];
        let b = &b[..b.len() - 1];
        2.0 * crate::subsequence::longest(a, b) as f32 / (a.len() + b.len()).max(1) as f32
    }
}

/// The first `count` items in a total order.
pub(crate) fn first<T>(mut items: Vec<T>, count: usize, order: impl Fn(&T, &T) -> std::cmp::Ordering) -> Vec<T> {
    if items.len() > count {
        items.select_nth_unstable_by(count, &order);
        items.truncate(count);
    }
    items.sort_unstable_by(order);
    items
}
