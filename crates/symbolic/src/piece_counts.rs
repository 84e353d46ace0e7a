//! The counts that a network is trained with: a lexicon, phrases and n-grams, all in the network's own pieces.

use std::cmp::Reverse;
use std::ops::Range;

use lichen_core::{Candidate, Counts, FusionMethod, Piece};
use lichen_mapped::Lists;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Pair;
use crate::phrases::{MAX_PAIR_WORDS, PairAlignment};
use crate::segment::cut;
use crate::stem_links::{Link, align};
use crate::stems::Stem;
use crate::target_lm::TargetLm;

/// The most candidates for one source position and fusion method.
const MAX_CANDIDATES: usize = 8;

/// The lowest confidence, out of 255, of a link that bounds a phrase.
const SURE: u8 = 100;
/// How many folds the pairs are parted into. An n-gram model cannot forget one pair, so training has a model without
/// each fold.
const FOLDS: usize = 5;
/// The most pieces in a phrase's source, and in its target.
const MAX_SOURCE_LEN: usize = 4;
const MAX_TARGET_LEN: usize = 6;
/// A piece's ε is `BASE_EPSILON`, plus `EPSILON_SLOPE` times its share of the text. With one ε for all, as Arthur et
/// al. (2016) have it, the network must undo a large bias on every common word.
const BASE_EPSILON: f32 = 1e-3;
const EPSILON_SLOPE: f32 = 10.0;

/// Each source phrase's targets, commonest first.
type Table = FxHashMap<Box<[Piece]>, Vec<Target>>;

#[derive(Serialize, Deserialize)]
struct Target {
    pieces: Box<[Piece]>,
    /// The position in the source phrase of the piece that the first target piece translates.
    anchor: u8,
    count: u32,
}

/// One occurrence of a phrase pair in a training pair.
struct Instance<'a> {
    source: &'a [Piece],
    target: &'a [Piece],
    anchor: u8,
    weight: u32,
}

/// The [`Counts`] of a parallel corpus. Only one that was just counted can hold out a pair, as the pairs are not
/// stored.
#[derive(Serialize, Deserialize)]
pub struct PieceCounts {
    words: Table,
    phrases: Table,
    /// Each source piece as the target side would write it.
    spellings: Vec<Vec<Piece>>,
    epsilons: Vec<f32>,
    target_lm: Option<TargetLm>,
    end: Piece,
    #[serde(skip)]
    training_pairs: Vec<(Pair, Vec<Link>)>,
    #[serde(skip)]
    fold_models: Vec<TargetLm>,
}

impl PieceCounts {
    /// Counts only what `methods` need. The target side has `vocabulary` pieces, and `spellings` has each source piece
    /// as that side would write it.
    pub fn new(
        pairs: Vec<Pair>,
        methods: &[FusionMethod],
        spellings: Vec<Vec<Piece>>,
        vocabulary: usize,
        end: Piece,
    ) -> Self {
        let stems =
            |pair: &Pair, side: usize| Vec::from_iter([&pair.source, &pair.target][side].iter().map(|one| Stem(one.0)));
        let sides = [0, 1].map(|side| pairs.iter().map(|pair| stems(pair, side)).collect());
        let links = Lists::concatenated(Vec::from_iter(cut(&sides).map(|sides| align(&sides, None).links)).iter());
        let pairs: Vec<_> = pairs.into_iter().enumerate().map(|(at, pair)| (pair, links.get(at).to_vec())).collect();
        let target_lm = |fold: usize| {
            let kept = pairs.iter().enumerate().filter(|(number, _)| number % FOLDS != fold);
            TargetLm::over(vocabulary, kept.map(|(_, (pair, _))| &pair.target[..]), end)
        };
        let folds = if methods.contains(&FusionMethod::Ngram) { FOLDS + 1 } else { 0 };
        let mut target_lms: Vec<_> = (0..folds).into_par_iter().map(target_lm).collect();
        let table = |method: FusionMethod, is_needed: bool| {
            tally(pairs.iter().filter(|_| is_needed).flat_map(|(pair, links)| instances(method, pair, links)))
        };
        let (words, phrases) = rayon::join(
            || table(FusionMethod::Lexicon, true),
            || table(FusionMethod::Phrases, methods.contains(&FusionMethod::Phrases)),
        );
        let targets = pairs.iter().flat_map(|(pair, _)| &pair.target);
        let mut epsilons = vec![BASE_EPSILON; vocabulary];
        let share = EPSILON_SLOPE / targets.clone().count() as f32;
        targets.for_each(|piece| epsilons[piece.index()] += share);
        Self {
            words,
            phrases,
            spellings,
            epsilons,
            target_lm: target_lms.pop(),
            end,
            training_pairs: pairs,
            fold_models: target_lms,
        }
    }

    /// Gives every piece the same ε.
    pub fn set_epsilon(&mut self, epsilon: f32) {
        self.epsilons.fill(epsilon);
    }

    fn target_lm(&self, held_out: Option<usize>) -> &TargetLm {
        held_out
            .map(|pair| &self.fold_models[pair % FOLDS])
            .or(self.target_lm.as_ref())
            .expect("a way that was counted")
    }

    /// Each target of each span, weighed by its share of the span's count, and a longer source more.
    fn found(&self, method: FusionMethod, source: &[Piece], held_out: Option<usize>) -> Vec<Candidate<'_>> {
        let (table, longest) =
            if method == FusionMethod::Phrases { (&self.phrases, MAX_SOURCE_LEN) } else { (&self.words, 1) };
        let own = held_out.map(|pair| &self.training_pairs[pair]).map(|(pair, links)| instances(method, pair, links));
        let mut found = Vec::new();
        for span in spans(source.len(), longest) {
            let Some(targets) = table.get(&source[span.clone()]) else { continue };
            let first = found.len();
            let own: Vec<_> = own.iter().flatten().filter(|one| one.source == &source[span.clone()]).collect();
            for Target { pieces, anchor, count } in targets.iter().take(MAX_CANDIDATES + own.len()) {
                let same = own.iter().filter(|one| (one.target, one.anchor) == (pieces, *anchor));
                let left = count - same.map(|one| one.weight).sum::<u32>();
                if left > 0 && found.len() < first + MAX_CANDIDATES {
                    found.push(Candidate {
                        position: span.start + usize::from(*anchor),
                        pieces,
                        probability: left as f32,
                    });
                }
            }
            let total = found[first..].iter().map(|candidate| candidate.probability).sum::<f32>() + f32::from(u8::MAX);
            found[first..].iter_mut().for_each(|candidate| candidate.probability *= span.len().pow(2) as f32 / total);
        }
        found
    }
}

fn spans(len: usize, longest: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).flat_map(move |start| (start + 1..=len.min(start + longest)).map(move |end| start..end))
}

fn instances<'a>(method: FusionMethod, Pair { source, target }: &'a Pair, links: &[Link]) -> Vec<Instance<'a>> {
    if method != FusionMethod::Phrases {
        let instance = |(target, link): (&'a [Piece], &Link)| {
            let source = &source[link.source.into()..][..1];
            Instance { source, target, anchor: 0, weight: link.confidence.into() }
        };
        return target.chunks(1).zip(links).map(instance).collect();
    }
    if source.len().max(target.len()) > MAX_PAIR_WORDS {
        return Vec::new();
    }
    let sure = (0..).zip(links).filter(|(_, link)| link.confidence >= SURE);
    let sure: Vec<[u8; 2]> = sure.map(|(at, link)| [link.source as u8, at]).collect();
    let linked = PairAlignment::new(&sure, [source.len(), target.len()]);
    let instance = |span: Range<usize>| {
        let targets = linked.tight(&span).filter(|targets| (2..=MAX_TARGET_LEN).contains(&targets.len()))?;
        let anchor = (usize::from(links[targets.start].source) - span.start) as u8;
        Some(Instance { source: &source[span], target: &target[targets], anchor, weight: u8::MAX.into() })
    };
    spans(source.len(), MAX_SOURCE_LEN).filter_map(instance).collect()
}

fn tally<'a>(instances: impl Iterator<Item = Instance<'a>>) -> Table {
    let mut counts = FxHashMap::default();
    let mut table = Table::default();
    for Instance { source, target, anchor, weight } in instances {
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
        targets.truncate(2 * MAX_CANDIDATES);
    }
    table
}

impl Counts for PieceCounts {
    /// A position with no phrase has its lexicon's pieces as candidates, and one with nothing counted has a copy of
    /// itself.
    fn candidates(&self, method: FusionMethod, source: &[Piece], held_out: Option<usize>) -> Vec<Candidate<'_>> {
        if method == FusionMethod::Ngram {
            return Vec::new();
        }
        let source = [source, &[self.end]].concat();
        let mut candidates = Vec::new();
        let mut found = if method == FusionMethod::Copy { Vec::new() } else { self.found(method, &source, held_out) };
        if method == FusionMethod::Phrases {
            let mut has_phrase = vec![false; source.len()];
            found.iter().for_each(|candidate| has_phrase[candidate.position] = true);
            found.extend(
                self.found(FusionMethod::Lexicon, &source, held_out)
                    .into_iter()
                    .filter(|one| !has_phrase[one.position]),
            );
        }
        found.sort_by(|a, b| a.position.cmp(&b.position).then(b.probability.total_cmp(&a.probability)));
        let mut rest = &found[..];
        for (position, piece) in source.iter().enumerate() {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|candidate| candidate.position == position));
            let copy = [Candidate { position, pieces: &self.spellings[piece.index()], probability: 1.0 }];
            let own = if own.is_empty() { &copy } else { &own[..own.len().min(MAX_CANDIDATES)] };
            let total: f32 = own.iter().map(|candidate| candidate.probability).sum();
            candidates.extend(
                own.iter().map(|candidate| Candidate { probability: candidate.probability / total, ..*candidate }),
            );
        }
        candidates
    }

    fn epsilon(&self, piece: Piece) -> f32 {
        self.epsilons[piece.index()]
    }

    fn ngram_probability(&self, prefix: &[Piece], piece: Piece, held_out: Option<usize>) -> f32 {
        let target_lm = self.target_lm(held_out);
        target_lm.look_up(&target_lm.contexts(prefix), piece).probability
    }

    fn ngram_context(&self, prefix: &[Piece], held_out: Option<usize>) -> ([f32; 3], Vec<Piece>) {
        let contexts = self.target_lm(held_out).contexts(prefix);
        let longest = contexts[contexts.len() - 1];
        let size = |count: usize| (count as f32).ln_1p() / 3.0;
        let top_successors = contexts.iter().skip(1).flat_map(|context| context.top_successors).copied().collect();
        (
            [contexts.len() as f32 / 3.0, size(longest.count as usize), size(longest.distinct_successors())],
            top_successors,
        )
    }
}

#[test]
fn a_pair_left_out_does_not_vouch_for_itself() {
    // Piece `n` is translated as `n + 10`, and 0 is the end. Only the last pair has 5.
    let sources = [[1, 2], [2, 3], [3, 1], [1, 3], [2, 1], [3, 2], [1, 2], [1, 5]];
    let side = |pieces: [u32; 2], shift| vec![Piece(pieces[0] + shift), Piece(pieces[1] + shift), Piece(0)];
    let pairs = sources.map(|source| Pair { source: side(source, 0), target: side(source, 10) });
    let methods = [FusionMethod::Lexicon, FusionMethod::Phrases, FusionMethod::Ngram];
    let spellings = (0..6).map(|id| vec![Piece(id)]).collect();
    let counts = PieceCounts::new(pairs.into(), &methods, spellings, 16, Piece(0));
    let best = |method, position, held_out| {
        let candidates = counts.candidates(method, &[Piece(1), Piece(5)], held_out);
        assert!((candidates.iter().map(|candidate| candidate.probability).sum::<f32>() - 3.0).abs() < 1e-5);
        candidates
            .iter()
            .find(|candidate| candidate.position == position)
            .unwrap()
            .pieces
            .iter()
            .map(|one| one.0)
            .collect::<Vec<_>>()
    };
    assert_eq!([None, Some(7)].map(|held_out| best(FusionMethod::Lexicon, 1, held_out)), [[15], [5]]);
    assert_eq!(best(FusionMethod::Lexicon, 0, Some(7)), [11]);
    assert!(best(FusionMethod::Phrases, 0, None).starts_with(&[11, 15]));
    assert_eq!(best(FusionMethod::Phrases, 0, Some(7)), [11]);
    let [seen, unseen] = [None, Some(7)].map(|held_out| counts.ngram_probability(&[Piece(11)], Piece(15), held_out));
    assert!(seen > 2.0 * unseen);
}
