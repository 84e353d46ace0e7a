//! Which stems translate which, from the alignment's counts.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::stems::Stem;

/// A source stem and a target stem that occur together.
pub(crate) struct StemPair {
    pub stems: [Stem; 2],
    /// How often the source accounts for the target, and the target for the source.
    pub counts: [f32; 2],
}

#[derive(Clone, Copy, Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
pub(crate) struct Lexicon {
    /// Each source stem's translations, likeliest first.
    translations: FxHashMap<Stem, Vec<Translation>>,
    /// How often each stem occurs in the sources, and in the targets.
    occurrences: FxHashMap<Stem, [u32; 2]>,
    /// An older layer, for the stems that this one lacks. Those that this one has include the older counts.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

impl Lexicon {
    pub fn new(pairs: &[[Vec<Stem>; 2]], mut stem_pairs: Vec<StemPair>, older: Option<Arc<Self>>) -> Self {
        let mut occurrences: FxHashMap<Stem, [u32; 2]> = FxHashMap::default();
        let before = |stem| older.as_ref().map_or([0; 2], |older| older.occurrences(stem));
        for (side, stems) in pairs.iter().flat_map(|pair| pair.iter().enumerate()) {
            stems.iter().for_each(|&stem| occurrences.entry(stem).or_insert_with(|| before(stem))[side] += 1);
        }
        if let Some(older) = &older {
            let seen = occurrences.iter().filter(|&(&stem, now)| now[0] > before(stem)[0]);
            stem_pairs.extend(seen.flat_map(|(&stem, _)| older.stem_pairs(stem)));
            stem_pairs.sort_unstable_by_key(|stem_pair| stem_pair.stems);
            stem_pairs.dedup_by(|stem_pair, kept| {
                let is_same = stem_pair.stems == kept.stems;
                kept.counts = [0, 1].map(|side| kept.counts[side] + f32::from(is_same) * stem_pair.counts[side]);
                is_same
            });
        }
        let mut lexicon = Self { translations: FxHashMap::default(), occurrences, older };
        for StemPair { stems, counts } in
            stem_pairs.iter().filter(|stem_pair| stem_pair.counts[0].max(stem_pair.counts[1]) > 0.01)
        {
            let [forward, backward] = [0, 1].map(|side| (counts[side] / lexicon.total(side, stems[side])).min(1.0));
            if forward > 1e-3 || backward > 1e-2 {
                let translation = Translation { target: stems[1], forward, backward };
                lexicon.translations.entry(stems[0]).or_default().push(translation);
            }
        }
        lexicon.translations.values_mut().for_each(|list| list.sort_by(|a, b| b.forward.total_cmp(&a.forward)));
        lexicon
    }

    pub fn translations(&self, source: Stem) -> &[Translation] {
        let older = || Some(self.older.as_ref()?.translations(source));
        self.translations.get(&source).map(Vec::as_slice).or_else(older).unwrap_or_default()
    }

    pub fn occurrences(&self, stem: Stem) -> [u32; 2] {
        let older = || Some(self.older.as_ref()?.occurrences(stem));
        self.occurrences.get(&stem).copied().or_else(older).unwrap_or_default()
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
