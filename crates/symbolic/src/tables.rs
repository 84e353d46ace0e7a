//! Everything that is counted from a memory.

use std::sync::Arc;

use lichen_core::Piece;
use serde::{Deserialize, Serialize};

use crate::Stems;
use crate::fuzzy::{FuzzyIndex, LONGEST_GRAM};
use crate::inverse_phrases::InversePhraseTable;
use crate::lexicon::Lexicon;
use crate::lists::Lists;
use crate::reordering::Reordering;
use crate::stem_links::{Link, align};
use crate::stems::{Stem, opens_with_capital};
use crate::target_lm::TargetLm;

/// A sentence pair as subword pieces.
#[derive(Clone)]
pub struct Pair {
    /// The source's pieces, with its end.
    pub source: Vec<Piece>,
    /// The translation's pieces, with its end.
    pub target: Vec<Piece>,
}

/// The count-based models of a memory that guide a network: a fuzzy-match index, a lexicon, phrases, word order and
/// target n-grams.
#[derive(Serialize, Deserialize)]
pub struct Tables {
    targets: Lists<Piece>,
    links: Lists<Link>,
    pub(crate) lexicon: Arc<Lexicon>,
    pub(crate) fuzzy: Arc<FuzzyIndex>,
    target_lm: TargetLm,
    reordering: Reordering,
    /// The mean number of target pieces for each source piece.
    pub(crate) length_ratio: f32,
    /// How often a translation opens with a capital, when its source does not and when it does.
    pub(crate) capitals: [f32; 2],
    pub(crate) inverse_phrases: Arc<InversePhraseTable>,
    /// The layer of the pairs before this one's, which has no older layer itself.
    #[serde(skip)]
    older: Option<Arc<Self>>,
    /// The tables of other projects' translations. They are stored apart, as they outlast the memory's.
    #[serde(skip)]
    pub background: Option<Arc<Self>>,
}

/// The tables that new ones are counted over.
#[derive(Clone, Default)]
pub struct Underlay {
    /// The layer of the memory's earlier pairs.
    pub older: Option<Arc<Tables>>,
    /// The tables of other projects' translations.
    pub background: Option<Arc<Tables>>,
}

impl Tables {
    /// Aligns and counts some pairs as a layer on tables that are shared, so the time goes by `pairs` alone. Of
    /// equally close matches, later pairs are preferred.
    pub fn count(pairs: &[&Pair], stems: &Stems, end: Piece, Underlay { older, background }: Underlay) -> Self {
        let source_stems = |pair: &Pair| pair.source.iter().map(|&piece| stems.source(piece).0).collect();
        let target_stems = |pair: &Pair| pair.target.iter().map(|&piece| stems.target(piece).0).collect();
        let stemmed: Vec<[Vec<Stem>; 2]> = pairs.iter().map(|pair| [source_stems(pair), target_stems(pair)]).collect();
        let older = older.filter(|older| older.targets.len() > 0);
        let (alignment, (fuzzy, target_lm)) = rayon::join(
            // A few pairs cannot be aligned by themselves.
            || align(&stemmed, older.as_ref().or(background.as_ref()).map(|known| &*known.lexicon)),
            || {
                let sources = stemmed.iter().map(|pair| &pair[0][..]);
                let fuzzy = FuzzyIndex::new(sources, LONGEST_GRAM, older.as_ref().map(|older| older.fuzzy.clone()));
                (fuzzy, TargetLm::new(pairs.iter().map(|pair| &pair.target[..]), end))
            },
        );
        let mut targets = Lists::default();
        pairs.iter().for_each(|pair| targets.push(pair.target.iter().copied()));
        let [sources, pieces] =
            [0, 1].map(|side| 50.0 + stemmed.iter().map(|pair| pair[side].len()).sum::<usize>() as f32);
        let (length_ratio, capitals) = match older.as_ref().filter(|older| older.targets.len() > pairs.len()) {
            Some(older) => (older.length_ratio, older.capitals),
            None => (pieces / sources, capitals(pairs, stems)),
        };
        let shapes = |number: usize| pairs[number].source.iter().map(|&piece| stems.source(piece).1).collect();
        Self {
            reordering: Reordering::new(&stemmed, shapes, &alignment.links),
            lexicon: Lexicon::new(&stemmed, alignment.stem_pairs, older.as_ref().map(|older| older.lexicon.clone()))
                .into(),
            inverse_phrases: InversePhraseTable::new(
                &stemmed,
                &alignment.links,
                older.as_ref().map(|older| older.inverse_phrases.clone()),
            )
            .into(),
            targets,
            links: alignment.links,
            fuzzy: fuzzy.into(),
            target_lm,
            length_ratio,
            capitals,
            older,
            background,
        }
    }

    /// A pair's translation, and a link for each of its pieces.
    pub(crate) fn target(&self, pair: usize) -> (&[Piece], &[Link]) {
        let (targets, links) = self.older.as_ref().map(|older| (&older.targets, &older.links)).unzip();
        (Lists::get_after(targets, &self.targets, pair), Lists::get_after(links, &self.links, pair))
    }

    /// Each layer's reordering model.
    pub(crate) fn reorderings(&self) -> Vec<&Reordering> {
        self.older.iter().map(|older| &older.reordering).chain([&self.reordering]).collect()
    }

    /// Each layer's n-gram model, oldest first. Kneser-Ney counts do not add up, so the layers cannot share one.
    pub(crate) fn target_lms(&self) -> impl Iterator<Item = &TargetLm> {
        self.older.iter().map(|older| &older.target_lm).chain([&self.target_lm])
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
