//! Everything that is counted from a memory.

use std::borrow::Borrow;
use std::sync::Arc;

use lichen_core::Piece;
use serde::{Deserialize, Serialize};

use crate::fuzzy::{FuzzyIndex, LONGEST_GRAM};
use crate::inverse_phrases::InversePhraseTable;
use crate::lexicon::Lexicon;
use crate::reordering::Reordering;
use crate::stem_links::{Alignment, Link, align};
use crate::stems::opens_with_capital;
use crate::target_lm::TargetLm;
use crate::{Stems, join_if_small};
use lichen_mapped::{ListSpool, Lists, release_spilled};

/// A sentence pair as subword pieces.
#[derive(Clone)]
pub struct Pair {
    /// The source's pieces, with its end.
    pub source: Vec<Piece>,
    /// The translation's pieces, with its end.
    pub target: Vec<Piece>,
}

impl Pair {
    /// The sources and the translations of some pairs, as [`Tables::count`] takes them.
    pub fn sides(pairs: impl IntoIterator<Item = impl Borrow<Self>>) -> [Lists<Piece>; 2] {
        let mut sides = <[ListSpool<Piece>; 2]>::default();
        for pair in pairs {
            sides[0].push(&pair.borrow().source);
            sides[1].push(&pair.borrow().target);
        }
        sides.map(ListSpool::finish)
    }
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
    /// Aligns and counts some sources and their translations, as a layer on tables that are shared, so the time goes by
    /// `sides` alone. Of equally close matches, later pairs are preferred.
    pub fn count(
        sides: [Lists<Piece>; 2],
        stems: &Stems,
        end: Piece,
        Underlay { older, background }: Underlay,
    ) -> Self {
        let stemmed =
            [(&sides[0], Stems::source as fn(&_, _) -> _), (&sides[1], Stems::target)].map(|(texts, describe)| {
                let mut lists = ListSpool::default();
                texts.iter().for_each(|text| {
                    _ = lists.push(&Vec::from_iter(text.iter().map(|&piece| describe(stems, piece).0)))
                });
                lists.finish()
            });
        let older = older.filter(|older| !older.targets.is_empty());
        let aligned = || {
            let Alignment { lexicon, links } = align(
                &stemmed,
                older.as_ref().map(|older| older.lexicon.clone()),
                background.as_ref().map(|known| &*known.lexicon),
            );
            let phrases =
                InversePhraseTable::new(&stemmed, &links, older.as_ref().map(|older| older.inverse_phrases.clone()));
            let shapes = |number: usize| sides[0].get(number).iter().map(|&piece| stems.source(piece).1).collect();
            (lexicon.into(), phrases.into(), Reordering::new(&stemmed, shapes, &links), links)
        };
        let unaligned = || {
            let fuzzy =
                FuzzyIndex::new(stemmed[0].clone(), LONGEST_GRAM, older.as_ref().map(|older| older.fuzzy.clone()));
            release_spilled();
            (fuzzy.into(), TargetLm::new(sides[1].iter(), end))
        };
        let ((lexicon, inverse_phrases, reordering, links), (fuzzy, target_lm)) =
            join_if_small(sides[0].total() + sides[1].total(), aligned, unaligned);
        let (length_ratio, capitals) = match older.as_ref().filter(|older| older.targets.len() > links.len()) {
            Some(older) => (older.length_ratio, older.capitals),
            None => ((50.0 + sides[1].total() as f32) / (50.0 + sides[0].total() as f32), capitals(&sides, stems)),
        };
        let [_, targets] = sides;
        Self {
            targets,
            links,
            lexicon,
            fuzzy,
            target_lm,
            reordering,
            length_ratio,
            capitals,
            inverse_phrases,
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

fn capitals([sources, targets]: &[Lists<Piece>; 2], stems: &Stems) -> [f32; 2] {
    let mut counts = [[1.5, 0.5], [0.1, 1.9]];
    for (source, target) in sources.iter().zip(targets.iter()) {
        let source = opens_with_capital(source.iter().map(|&piece| stems.source(piece).1));
        let target = opens_with_capital(target.iter().map(|&piece| stems.target(piece).1));
        if let Some((source, target)) = source.zip(target) {
            counts[usize::from(source)][usize::from(target)] += 1.0;
        }
    }
    counts.map(|[lower, capital]| capital / (lower + capital))
}
