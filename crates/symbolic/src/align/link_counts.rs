//! How often each two words are linked.

use std::sync::Arc;

use lichen_mapped::{Array, Map};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A lexical translation table, as the counts of links between words. Side 0 is the source, and side 1 the target.
#[derive(Default, Serialize, Deserialize)]
pub struct Lexicon {
    counts: Map<[u32; 2], u32>,
    /// For each side and word: its links, and the times that it had none.
    totals: [Array<[u32; 2]>; 2],
    /// For each side, how many word occurrences had no link.
    unlinked: [u32; 2],
    /// An older layer, whose counts add to these.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

/// Counts links for a [`Lexicon`], whose fields it has.
#[derive(Default)]
pub struct LinkCounter {
    counts: FxHashMap<[u32; 2], u32>,
    totals: [Vec<[u32; 2]>; 2],
    unlinked: [u32; 2],
}

impl LinkCounter {
    /// The table of the counts, which add to those of `older`.
    pub fn finish(self, older: Option<Arc<Lexicon>>) -> Lexicon {
        Lexicon {
            counts: Map::from_iter(self.counts),
            totals: self.totals.map(Array::from),
            unlinked: self.unlinked,
            older,
        }
    }

    /// Counts the links of one sentence pair, which is given as word ids.
    pub fn add(&mut self, pair: [&[u32]; 2], links: &[[u32; 2]]) {
        links
            .iter()
            .for_each(|&[i, j]| *self.counts.entry([pair[0][i as usize], pair[1][j as usize]]).or_default() += 1);
        for (side, totals) in self.totals.iter_mut().enumerate() {
            let mut own = vec![0; pair[side].len()];
            links.iter().for_each(|link| own[link[side] as usize] += 1);
            for (&word, own) in pair[side].iter().zip(own) {
                totals.resize(totals.len().max(word as usize + 1), [0; 2]);
                totals[word as usize][usize::from(own == 0)] += own.max(1);
                self.unlinked[side] += u32::from(own == 0);
            }
        }
    }
}

impl Lexicon {
    /// The sums of the counts of several, none of which has an older layer.
    pub(crate) fn merged(all: &[&Self]) -> Self {
        let maps = Vec::from_iter(all.iter().map(|one| &one.counts));
        let totals = [0, 1].map(|side| {
            let of_word = |word| all.iter().filter_map(move |one| one.totals[side].get(word));
            let words = all.iter().map(|one| one.totals[side].len()).max().unwrap_or(0);
            (0..words).map(|word| [0, 1].map(|kind| of_word(word).map(|counts| counts[kind]).sum())).collect()
        });
        Self {
            counts: Map::merged(&maps, |_, found| found.iter().map(|count| count.1).sum()),
            totals,
            unlinked: [0, 1].map(|side| all.iter().map(|one| one.unlinked[side]).sum()),
            older: None,
        }
    }
    /// Each source and target word that this layer has linked, with the number of their links.
    pub fn entries(&self) -> impl Iterator<Item = ([u32; 2], u32)> {
        self.counts.iter()
    }

    fn sum(&self, of: impl Fn(&Self) -> Option<u32>) -> u32 {
        of(self).unwrap_or(0) + self.older.as_deref().and_then(of).unwrap_or(0)
    }

    pub(super) fn count(&self, words: [u32; 2]) -> u32 {
        self.sum(|one| one.counts.get(words))
    }

    pub(super) fn total(&self, side: usize, word: u32) -> u32 {
        self.sum(|one| Some(one.totals[side].get(word as usize)?.iter().sum()))
    }

    /// For two words that have been linked: the target's probability given the source, and the reverse. Having no link
    /// is one of the outcomes.
    pub fn probabilities(&self, words: [u32; 2]) -> [f32; 2] {
        let count = self.count(words) as f32;
        [0, 1].map(|side| count / self.total(side, words[side]) as f32)
    }

    /// How often a source word had no link, and how often it was counted in all.
    pub fn unlinked_of(&self, word: u32) -> [u32; 2] {
        [self.sum(|one| Some(one.totals[0].get(word as usize)?[1])), self.total(0, word)]
    }

    /// A word's probability given the null word: its share of the unlinked occurrences on its side.
    pub fn unlinked_share(&self, side: usize, word: u32) -> f32 {
        let own = self.sum(|one| Some(one.totals[side].get(word as usize)?[1]));
        own.max(1) as f32 / self.sum(|one| Some(one.unlinked[side])).max(1) as f32
    }
}
