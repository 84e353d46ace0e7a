//! Everything that is counted from a memory.

use std::borrow::Borrow;
use std::sync::Arc;

use lichen_core::{Piece, Result};
use serde::{Deserialize, Serialize};

use crate::fuzzy::FuzzyIndex;
use crate::inverse_phrases::InversePhraseTable;
use crate::lexicon::Lexicon;
use crate::reordering::Reordering;
use crate::segment::{Older, Segment, cut};
use crate::sharding::{Sharding, Work};
use crate::stem_links::Link;
use crate::target_lm::TargetLm;
use crate::{Stems, join_if_small};
use lichen_mapped::{ListSpool, Lists};

/// What is added to a segment's counts of capitals, so that a small memory follows its sources.
const USUAL_CAPITALS: [[f32; 2]; 2] = [[1.5, 0.5], [0.1, 1.9]];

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
        let older = older.filter(|older| !older.targets.is_empty());
        let known = older.as_ref().or(background.as_ref()).map(|known| &*known.lexicon);
        let included = older.as_deref().map(|Self { lexicon, fuzzy, inverse_phrases, .. }| Older {
            lexicon: lexicon.clone(),
            fuzzy: fuzzy.clone(),
            inverse_phrases: inverse_phrases.clone(),
        });
        let segment = || Segment::merged(Segment::count_all(&sides, stems, known), included.as_ref());
        let (segment, target_lm) =
            join_if_small(sides[0].total() + sides[1].total(), segment, || TargetLm::new(sides[1].iter(), end));
        Self::of(segment, target_lm, Underlay { older, background })
    }

    /// The tables that [`Tables::count`] gives with no older layer. If they take several segments, workers count those.
    pub fn count_sharded(
        sides: [Lists<Piece>; 2],
        stems: &Stems,
        end: Piece,
        background: Option<Arc<Self>>,
        sharding: &Sharding,
    ) -> Result<Self> {
        if cut(&sides).len() == 1 {
            return Ok(Self::count(sides, stems, end, Underlay { older: None, background }));
        }
        let segments = sharding.run(Work::Segment, cut(&sides).map(|sides| (sides, stems)))?;
        Ok(Self::of_segments(segments, end, background))
    }

    /// These tables, which must have no older layer, merged with the segments of some more pairs. Only those are aligned.
    pub fn extended(self, sides: &[Lists<Piece>; 2], stems: &Stems, end: Piece) -> Self {
        let Self { targets, links, lexicon, fuzzy, reordering, inverse_phrases, background, .. } = self;
        let more = Segment::count_all(sides, stems, Some(&lexicon));
        // Only the shares are stored, so each is taken to be of half the pairs.
        let capitals = self.capitals.map(|share| [1.0 - share, share].map(|share| share * links.len() as f32 / 2.0));
        let own = Segment { targets, links, lexicon, fuzzy, reordering, inverse_phrases, capitals };
        Self::of_segments([own].into_iter().chain(more).collect(), end, background)
    }

    fn of_segments(segments: Vec<Segment>, end: Piece, background: Option<Arc<Self>>) -> Self {
        let segment = Segment::merged(segments, None);
        lichen_mapped::release_spilled();
        let target_lm = TargetLm::new(segment.targets.iter(), end);
        Self::of(segment, target_lm, Underlay { older: None, background })
    }

    fn of(segment: Segment, target_lm: TargetLm, Underlay { older, background }: Underlay) -> Self {
        let Segment { targets, links, lexicon, fuzzy, reordering, inverse_phrases, capitals } = segment;
        let share = |source: usize| {
            let [lower, capital] = [0, 1].map(|target| capitals[source][target] + USUAL_CAPITALS[source][target]);
            capital / (lower + capital)
        };
        let (length_ratio, capitals) = match older.as_ref().filter(|older| older.targets.len() > links.len()) {
            Some(older) => (older.length_ratio, older.capitals),
            None => ((50.0 + targets.total() as f32) / (50.0 + fuzzy.stems() as f32), [0, 1].map(share)),
        };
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
