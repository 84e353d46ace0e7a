//! Which stems translate which, from the alignment's counts.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use lichen_mapped::{Lists, Map};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::stems::Stem;

/// A source stem and a target stem that occur together.
#[derive(Clone, Copy)]
pub(crate) struct StemPair {
    pub stems: [Stem; 2],
    /// How often the source accounts for the target, and the target for the source.
    pub counts: [f32; 2],
}

#[derive(Clone, Copy, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Translation {
    pub target: Stem,
    /// How many of the target stem one occurrence of the source stem yields. As a stem often yields several pieces,
    /// these may sum to more than one.
    pub forward: f32,
    /// How many of the source stem one occurrence of the target stem yields.
    pub backward: f32,
}

/// What is added to a stem's occurrences, so that one of them is no certainty.
const SMOOTHING: f32 = 0.3;

/// The least count of two stems that is kept.
const NEGLIGIBLE: f32 = 0.01;

/// What a lexicon is estimated from.
#[derive(Default)]
pub(crate) struct LexiconCounts {
    /// Sorted by their stems.
    stem_pairs: Vec<StemPair>,
    occurrences: FxHashMap<Stem, [u32; 2]>,
}

impl LexiconCounts {
    pub fn add_sentence(&mut self, side: usize, stems: &[Stem]) {
        stems.iter().for_each(|&stem| self.occurrences.entry(stem).or_default()[side] += 1);
    }

    pub fn add_stem_pairs(&mut self, more: impl IntoIterator<Item = StemPair>) {
        self.stem_pairs.extend(more);
        self.stem_pairs.sort_by_key(|stem_pair| stem_pair.stems);
        self.stem_pairs.dedup_by(|stem_pair, kept| {
            let is_same = stem_pair.stems == kept.stems;
            kept.counts = [0, 1].map(|side| kept.counts[side] + f32::from(is_same) * stem_pair.counts[side]);
            is_same
        });
        self.stem_pairs.retain(|stem_pair| stem_pair.counts[0].max(stem_pair.counts[1]) > NEGLIGIBLE);
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Lexicon {
    /// For each source stem, the number of its list in `translations`.
    lists: Map<Stem, u32>,
    /// The translations of source stems, likeliest first.
    translations: Lists<Translation>,
    /// How often each stem occurs in the sources, and in the targets.
    occurrences: Map<Stem, [u32; 2]>,
    /// An older layer, for the stems that this one lacks. Those that this one has include the older counts.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

impl Lexicon {
    pub fn new(mut counts: LexiconCounts, older: Option<Arc<Self>>) -> Self {
        if let Some(older) = &older {
            let seen = Vec::from_iter(counts.occurrences.iter().filter(|entry| entry.1[0] > 0).map(|entry| *entry.0));
            counts.add_stem_pairs(seen.into_iter().flat_map(|stem| older.stem_pairs(stem)));
            for (&stem, own) in &mut counts.occurrences {
                *own = [0, 1].map(|side| own[side] + older.occurrences(stem)[side]);
            }
        }
        let occurrences = Map::from_iter(counts.occurrences);
        let counted = Self { lists: Map::default(), translations: Lists::default(), occurrences, older };
        let mut lists = Vec::new();
        let mut translations = Lists::default();
        for of_source in counts.stem_pairs.chunk_by(|a, b| a.stems[0] == b.stems[0]) {
            let translation = |StemPair { stems, counts }: &StemPair| {
                let [forward, backward] = [0, 1].map(|side| (counts[side] / counted.total(side, stems[side])).min(1.0));
                (forward > 1e-3 || backward > 1e-2).then_some(Translation { target: stems[1], forward, backward })
            };
            let mut list = Vec::from_iter(of_source.iter().filter_map(translation));
            list.sort_by(|a, b| b.forward.total_cmp(&a.forward));
            lists.push((of_source[0].stems[0], translations.len() as u32));
            translations.push(list);
        }
        Self { lists: Map::from_iter(lists), translations, ..counted }
    }

    /// The lexicon of the counts of several, none of which has an older layer, as a layer on `older`.
    pub fn merged<'a>(all: impl Iterator<Item = &'a Self>, older: Option<Arc<Self>>) -> Self {
        let mut counts = LexiconCounts::default();
        for one in all {
            counts.add_stem_pairs(one.lists.iter().flat_map(|(source, _)| one.stem_pairs(source)));
            for (stem, more) in one.occurrences.iter() {
                let sums = counts.occurrences.entry(stem).or_default();
                *sums = [0, 1].map(|side| sums[side] + more[side]);
            }
        }
        Self::new(counts, older)
    }

    pub fn translations(&self, source: Stem) -> &[Translation] {
        let older = || Some(self.older.as_ref()?.translations(source));
        self.lists.get(source).map(|list| self.translations.get(list as usize)).or_else(older).unwrap_or_default()
    }

    pub fn occurrences(&self, stem: Stem) -> [u32; 2] {
        let older = || Some(self.older.as_ref()?.occurrences(stem));
        self.occurrences.get(stem).or_else(older).unwrap_or_default()
    }

    /// A stem's translations as the counts that they came from.
    pub fn stem_pairs(&self, source: Stem) -> impl Iterator<Item = StemPair> {
        self.translations(source).iter().map(move |&Translation { target, forward, backward }| StemPair {
            stems: [source, target],
            counts: [forward * self.total(0, source), backward * self.total(1, target)],
        })
    }

    fn total(&self, side: usize, stem: Stem) -> f32 {
        self.occurrences(stem)[side] as f32 + SMOOTHING
    }
}
