//! Which stems translate which, from the alignment's counts.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::stem_links::Cell;
use crate::stems::Stem;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Translation {
    pub target: Stem,
    /// How many of the target stem one occurrence of the source stem yields. As a stem often yields several pieces,
    /// these may sum to more than one.
    pub forward: f32,
    /// The same from target to source.
    pub backward: f32,
}

/// Added to a stem's occurrences, so that one sighting is no certainty.
const DOUBT: f32 = 0.3;

#[derive(Serialize, Deserialize)]
pub(crate) struct Lexicon {
    /// Likeliest first.
    translations: FxHashMap<Stem, Vec<Translation>>,
    /// In the sources, and in the targets.
    occurrences: FxHashMap<Stem, [u32; 2]>,
    /// For the stems that it lacks. Those that it has include the older counts.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

impl Lexicon {
    pub fn new(pairs: &[[Vec<Stem>; 2]], mut cells: Vec<Cell>, older: Option<Arc<Self>>) -> Self {
        let mut occurrences: FxHashMap<Stem, [u32; 2]> = FxHashMap::default();
        let before = |stem| older.as_ref().map_or([0; 2], |older| older.occurrences(stem));
        for (side, stems) in pairs.iter().flat_map(|pair| pair.iter().enumerate()) {
            stems.iter().for_each(|&stem| occurrences.entry(stem).or_insert_with(|| before(stem))[side] += 1);
        }
        if let Some(older) = &older {
            let seen = occurrences.iter().filter(|&(&stem, now)| now[0] > before(stem)[0]);
            cells.extend(seen.flat_map(|(&stem, _)| older.cells(stem)));
            cells.sort_unstable_by_key(|cell| cell.stems);
            cells.dedup_by(|cell, kept| {
                let is_same = cell.stems == kept.stems;
                kept.counts = [0, 1].map(|side| kept.counts[side] + f32::from(is_same) * cell.counts[side]);
                is_same
            });
        }
        let mut lexicon = Self { translations: FxHashMap::default(), occurrences, older };
        for Cell { stems, counts } in cells.iter().filter(|cell| cell.counts[0].max(cell.counts[1]) > 0.01) {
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
    pub fn cells(&self, source: Stem) -> impl Iterator<Item = Cell> {
        self.translations(source).iter().map(move |&Translation { target, forward, backward }| Cell {
            stems: [source, target],
            counts: [forward * self.total(0, source), backward * self.total(1, target)],
        })
    }

    fn total(&self, side: usize, stem: Stem) -> f32 {
        self.occurrences(stem)[side] as f32 + DOUBT
    }
}
