//! Decides which blocks of two pages translate each other, and which the translation lacks.
//!
//! A wrong pair would teach a falsehood, and a block wrongly called missing would be written twice. So a block is left
//! undecided unless the alignment is sure of it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::alignment::{Alignment, Link, MAX_CELLS, align};
use super::blocks::Blocks;
use super::evidence::Evidence;
use super::history::History;
use crate::document::Known;

/// The probability from which the alignment is believed.
const SURE: f64 = 0.9;
/// The probability that is enough to pair a reworded block with its old translation. Such a pair is stale, so it is
/// never learned, and a person sees it.
const SURE_IF_STALE: f64 = 0.34;
/// The least score of a pair, whatever its neighbours say.
const LEAST_SCORE: f64 = -3.5;
/// The score from which a target elsewhere on the page may be a block's translation that has moved.
const MOVED_SCORE: f64 = 3.0;
/// How many blocks on each side of a pair show whether the pages agree there.
const NEIGHBOURS: usize = 5;
/// The score from which a pair stands even where the pages do not agree.
const PROVEN_SCORE: f64 = 9.0;
/// How often the gaps between the pairs found so far are aligned again.
const MAX_ROUNDS: usize = 5;

// The log probabilities of beads, against that of a bead with one block on each side.
const LONE_SOURCE: f64 = -3.0;
const LONE_TARGET: f64 = -3.8;
/// A target that quotes the source, or whose source has vanished.
const EXPLAINED_TARGET: f64 = -0.7;
const JOIN: f64 = -4.8;
const KNOWN_PAIR: f64 = 12.0;

/// Which blocks of a page's body belong to which of its translation's. All blocks are given by their places.
pub(super) struct Pairing {
    /// For each source, its translation.
    pub targets: Vec<Option<usize>>,
    /// The pairs that are in the same order on both pages.
    pub anchors: BTreeMap<usize, usize>,
    /// For each source, whether the translation surely lacks it.
    pub is_absent: Vec<bool>,
    /// For each target, whether it is a sentence or more in the source's own words.
    pub is_copy: Vec<bool>,
    /// The targets whose sources have vanished, with the keys that those had.
    pub obsolete: BTreeMap<usize, String>,
}

/// The blocks that are left between two anchors.
struct Gap {
    sources: Vec<usize>,
    targets: Vec<usize>,
    alignment: Alignment,
}

struct Aligner<'a> {
    source: &'a Blocks<'a>,
    target: &'a Blocks<'a>,
    evidence: Evidence,
    history: History<'a>,
    anchors: BTreeMap<usize, usize>,
    /// The known pairs that are out of order.
    moved: BTreeMap<usize, usize>,
}

impl Pairing {
    /// `may_copy` says that the two languages are so close that a translation may be in its source's words.
    pub fn new(source: &Blocks, target: &Blocks, known: &Known, may_copy: bool) -> Self {
        let history = History::new(source, target, known);
        let certain = history.certain_pairs();
        let anchors = longest_in_order(&certain);
        let moved = certain.iter().copied().filter(|(source, _)| !anchors.contains_key(source)).collect();
        let evidence = Evidence::new(source, target, may_copy);
        let mut aligner = Aligner { source, target, evidence, history, anchors, moved };

        let rough = Vec::from_iter(aligner.gaps().iter().flat_map(Gap::links).filter(|link| link.probability > 0.5));
        aligner.evidence.calibrate(rough.iter().map(|link| (link.source, link.target)).chain(certain.iter().copied()));
        let mut pairing = Self {
            targets: vec![None; source.body().len()],
            anchors: BTreeMap::new(),
            is_absent: vec![false; source.body().len()],
            is_copy: (0..target.body().len()).map(|at| aligner.evidence.is_copy(at)).collect(),
            obsolete: BTreeMap::new(),
        };
        // The next sync will take each pair as given, so this one does too, and the two come to the same result.
        let mut gaps = aligner.gaps();
        for _ in 0..MAX_ROUNDS {
            if !aligner.add_anchors(&gaps) {
                break;
            }
            gaps = aligner.gaps();
        }
        if aligner.drop_isolated_anchors() {
            gaps = aligner.gaps();
        }
        aligner.find_lone_blocks(&gaps, &mut pairing);
        aligner
            .anchors
            .iter()
            .chain(&aligner.moved)
            .for_each(|(&source, &target)| pairing.targets[source] = Some(target));
        Self { anchors: aligner.anchors, ..pairing }
    }
}

impl Gap {
    /// The alignment's links, by the blocks' places on their pages.
    fn links(&self) -> impl Iterator<Item = Link> {
        let on_pages =
            |link: &Link| Link { source: self.sources[link.source], target: self.targets[link.target], ..*link };
        self.alignment.links.iter().map(on_pages)
    }
}

impl Aligner<'_> {
    fn pair_score(&self, source: usize, target: usize) -> f64 {
        let is_known = self.history.had_pair(source, target);
        let evidence = self.evidence.of_pair(source, target);
        // The evidence still tells equal texts apart.
        if is_known { KNOWN_PAIR + evidence.max(0.0) } else { evidence + self.history.score(source, target) }
    }

    fn bead_score(&self, sources: &[usize], targets: &[usize]) -> f64 {
        match (sources, targets) {
            (_, []) => LONE_SOURCE,
            ([], &[target, ..]) if self.evidence.is_copy(target) || self.is_orphan(target) => EXPLAINED_TARGET,
            ([], _) => LONE_TARGET,
            (&[source], &[target]) => self.pair_score(source, target),
            _ if targets.iter().any(|&target| self.history.knows(target)) => f64::NEG_INFINITY,
            _ => JOIN - (sources.len() + targets.len() - 3) as f64 * 2.0 + self.evidence.of_join(sources, targets),
        }
    }

    /// Whether a target was the translation of a block that has since been reworded or removed.
    fn is_orphan(&self, target: usize) -> bool {
        !self.history.vanished_keys(target).is_empty()
    }

    /// Aligns the blocks between each two anchors.
    fn gaps(&self) -> Vec<Gap> {
        let moved_targets: HashSet<&usize> = self.moved.values().collect();
        let gap = |sources: Range<usize>, targets: Range<usize>| {
            let sources = Vec::from_iter(sources.filter(|at| !self.moved.contains_key(at)));
            let targets = Vec::from_iter(targets.filter(|at| !moved_targets.contains(at)));
            let score = |one: Range<usize>, other: Range<usize>| self.bead_score(&sources[one], &targets[other]);
            let alignment = align(sources.len(), targets.len(), score);
            Gap { sources, targets, alignment }
        };
        let ends = self.anchors.iter().map(|(&source, &target)| (source, target));
        let ends = ends.chain([(self.source.body().len(), self.target.body().len())]);
        let starts = [(0, 0)].into_iter().chain(self.anchors.iter().map(|(source, target)| (source + 1, target + 1)));
        let stretches = starts.zip(ends).filter(|(start, end)| start != end);
        stretches.map(|(start, end)| gap(start.0..end.0, start.1..end.1)).collect()
    }

    /// Drops the pairs that lie among targets which translate nothing, and returns whether there were any. Where one
    /// page has been rewritten, some blocks still agree by chance.
    fn drop_isolated_anchors(&mut self) -> bool {
        let sources: HashMap<usize, usize> = self.anchors.iter().map(|(&source, &target)| (target, source)).collect();
        let is_own =
            |&at: &usize| self.target.all[at].has_words() && !self.evidence.is_copy(at) && !self.history.knows(at);
        let targets = Vec::from_iter((0..self.target.body().len()).filter(is_own));
        let unpaired = |targets: &[usize]| targets.iter().filter(|at| !sources.contains_key(at)).count();
        let mut isolated = Vec::new();
        for (place, &target) in targets.iter().enumerate() {
            let Some(&source) = sources.get(&target) else { continue };
            let before = &targets[place.saturating_sub(NEIGHBOURS)..place];
            let after = &targets[place + 1..targets.len().min(place + 1 + NEIGHBOURS)];
            // A section of the translator's own lies on one side only.
            let is_amid = [before, after].iter().all(|side| unpaired(side) > 0 || side.len() < 2);
            if is_amid && unpaired(before) + unpaired(after) >= 4 && self.pair_score(source, target) < PROVEN_SCORE {
                isolated.push(source);
            }
        }
        isolated.iter().for_each(|source| _ = self.anchors.remove(source));
        !isolated.is_empty()
    }

    /// Takes the links that are sure enough as anchors, and returns whether there were any.
    fn add_anchors(&mut self, gaps: &[Gap]) -> bool {
        // It does not matter which of several equal sources a target translates, so their probabilities add up.
        let mut groups = BTreeMap::<_, Vec<Link>>::new();
        for link in gaps.iter().flat_map(Gap::links) {
            groups.entry((link.target, self.evidence.source_fingerprint(link.source))).or_default().push(link);
        }
        let total = |group: &[Link]| group.iter().map(|link| link.probability).sum::<f64>();
        let is_sure = |group: &Vec<Link>| {
            let Link { source, target, .. } = group[0];
            let least = if self.is_orphan(target) { SURE_IF_STALE } else { SURE };
            total(group) >= least && self.pair_score(source, target) >= LEAST_SCORE
        };
        let mut groups = Vec::from_iter(groups.into_values().filter(is_sure));
        groups.sort_by(|a, b| a.len().cmp(&b.len()).then(total(b).total_cmp(&total(a))));
        let before = self.anchors.len();
        for group in groups {
            let fitting = group.iter().filter_map(|link| Some((self.fit(link)? + link.probability, link)));
            if let Some((_, link)) = fitting.max_by(|a, b| a.0.total_cmp(&b.0)) {
                self.anchors.insert(link.source, link.target);
            }
        }
        self.anchors.len() > before
    }

    /// With how many of the two anchors around it a link shares the same elements on both pages. `None` if it would
    /// cross one.
    fn fit(&self, link: &Link) -> Option<f64> {
        let previous = self.anchors.range(..=link.source).next_back();
        let next = self.anchors.range(link.source..).next();
        if previous.is_some_and(|(_, &at)| at >= link.target) || next.is_some_and(|(_, &at)| at <= link.target) {
            return None;
        }
        let agrees = |&(&source, &target): &(&usize, &usize)| {
            self.source.tree.shared_depth(link.source, source) == self.target.tree.shared_depth(link.target, target)
        };
        Some(previous.into_iter().chain(next).filter(agrees).count() as f64)
    }

    /// Finds the obsolete targets, and the sources that the translation lacks.
    fn find_lone_blocks(&self, gaps: &[Gap], pairing: &mut Pairing) {
        let mut taken = HashMap::<&str, usize>::new();
        for gap in gaps {
            for (&target, _) in gap.targets.iter().zip(&gap.alignment.lone_targets).filter(|(_, lone)| **lone > 0.5) {
                let keys = self.history.vanished_keys(target);
                let Some(first) = keys.first() else { continue };
                let count = taken.entry(first).or_default();
                pairing.obsolete.extend(keys.get(*count).map(|key| (target, (*key).to_owned())));
                *count += 1;
            }
        }
        let is_unexplained = |at: usize| self.target.all[at].has_words() && !pairing.obsolete.contains_key(&at);
        let with_odds = gaps.iter().flat_map(|gap| gap.targets.iter().copied().zip(&gap.alignment.lone_targets));
        let strays =
            Vec::from_iter(with_odds.filter(|&(at, &lone)| lone > 1.0 - SURE && is_unexplained(at)).map(|one| one.0));
        if strays.len() * gaps.iter().map(|gap| gap.sources.len()).sum::<usize>() > MAX_CELLS {
            return;
        }
        let may_translate = |source: usize, target: usize| {
            let least = if self.evidence.is_copy(target) { LEAST_SCORE } else { MOVED_SCORE };
            self.history.had_pair(source, target) || self.evidence.of_pair(source, target) >= least
        };
        for Gap { sources, targets, alignment } in gaps {
            let mut lone_targets = targets.iter().zip(&alignment.lone_targets);
            let is_settled = lone_targets.all(|(&at, &lone)| lone >= SURE || !is_unexplained(at));
            let own = targets.iter().filter(|&&at| is_unexplained(at) && !self.evidence.is_copy(at));
            let own_length: usize = own.map(|&at| self.target.all[at].prose().len()).sum();
            let source_length: usize = sources.iter().map(|&at| self.source.all[at].prose().len()).sum();
            // Text that translates nothing may be a free rendering of what seems to be missing beside it.
            if !is_settled || 3 * own_length > source_length {
                continue;
            }
            for (&source, &lone) in sources.iter().zip(&alignment.lone_sources) {
                pairing.is_absent[source] = lone >= SURE && !strays.iter().any(|&target| may_translate(source, target));
            }
        }
    }
}

/// The most pairs whose targets are in order too, of some whose sources are.
fn longest_in_order(pairs: &[(usize, usize)]) -> BTreeMap<usize, usize> {
    // For each length, the pair that ends a sequence of that length at the earliest target.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::new();
    for (at, &(_, target)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < target);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    std::iter::successors(ends.last().copied(), |&at| previous[at]).map(|at| pairs[at]).collect()
}
