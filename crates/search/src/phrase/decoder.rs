//! Stack decoding with cube pruning (Huang and Chiang, 2007). Candidates leave the queue in the order of their estimates,
//! which needs no scores, so the scorers see many at once.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::collections::hash_map::Entry;
use std::ops::Range;

use lichen_core::{Choice, Orientation, State};
use rustc_hash::FxHashMap;

use super::coverage::Coverage;
use super::menu::{Item, Menu, Span};
use super::scoring::{Phrase, Scoring};
use super::{Lattice, Limits, Model, Problem, WIDEST_JUMP};

/// Candidates that the scorers are given at once.
const BATCH: usize = 256;

/// One thread's means to decode any number of sentences.
pub struct Decoder<'a> {
    scoring: Scoring<'a>,
    limits: Limits,
}

/// What a lattice's node is to the search.
struct Hypothesis {
    node: usize,
    covered: Coverage,
    last: Range<usize>,
    /// The menu's, for the last phrase.
    item: Option<usize>,
    /// The future score of the words that are left.
    future: f32,
    /// That, and what is known of the next step.
    outlook: f32,
}

/// A hypothesis, a span, and the best of the span's items that has not been tried after it.
#[derive(Clone, Copy)]
struct Candidate {
    priority: f32,
    /// The hypothesis's score, with all of the step that is the same for every item.
    base: f32,
    future: f32,
    parent: u32,
    items: [u32; 2],
    orientation: u8,
}

struct Search<'a> {
    problem: &'a Problem,
    menu: Menu,
    lattice: Lattice,
    /// For each scorer, each node's state.
    states: Vec<Vec<State>>,
    /// Those that have been extended.
    parents: Vec<Hypothesis>,
    /// For each number of words covered.
    candidates: Vec<Vec<Candidate>>,
}

impl<'a> Decoder<'a> {
    pub fn new(model: &'a Model<'a>, limits: Limits) -> Self {
        Self { scoring: Scoring::new(model), limits }
    }

    /// Each choice's score out of context, by which a span's choices are ranked.
    pub fn estimates(&mut self, choices: &[Choice]) -> Vec<f32> {
        self.scoring.forget();
        self.scoring.estimates(choices).into_iter().map(|scores| scores[1]).collect()
    }

    /// A derivation is the positions of its choices, in the order that they are written.
    pub fn features(&mut self, problem: &Problem, derivations: &[Vec<usize>]) -> Vec<Vec<f32>> {
        self.scoring.features(problem, derivations)
    }

    pub fn decode(&mut self, problem: &Problem) -> Lattice {
        self.scoring.forget();
        let (model, len) = (self.scoring.model, problem.sentence.len());
        let menu = Menu::new(model, problem, &self.scoring.estimates(&problem.choices), self.limits.choices);
        let states =
            (0..model.scorers.len()).map(|scorer| vec![self.scoring.start(scorer, &problem.sentence)]).collect();
        let (covered, future) = (Coverage::default(), menu.future(0..len));
        let mut stack = vec![Hypothesis { node: 0, covered, last: 0..0, item: None, future, outlook: future }];
        let (lattice, candidates) = (Lattice::new(), vec![Vec::new(); len + 1]);
        let mut search = Search { problem, menu, lattice, states, parents: Vec::new(), candidates };
        for words in 0..len {
            let rank = |one: &Hypothesis| search.lattice.score(one.node) + one.outlook;
            if stack.len() > self.limits.stack {
                stack.select_nth_unstable_by(self.limits.stack, |a, b| rank(b).total_cmp(&rank(a)));
                stack.truncate(self.limits.stack);
            }
            stack.into_iter().for_each(|hypothesis| search.offer(model, hypothesis, words));
            stack = self.fill(&mut search, words + 1);
        }
        search.lattice
    }

    /// The hypotheses that cover so many words. Those that no later step can tell apart are one node.
    fn fill(&mut self, search: &mut Search, words: usize) -> Vec<Hypothesis> {
        let (model, is_last) = (self.scoring.model, words == search.problem.sentence.len());
        let mut queue = BinaryHeap::from(std::mem::take(&mut search.candidates[words]));
        let mut left = self.limits.pops;
        let room = left.min(4096);
        let (mut stack, mut nodes) =
            (Vec::with_capacity(room), FxHashMap::with_capacity_and_hasher(room, Default::default()));
        while left > 0 && !queue.is_empty() {
            let batch: Vec<Candidate> = std::iter::from_fn(|| search.pop(&mut queue)).take(BATCH.min(left)).collect();
            left -= batch.len();
            let item = |candidate: &Candidate| &search.menu.items[candidate.items[0] as usize];
            let after =
                |one: &Candidate| search.parents[one.parent as usize].item.map(|at| search.menu.items[at].choice);
            let phrases: Vec<_> =
                batch.iter().map(|one| Phrase { after: after(one), choice: item(one).choice, ends: is_last }).collect();
            let (mut scores, mut states) = (vec![0.0; batch.len()], Vec::new());
            for (scorer, known) in search.states.iter().enumerate() {
                let mut own: Vec<_> = batch.iter().map(|one| known[search.parents[one.parent as usize].node]).collect();
                let add = |index: usize, log_prob: f32| scores[index] += model.weights[scorer] * log_prob;
                self.scoring.follow(scorer, &search.problem.choices, &mut own, &phrases, add);
                states.push(own);
            }
            for (index, (candidate, scored)) in batch.iter().zip(scores).enumerate() {
                let (item, parent) = (item(candidate), &search.parents[candidate.parent as usize]);
                let turn = |at: u32| search.menu.items[at as usize].orientations[0][usize::from(candidate.orientation)];
                let (span, [at, _]) = (search.problem.choices[item.choice].span.clone(), candidate.items);
                let covered = parent.covered.with(&span);
                // A phrase's start matters only while the next could still come before it.
                let start = if covered.gap < span.start { span.start } else { 0 };
                let parts = [covered.gap as u64, covered.beyond, (start << 32 | span.end) as u64, item.onward.1];
                let keys = states.iter().enumerate().map(|(scorer, own)| self.scoring.merge_key(scorer, own[index]));
                let node = match nodes.entry(if is_last {
                    0
                } else {
                    parts.into_iter().chain(keys).fold(0, crate::mix)
                }) {
                    Entry::Occupied(entry) => *entry.get(),
                    Entry::Vacant(entry) => {
                        let (node, future) = (search.lattice.add_node(), candidate.future);
                        search.states.iter_mut().zip(&states).for_each(|(known, own)| known.push(own[index]));
                        let outlook = future + item.onward.0 - way_back(model, covered, &span);
                        stack.push(Hypothesis { node, covered, last: span, item: Some(at as usize), future, outlook });
                        *entry.insert(node)
                    }
                };
                search.lattice.add_arc(parent.node, node, item.choice, candidate.base + turn(at) + item.own + scored);
            }
        }
        stack
    }
}

/// The distortion that is still owed: the jump to the first gap, and those over what is covered after it.
fn way_back(model: &Model, covered: Coverage, last: &Range<usize>) -> f32 {
    let owed = last.end.abs_diff(covered.gap) + covered.beyond.count_ones() as usize;
    if model.reordering.pays_early { 0.0 } else { model.weights[model.distortion_feature()].max(0.0) * owed as f32 }
}

impl Search<'_> {
    /// The best candidate. The next item of its span takes its place.
    fn pop(&self, queue: &mut BinaryHeap<Candidate>) -> Option<Candidate> {
        let mut top = queue.peek_mut()?;
        let (best @ Candidate { items: [at, end], .. }, items) = (*top, &self.menu.items);
        if at + 1 == end {
            return Some(PeekMut::pop(top));
        }
        let promise = |item: &Item| item.estimate + item.orientations[0][usize::from(best.orientation)] + item.onward.0;
        top.priority += promise(&items[at as usize + 1]) - promise(&items[at as usize]);
        top.items[0] += 1;
        Some(best)
    }

    /// Makes a candidate of each span that may come next. As in Moses, the first gap must stay within one jump.
    fn offer(&mut self, model: &Model, hypothesis: Hypothesis, words: usize) {
        let Hypothesis { node, covered, ref last, item, future, .. } = hypothesis;
        let (menu, len, limit) = (&self.menu, self.menu.spans.len(), model.reordering.limit.min(WIDEST_JUMP));
        let onward = item.map_or([0.0; 4], |item| menu.items[item].orientations[1]);
        let starts = covered.gap..len.min(covered.gap + limit.max(1));
        for start in starts.filter(|&start| !covered.has(start) && start.abs_diff(last.end) <= limit) {
            let free = covered.free_around(start, len);
            let end = if start == covered.gap { free.end } else { free.end.min(covered.gap + limit) };
            let others = future - menu.future(free.clone()) + menu.future(free.start..start);
            for Span { words: span, items, follows } in
                menu.spans[start].iter().take_while(|span| span.words.end <= end)
            {
                if follows.is_some_and(|position| !covered.has(position)) {
                    continue;
                }
                let jump = model.reordering.distortion(covered, last, span) as f32;
                let orientation = Orientation::between(last, span) as usize;
                let base =
                    self.lattice.score(node) - model.weights[model.distortion_feature()] * jump + onward[orientation];
                let (future, best) = (others + menu.future(span.end..free.end), &menu.items[items.start]);
                let outlook = future + best.onward.0 - way_back(model, covered.with(span), span);
                self.candidates[words + span.len()].push(Candidate {
                    priority: base + best.estimate + best.orientations[0][orientation] + outlook,
                    base,
                    future,
                    parent: self.parents.len() as u32,
                    items: [items.start as u32, items.end as u32],
                    orientation: orientation as u8,
                });
            }
        }
        self.parents.push(hypothesis);
    }
}

impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        self.priority.total_cmp(&other.priority)
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate {}
