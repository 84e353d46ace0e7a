//! Everything that is counted from a memory.

use lichen_core::Piece;
use serde::{Deserialize, Serialize};

use crate::Stems;
use crate::fuzzy::FuzzyIndex;
use crate::lexicon::Lexicon;
use crate::lists::Lists;
use crate::sources::Sources;
use crate::stem_links::{Link, align};
use crate::stems::{Stem, opens_with_capital};
use crate::wording::Wording;

/// Both sides include their end.
#[derive(Clone)]
pub struct Pair {
    pub source: Vec<Piece>,
    pub target: Vec<Piece>,
}

#[derive(Serialize, Deserialize)]
pub struct Tables {
    pub(crate) targets: Lists<Piece>,
    pub(crate) links: Lists<Link>,
    pub(crate) lexicon: Lexicon,
    pub(crate) fuzzy: FuzzyIndex,
    pub(crate) wording: Wording,
    /// Target pieces for each source piece.
    pub(crate) growth: f32,
    /// How often a translation opens with a capital, when its source does not and when it does.
    pub(crate) capitals: [f32; 2],
    pub(crate) sources: Sources,
}

impl Tables {
    /// Of equally close pairs, later ones are preferred.
    pub fn count(pairs: &[&Pair], stems: &Stems, end: Piece) -> Self {
        let source_stems = |pair: &Pair| pair.source.iter().map(|&piece| stems.source(piece).0).collect();
        let target_stems = |pair: &Pair| pair.target.iter().map(|&piece| stems.target(piece).0).collect();
        let stemmed: Vec<[Vec<Stem>; 2]> = pairs.iter().map(|pair| [source_stems(pair), target_stems(pair)]).collect();
        let (alignment, (fuzzy, wording)) = rayon::join(
            || align(&stemmed),
            || {
                let fuzzy = FuzzyIndex::new(stemmed.iter().map(|pair| &pair[0][..]));
                (fuzzy, Wording::new(pairs.iter().map(|pair| &pair.target[..]), end))
            },
        );
        let mut targets = Lists::default();
        pairs.iter().for_each(|pair| targets.push(pair.target.iter().copied()));
        let [sources, pieces] =
            [0, 1].map(|side| 50.0 + stemmed.iter().map(|pair| pair[side].len()).sum::<usize>() as f32);
        let lexicon = Lexicon::new(&stemmed, &alignment.cells);
        let (growth, sources) = (pieces / sources, Sources::new(&stemmed, &alignment.links));
        Self {
            targets,
            links: alignment.links,
            lexicon,
            fuzzy,
            wording,
            growth,
            capitals: capitals(pairs, stems),
            sources,
        }
    }
}

fn capitals(pairs: &[&Pair], stems: &Stems) -> [f32; 2] {
    let mut counts = [[1.5, 0.5], [0.1, 1.9]];
    for pair in pairs {
        let source = opens_with_capital(pair.source.iter().map(|&piece| stems.source(piece).1));
        let target = opens_with_capital(pair.target.iter().map(|&piece| stems.target(piece).1));
        if let Some((source, target)) = source.zip(target) {
            counts[usize::from(source)][usize::from(target)] += 1.0;
        }
    }
    counts.map(|[lower, capital]| capital / (lower + capital))
}
