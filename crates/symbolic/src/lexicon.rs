//! Which stems translate which, from the alignment's counts.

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

#[derive(Serialize, Deserialize)]
pub(crate) struct Lexicon {
    /// Likeliest first.
    translations: FxHashMap<Stem, Vec<Translation>>,
    /// In the sources, and in the targets.
    occurrences: FxHashMap<Stem, [u32; 2]>,
}

impl Lexicon {
    pub fn new(pairs: &[[Vec<Stem>; 2]], cells: &[Cell]) -> Self {
        let mut occurrences: FxHashMap<Stem, [u32; 2]> = FxHashMap::default();
        for (side, stems) in pairs.iter().flat_map(|pair| pair.iter().enumerate()) {
            stems.iter().for_each(|&stem| occurrences.entry(stem).or_default()[side] += 1);
        }
        let mut translations: FxHashMap<Stem, Vec<Translation>> = FxHashMap::default();
        for Cell { stems, counts } in cells.iter().filter(|cell| cell.counts[0].max(cell.counts[1]) > 0.01) {
            let [forward, backward] =
                [0, 1].map(|side| (counts[side] / (occurrences[&stems[side]][side] as f32 + 0.3)).min(1.0));
            if forward > 1e-3 || backward > 1e-2 {
                translations.entry(stems[0]).or_default().push(Translation { target: stems[1], forward, backward });
            }
        }
        translations.values_mut().for_each(|list| list.sort_by(|a, b| b.forward.total_cmp(&a.forward)));
        Self { translations, occurrences }
    }

    pub fn translations(&self, source: Stem) -> &[Translation] {
        self.translations.get(&source).map_or(&[], Vec::as_slice)
    }

    pub fn occurrences(&self, stem: Stem) -> [u32; 2] {
        self.occurrences.get(&stem).copied().unwrap_or_default()
    }
}
