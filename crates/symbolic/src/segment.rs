//! The tables of a run of pairs. They are counted apart from all other runs, in this process or another, and then merged.

use std::sync::Arc;

use lichen_core::Piece;
use lichen_mapped::{Lists, spill};
use serde::{Deserialize, Serialize};

use crate::Stems;
use crate::fuzzy::{FuzzyIndex, LONGEST_GRAM};
use crate::inverse_phrases::InversePhraseTable;
use crate::lexicon::Lexicon;
use crate::reordering::Reordering;
use crate::stem_links::{Alignment, Link, align};
use crate::stems::opens_with_capital;

/// About the most pieces in a segment, on both sides together. It bounds the aligner's memory.
const MAX_PIECES: usize = if cfg!(test) { 2000 } else { 3 << 20 };

/// All of a run's [tables](crate::Tables) whose counts add up. Those of a Kneser-Ney model do not.
#[derive(Serialize, Deserialize)]
pub(crate) struct Segment {
    pub targets: Lists<Piece>,
    pub links: Lists<Link>,
    pub lexicon: Arc<Lexicon>,
    pub fuzzy: Arc<FuzzyIndex>,
    pub reordering: Reordering,
    pub inverse_phrases: Arc<InversePhraseTable>,
    /// The number of pairs by whether the source opens with a capital, and then whether the translation does.
    pub capitals: [[f32; 2]; 2],
}

/// The tables of an older layer whose counts a newer layer's include.
pub(crate) struct Older {
    pub lexicon: Arc<Lexicon>,
    pub fuzzy: Arc<FuzzyIndex>,
    pub inverse_phrases: Arc<InversePhraseTable>,
}

/// The sources and the translations of each of a memory's segments.
pub(crate) fn cut<T: bytemuck::Pod>(sides: &[Lists<T>; 2]) -> impl ExactSizeIterator<Item = [Lists<T>; 2]> {
    let sizes = (0..sides[0].len()).map(|pair| sides[0].len_of(pair) + sides[1].len_of(pair));
    crate::runs::even(sizes, MAX_PIECES).into_iter().map(|run| sides.each_ref().map(|side| side.part(run.clone())))
}

impl Segment {
    /// Counts the segments of some pairs, one after another. If there are several, they wait on disk.
    ///
    /// A few pairs cannot be aligned by themselves, so a lone segment takes `known` as evidence.
    pub fn count_all(sides: &[Lists<Piece>; 2], stems: &Stems, known: Option<&Lexicon>) -> Vec<Self> {
        let runs = cut(sides);
        match runs.len() {
            1 => runs.map(|sides| Self::count(sides, stems, known)).collect(),
            _ => runs.map(|sides| spill(&Self::count(sides, stems, None))).collect(),
        }
    }

    pub fn count(sides: [Lists<Piece>; 2], stems: &Stems, known: Option<&Lexicon>) -> Self {
        let stemmed =
            [(&sides[0], Stems::source as fn(&_, _) -> _), (&sides[1], Stems::target)].map(|(texts, describe)| {
                texts.iter().map(|text| text.iter().map(|&piece| describe(stems, piece).0)).collect()
            });
        let aligned = || {
            let Alignment { lexicon, links } = align(&stemmed, known);
            let shapes = |number: usize| sides[0].get(number).iter().map(|&piece| stems.source(piece).1).collect();
            let phrases = InversePhraseTable::new(&stemmed, &links);
            (lexicon.into(), phrases.into(), Reordering::new(&stemmed, shapes, &links), links)
        };
        let unaligned = || FuzzyIndex::new(stemmed[0].clone(), LONGEST_GRAM, None).into();
        let ((lexicon, inverse_phrases, reordering, links), fuzzy) =
            crate::join_if_small(sides[0].total() + sides[1].total(), aligned, unaligned);
        let capitals = capitals(&sides, stems);
        let [_, targets] = sides;
        Self { targets, links, lexicon, fuzzy, reordering, inverse_phrases, capitals }
    }

    /// Merges consecutive segments, of which there must be at least one, into a layer on `older`. Only a part of each table
    /// is in memory at a time.
    pub fn merged(mut all: Vec<Self>, older: Option<&Older>) -> Self {
        if all.len() == 1 && older.is_none() {
            return all.remove(0);
        }
        let lexicons = all.iter().map(|one| &*one.lexicon);
        let indexes = Vec::from_iter(all.iter().map(|one| &*one.fuzzy));
        let phrases = Vec::from_iter(all.iter().map(|one| &*one.inverse_phrases));
        Self {
            targets: Lists::concatenated(all.iter().map(|one| &one.targets)),
            links: Lists::concatenated(all.iter().map(|one| &one.links)),
            lexicon: Lexicon::merged(lexicons, older.map(|older| older.lexicon.clone())).into(),
            fuzzy: FuzzyIndex::merged(&indexes, older.map(|older| older.fuzzy.clone())).into(),
            reordering: Reordering::merged(all.iter().map(|one| &one.reordering)),
            inverse_phrases: InversePhraseTable::merged(&phrases, older.map(|older| older.inverse_phrases.clone()))
                .into(),
            capitals: [0, 1]
                .map(|source| [0, 1].map(|target| all.iter().map(|one| one.capitals[source][target]).sum())),
        }
    }
}

fn capitals([sources, targets]: &[Lists<Piece>; 2], stems: &Stems) -> [[f32; 2]; 2] {
    let mut counts = [[0.0; 2]; 2];
    for (source, target) in sources.iter().zip(targets.iter()) {
        let source = opens_with_capital(source.iter().map(|&piece| stems.source(piece).1));
        let target = opens_with_capital(target.iter().map(|&piece| stems.target(piece).1));
        if let Some((source, target)) = source.zip(target) {
            counts[usize::from(source)][usize::from(target)] += 1.0;
        }
    }
    counts
}
