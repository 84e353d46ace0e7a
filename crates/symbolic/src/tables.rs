//! Everything that is counted from a memory.

use std::sync::Arc;

use lichen_core::Piece;
use serde::{Deserialize, Serialize};

use crate::Stems;
use crate::fuzzy::{FuzzyIndex, LONGEST_GRAM};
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
    targets: Lists<Piece>,
    links: Lists<Link>,
    pub(crate) lexicon: Arc<Lexicon>,
    pub(crate) fuzzy: Arc<FuzzyIndex>,
    wording: Wording,
    /// Target pieces for each source piece.
    pub(crate) growth: f32,
    /// How often a translation opens with a capital, when its source does not and when it does.
    pub(crate) capitals: [f32; 2],
    pub(crate) sources: Arc<Sources>,
    /// Those of the pairs before its own. They have none before theirs.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

impl Tables {
    /// Of equally close pairs, later ones are preferred. `older` is shared, so the time goes by `pairs` alone.
    pub fn count(pairs: &[&Pair], stems: &Stems, end: Piece, older: Option<Arc<Self>>) -> Self {
        let source_stems = |pair: &Pair| pair.source.iter().map(|&piece| stems.source(piece).0).collect();
        let target_stems = |pair: &Pair| pair.target.iter().map(|&piece| stems.target(piece).0).collect();
        let stemmed: Vec<[Vec<Stem>; 2]> = pairs.iter().map(|pair| [source_stems(pair), target_stems(pair)]).collect();
        let older = older.filter(|older| older.targets.len() > 0);
        let (alignment, (fuzzy, wording)) = rayon::join(
            || align(&stemmed, older.as_ref().map(|older| &*older.lexicon)),
            || {
                let sources = stemmed.iter().map(|pair| &pair[0][..]);
                let fuzzy = FuzzyIndex::new(sources, LONGEST_GRAM, older.as_ref().map(|older| older.fuzzy.clone()));
                (fuzzy, Wording::new(pairs.iter().map(|pair| &pair.target[..]), end))
            },
        );
        let mut targets = Lists::default();
        pairs.iter().for_each(|pair| targets.push(pair.target.iter().copied()));
        let [sources, pieces] =
            [0, 1].map(|side| 50.0 + stemmed.iter().map(|pair| pair[side].len()).sum::<usize>() as f32);
        let (growth, capitals) = match older.as_ref().filter(|older| older.targets.len() > pairs.len()) {
            Some(older) => (older.growth, older.capitals),
            None => (pieces / sources, capitals(pairs, stems)),
        };
        Self {
            lexicon: Lexicon::new(&stemmed, alignment.cells, older.as_ref().map(|older| older.lexicon.clone())).into(),
            sources: Sources::new(&stemmed, &alignment.links, older.as_ref().map(|older| older.sources.clone())).into(),
            targets,
            links: alignment.links,
            fuzzy: fuzzy.into(),
            wording,
            growth,
            capitals,
            older,
        }
    }

    /// A pair's translation, and a link for each of its pieces.
    pub(crate) fn target(&self, pair: usize) -> (&[Piece], &[Link]) {
        let (targets, links) = self.older.as_ref().map(|older| (&older.targets, &older.links)).unzip();
        (Lists::get_after(targets, &self.targets, pair), Lists::get_after(links, &self.links, pair))
    }

    /// Oldest first. Kneser-Ney counts do not add up, so each layer has a model of its own.
    pub(crate) fn wordings(&self) -> impl Iterator<Item = &Wording> {
        self.older.iter().map(|older| &older.wording).chain([&self.wording])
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
