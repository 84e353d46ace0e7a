//! The counts that a network is trained with: a lexicon, phrases and n-grams, all in the network's own pieces.

use std::cmp::Reverse;
use std::ops::Range;

use lichen_core::{Counts, Offer, Piece, Way};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Pair;
use crate::phrases::{LONGEST_PAIR, Linked};
use crate::stem_links::{Link, align};
use crate::stems::Stem;
use crate::wording::Wording;

/// For one source position and way.
const MOST_OFFERS: usize = 8;
/// Pieces in a phrase's source, and in its target.
const LONGEST: [usize; 2] = [4, 6];
/// A link less sure than this, out of 255, bounds no phrase.
const SURE: u8 = 100;
/// An n-gram model cannot forget one pair, so training has one without each of so many shares of the pairs.
const FOLDS: usize = 5;
/// A piece's ε is the first of these, and the second times its share of the text. With one ε for all, as Arthur et al.
/// (2016) have it, the network must undo a large bias on every common word.
const EPSILON: [f32; 2] = [1e-3, 10.0];

/// For a source, its targets, commonest first.
type Table = FxHashMap<Box<[Piece]>, Vec<Target>>;

#[derive(Serialize, Deserialize)]
struct Target {
    pieces: Box<[Piece]>,
    /// The source piece that its first one translates.
    anchor: u8,
    count: u32,
}

/// One occurrence in a pair.
struct Sighting<'a> {
    source: &'a [Piece],
    target: &'a [Piece],
    anchor: u8,
    weight: u32,
}

#[derive(Serialize, Deserialize)]
pub struct PieceCounts {
    words: Table,
    phrases: Table,
    /// Each source piece as the target side would write it.
    spellings: Vec<Vec<Piece>>,
    epsilons: Vec<f32>,
    wording: Option<Wording>,
    end: Piece,
    #[serde(skip)]
    training: (Vec<(Pair, Vec<Link>)>, Vec<Wording>),
}

impl PieceCounts {
    /// Counts only what `ways` need. The target side has `vocabulary` pieces.
    pub fn new(pairs: Vec<Pair>, ways: &[Way], spellings: Vec<Vec<Piece>>, vocabulary: usize, end: Piece) -> Self {
        let stems = |pair: &Pair| [&pair.source, &pair.target].map(|side| side.iter().map(|one| Stem(one.0)).collect());
        let links = align(&pairs.iter().map(stems).collect::<Vec<_>>(), None).links;
        let pairs: Vec<_> = pairs.into_iter().enumerate().map(|(at, pair)| (pair, links.get(at).to_vec())).collect();
        let wording = |fold: usize| {
            let kept = pairs.iter().enumerate().filter(|(number, _)| number % FOLDS != fold);
            Wording::over(vocabulary, kept.map(|(_, (pair, _))| &pair.target[..]), end)
        };
        let folds = if ways.contains(&Way::Ngram) { FOLDS + 1 } else { 0 };
        let mut wordings: Vec<_> = (0..folds).into_par_iter().map(wording).collect();
        let table = |way: Way, is_needed: bool| {
            tally(pairs.iter().filter(|_| is_needed).flat_map(|(pair, links)| sightings(way, pair, links)))
        };
        let (words, phrases) =
            rayon::join(|| table(Way::Lexicon, true), || table(Way::Phrases, ways.contains(&Way::Phrases)));
        let targets = pairs.iter().flat_map(|(pair, _)| &pair.target);
        let mut epsilons = vec![EPSILON[0]; vocabulary];
        let share = EPSILON[1] / targets.clone().count() as f32;
        targets.for_each(|piece| epsilons[piece.index()] += share);
        Self { words, phrases, spellings, epsilons, wording: wordings.pop(), end, training: (pairs, wordings) }
    }

    fn wording(&self, without: Option<usize>) -> &Wording {
        without.map(|pair| &self.training.1[pair % FOLDS]).or(self.wording.as_ref()).expect("a way that was counted")
    }

    /// Each target of each span, weighed by its share of the span's count, and a longer source more.
    fn found(&self, way: Way, source: &[Piece], without: Option<usize>) -> Vec<Offer<'_>> {
        let (table, longest) = if way == Way::Phrases { (&self.phrases, LONGEST[0]) } else { (&self.words, 1) };
        let own = without.map(|pair| &self.training.0[pair]).map(|(pair, links)| sightings(way, pair, links));
        let mut found = Vec::new();
        for span in spans(source.len(), longest) {
            let (Some(targets), first) = (table.get(&source[span.clone()]), found.len()) else { continue };
            let own: Vec<_> = own.iter().flatten().filter(|one| one.source == &source[span.clone()]).collect();
            for Target { pieces, anchor, count } in targets.iter().take(MOST_OFFERS + own.len()) {
                let same = own.iter().filter(|one| (one.target, one.anchor) == (pieces, *anchor));
                let left = count - same.map(|one| one.weight).sum::<u32>();
                if left > 0 && found.len() < first + MOST_OFFERS {
                    found.push(Offer { position: span.start + usize::from(*anchor), pieces, chance: left as f32 });
                }
            }
            let total = found[first..].iter().map(|offer| offer.chance).sum::<f32>() + f32::from(u8::MAX);
            found[first..].iter_mut().for_each(|offer| offer.chance *= span.len().pow(2) as f32 / total);
        }
        found
    }
}

fn spans(len: usize, longest: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).flat_map(move |start| (start + 1..=len.min(start + longest)).map(move |end| start..end))
}

fn sightings<'a>(way: Way, Pair { source, target }: &'a Pair, links: &[Link]) -> Vec<Sighting<'a>> {
    if way != Way::Phrases {
        let sighting = |(target, link): (&'a [Piece], &Link)| {
            let source = &source[link.source.into()..][..1];
            Sighting { source, target, anchor: 0, weight: link.confidence.into() }
        };
        return target.chunks(1).zip(links).map(sighting).collect();
    }
    if source.len().max(target.len()) > LONGEST_PAIR {
        return Vec::new();
    }
    let sure = (0..).zip(links).filter(|(_, link)| link.confidence >= SURE);
    let sure: Vec<[u8; 2]> = sure.map(|(at, link)| [link.source as u8, at]).collect();
    let linked = Linked::new(&sure, [source.len(), target.len()]);
    let sighting = |span: Range<usize>| {
        let targets = linked.tight(&span).filter(|targets| (2..=LONGEST[1]).contains(&targets.len()))?;
        let anchor = (usize::from(links[targets.start].source) - span.start) as u8;
        Some(Sighting { source: &source[span], target: &target[targets], anchor, weight: u8::MAX.into() })
    };
    spans(source.len(), LONGEST[0]).filter_map(sighting).collect()
}

fn tally<'a>(sightings: impl Iterator<Item = Sighting<'a>>) -> Table {
    let mut counts = FxHashMap::default();
    let mut table = Table::default();
    for Sighting { source, target, anchor, weight } in sightings {
        let count: &mut u32 = counts.entry((source, target, anchor)).or_default();
        *count = count.saturating_add(weight);
    }
    for ((source, target, anchor), count) in counts {
        table.entry(source.into()).or_default().push(Target { pieces: target.into(), anchor, count });
    }
    for targets in table.values_mut() {
        targets.sort_unstable_by(|a, b| {
            (Reverse(a.count), &a.pieces, a.anchor).cmp(&(Reverse(b.count), &b.pieces, b.anchor))
        });
        targets.truncate(2 * MOST_OFFERS);
    }
    table
}

impl Counts for PieceCounts {
    /// A position with no phrase offers its lexicon's pieces, and one with nothing counted a copy of itself.
    fn offers(&self, way: Way, source: &[Piece], without: Option<usize>) -> Vec<Offer<'_>> {
        if way == Way::Ngram {
            return Vec::new();
        }
        let source = [source, &[self.end]].concat();
        let mut offers = Vec::new();
        let mut found = if way == Way::Copy { Vec::new() } else { self.found(way, &source, without) };
        if way == Way::Phrases {
            let mut has_phrase = vec![false; source.len()];
            found.iter().for_each(|offer| has_phrase[offer.position] = true);
            found
                .extend(self.found(Way::Lexicon, &source, without).into_iter().filter(|one| !has_phrase[one.position]));
        }
        found.sort_by(|a, b| a.position.cmp(&b.position).then(b.chance.total_cmp(&a.chance)));
        let mut rest = &found[..];
        for (position, piece) in source.iter().enumerate() {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|offer| offer.position == position));
            let copy = [Offer { position, pieces: &self.spellings[piece.index()], chance: 1.0 }];
            let own = if own.is_empty() { &copy } else { &own[..own.len().min(MOST_OFFERS)] };
            let total: f32 = own.iter().map(|offer| offer.chance).sum();
            offers.extend(own.iter().map(|offer| Offer { chance: offer.chance / total, ..*offer }));
        }
        offers
    }

    fn epsilon(&self, piece: Piece) -> f32 {
        self.epsilons[piece.index()]
    }

    fn fluency(&self, prefix: &[Piece], piece: Piece, without: Option<usize>) -> f32 {
        let wording = self.wording(without);
        wording.look_up(&wording.contexts(prefix), piece).0
    }

    fn context(&self, prefix: &[Piece], without: Option<usize>) -> ([f32; 3], Vec<Piece>) {
        let contexts = self.wording(without).contexts(prefix);
        let longest = contexts[contexts.len() - 1];
        let size = |count: usize| (count as f32).ln_1p() / 3.0;
        let favourites = contexts.iter().skip(1).flat_map(|context| context.favourites).copied().collect();
        ([contexts.len() as f32 / 3.0, size(longest.count as usize), size(longest.kinds())], favourites)
    }
}

#[test]
fn a_pair_left_out_does_not_vouch_for_itself() {
    // Piece `n` is translated as `n + 10`, and 0 is the end. Only the last pair has 5.
    let sources = [[1, 2], [2, 3], [3, 1], [1, 3], [2, 1], [3, 2], [1, 2], [1, 5]];
    let side = |pieces: [u32; 2], shift| vec![Piece(pieces[0] + shift), Piece(pieces[1] + shift), Piece(0)];
    let pairs = sources.map(|source| Pair { source: side(source, 0), target: side(source, 10) });
    let ways = [Way::Lexicon, Way::Phrases, Way::Ngram];
    let spellings = (0..6).map(|id| vec![Piece(id)]).collect();
    let counts = PieceCounts::new(pairs.into(), &ways, spellings, 16, Piece(0));
    let best = |way, position, without| {
        let offers = counts.offers(way, &[Piece(1), Piece(5)], without);
        assert!((offers.iter().map(|offer| offer.chance).sum::<f32>() - 3.0).abs() < 1e-5);
        offers
            .iter()
            .find(|offer| offer.position == position)
            .unwrap()
            .pieces
            .iter()
            .map(|one| one.0)
            .collect::<Vec<_>>()
    };
    assert_eq!([None, Some(7)].map(|without| best(Way::Lexicon, 1, without)), [[15], [5]]);
    assert_eq!(best(Way::Lexicon, 0, Some(7)), [11]);
    assert!(best(Way::Phrases, 0, None).starts_with(&[11, 15]));
    assert_eq!(best(Way::Phrases, 0, Some(7)), [11]);
    let [seen, unseen] = [None, Some(7)].map(|without| counts.fluency(&[Piece(11)], Piece(15), without));
    assert!(seen > 2.0 * unseen);
}
