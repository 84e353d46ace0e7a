//! Stack decoding with cube pruning (Huang and Chiang, 2007). Candidates leave the queue in the order of their
//! estimates, which needs no scores, so the scorers see many at once.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use lichen_core::{Orientation, State, TranslationOption};
use rustc_hash::FxHashMap;

use super::hypothesis::{Expander, Hypothesis};
use super::scoring::{Phrase, Scoring};
use super::translation_options::{Item, Span, TranslationOptions};
use super::{Lattice, Limits, MAX_DISTORTION, Model, Problem};

/// How many candidates the scorers are given at once.
const BATCH: usize = 256;

/// A stack decoder, which one thread can use for any number of sentences.
pub struct Decoder<'a> {
    scoring: Scoring<'a>,
    limits: Limits,
}

/// A hypothesis, a span, and the best of the span's items that has not been tried after it.
#[derive(Clone, Copy)]
struct Candidate {
    priority: f32,
    future: f32,
    parent: u32,
    item: u32,
    items_end: u32,
    orientation: u8,
}

/// A candidate that has left the queue. `next` still has its parent's node.
struct Expansion {
    next: Hypothesis,
    score: f32,
    after: Option<u32>,
    written: Range<usize>,
}

/// The state of the search for one sentence.
struct Search<'a> {
    expander: Expander<'a>,
    lattice: Lattice,
    /// For each scorer, each node's state.
    states: Vec<Vec<State>>,
    /// The hypotheses that have been expanded.
    parents: Vec<Hypothesis>,
    /// The waiting candidates, by the number of source words that they would cover.
    candidates: Vec<Vec<Candidate>>,
}

impl<'a> Decoder<'a> {
    /// A decoder with its own cursor on each of the model's scorers.
    pub fn new(model: &'a Model<'a>, limits: Limits) -> Self {
        Self { scoring: Scoring::new(model), limits }
    }

    /// Each option's score out of context, by which the options of a span are ranked.
    pub fn estimates(&mut self, options: &[TranslationOption]) -> Vec<f32> {
        self.scoring.clear();
        self.scoring.estimates(options).into_iter().map(|estimate| estimate.total).collect()
    }

    /// The feature vector of each derivation, which is given as the indices of its options in the order that they are
    /// written.
    pub fn features(&mut self, problem: &Problem, derivations: &[Vec<usize>]) -> Vec<Vec<f32>> {
        self.scoring.features(problem, derivations)
    }

    /// Searches one sentence, and returns every derivation that survived pruning.
    pub fn decode(&mut self, problem: &Problem) -> Lattice {
        self.scoring.clear();
        let model = self.scoring.model;
        let len = problem.sentence.len();
        let translation_options =
            TranslationOptions::new(model, problem, &self.scoring.estimates(&problem.options), self.limits.choices);
        let states =
            (0..model.scorers.len()).map(|scorer| vec![self.scoring.start(scorer, &problem.sentence)]).collect();
        let future = translation_options.future(0..len);
        let mut stack = vec![Hypothesis { future, heuristic: future, ..Hypothesis::default() }];
        let expander = Expander::new(model, problem, translation_options);
        let candidates = vec![Vec::new(); len + 1];
        let mut search = Search { expander, lattice: Lattice::new(), states, parents: Vec::new(), candidates };
        for words in 0..len {
            let rank = |one: &Hypothesis| search.lattice.score(one.node) + one.heuristic;
            if stack.len() > self.limits.stack {
                stack.select_nth_unstable_by(self.limits.stack, |a, b| rank(b).total_cmp(&rank(a)));
                stack.truncate(self.limits.stack);
            }
            stack.into_iter().for_each(|hypothesis| search.queue_expansions(hypothesis, words));
            stack = self.fill(&mut search, words + 1);
        }
        search.lattice
    }

    /// Fills the stack of the hypotheses that cover so many words. Those that no later step can tell apart are
    /// recombined into one node.
    fn fill(&mut self, search: &mut Search, words: usize) -> Vec<Hypothesis> {
        let Expander { model, problem, .. } = search.expander;
        let mut queue = BinaryHeap::from(std::mem::take(&mut search.candidates[words]));
        let mut left = self.limits.pops;
        let ends = words == problem.sentence.len();
        let room = left.min(4096);
        let mut stack = Vec::with_capacity(room);
        let mut nodes = FxHashMap::with_capacity_and_hasher(room, Default::default());
        while left > 0 && !queue.is_empty() {
            let count = BATCH.min(left);
            let mut batch = Vec::with_capacity(count);
            let mut written = Vec::with_capacity(count);
            while let Some(Candidate { future, parent, item, .. }) =
                (batch.len() < count).then(|| search.pop(&mut queue)).flatten()
            {
                let parent = &search.parents[parent as usize];
                let first = written.len();
                let mut next = Hypothesis { future, ..parent.clone() };
                let score =
                    search.lattice.score(parent.node) + search.expander.expand(&mut next, item as usize, &mut written);
                batch.push(Expansion { next, score, after: parent.after, written: first..written.len() });
            }
            left -= batch.len();
            let phrase = |one: &Expansion| Phrase {
                after: one.after.map(|at| at as usize),
                options: &written[one.written.clone()],
                ends,
            };
            let phrases: Vec<_> = batch.iter().map(phrase).collect();
            let mut states = Vec::new();
            for (scorer, known) in search.states.iter().enumerate() {
                let mut own: Vec<_> = batch.iter().map(|one| known[one.next.node]).collect();
                let add = |index: usize, log_prob: f32| batch[index].score += model.weights[scorer] * log_prob;
                self.scoring.follow(scorer, &problem.options, &mut own, &phrases, add);
                states.push(own);
            }
            for (index, (Expansion { next, score, .. }, phrase)) in batch.into_iter().zip(phrases).enumerate() {
                let keys = states.iter().enumerate().map(|(scorer, own)| self.scoring.merge_key(scorer, own[index]));
                let from = next.node;
                let key = if ends { 0 } else { keys.fold(search.expander.key(&next), crate::mix) };
                let node = *nodes.entry(key).or_insert_with(|| {
                    let node = search.lattice.add_node(words);
                    search.states.iter_mut().zip(&states).for_each(|(known, own)| known.push(own[index]));
                    stack.push(Hypothesis { node, ..next });
                    node
                });
                search.lattice.add_arc(from, node, phrase.options, score);
            }
        }
        stack
    }
}

impl Search<'_> {
    /// Takes the best candidate from the queue. The next item of its span takes its place.
    fn pop(&self, queue: &mut BinaryHeap<Candidate>) -> Option<Candidate> {
        let mut top = queue.peek_mut()?;
        let best @ Candidate { item: at, items_end, .. } = *top;
        let items = &self.expander.translation_options.items;
        if at + 1 == items_end {
            return Some(PeekMut::pop(top));
        }
        let best_case =
            |item: &Item| item.estimate + item.orientations[0][usize::from(best.orientation)] + item.best_onward;
        top.priority += best_case(&items[at as usize + 1]) - best_case(&items[at as usize]);
        top.item += 1;
        Some(best)
    }

    /// Makes a candidate of each span that may come next. In a rule's gap, that is any of the gap's. Elsewhere, as in
    /// Moses, the first free word must stay within one jump.
    fn queue_expansions(&mut self, hypothesis: Hypothesis, words: usize) {
        let &Hypothesis { node, covered, ref last, future, .. } = &hypothesis;
        let Expander { model, problem, translation_options, .. } = &self.expander;
        let len = translation_options.spans.len();
        let limit = model.reordering.limit.min(MAX_DISTORTION);
        let onward = self.expander.onward(&hypothesis);
        let gap_span = self.expander.gap_span(&hypothesis);
        let starts = gap_span.clone().unwrap_or(covered.gap..len.min(covered.gap + limit.max(1)));
        for start in starts.filter(|&start| !covered.has(start)) {
            let mut free = covered.free_around(start, len);
            let is_unlimited = gap_span.is_some() || start == covered.gap;
            if let Some(gap_span) = &gap_span {
                free = free.start.max(gap_span.start)..free.end.min(gap_span.end);
            }
            if !is_unlimited && start.abs_diff(last.end) > limit {
                continue;
            }
            let end = if is_unlimited { free.end } else { free.end.min(covered.gap + limit) };
            let others =
                future - translation_options.future(free.clone()) + translation_options.future(free.start..start);
            for Span { words: span, covers, items, follows } in
                translation_options.spans[start].iter().take_while(|span| span.words.end <= end)
            {
                if follows.is_some_and(|position| !covered.has(position)) {
                    continue;
                }
                let jump = model.reordering.distortion(covered, last, span) as f32;
                let orientation = Orientation::between(last, span) as usize;
                let base = self.lattice.score(node) - model.weights[model.distortion_feature()] * jump
                    + onward[orientation]
                    + model.word_order_score(problem, covered, span);
                let future = others + translation_options.future(span.end..free.end);
                let best = &translation_options.items[items.start];
                let heuristic =
                    future + best.best_onward - self.expander.remaining_distortion(covered.with(span), span);
                self.candidates[words + covers].push(Candidate {
                    priority: base + best.estimate + best.orientations[0][orientation] + heuristic,
                    future,
                    parent: self.parents.len() as u32,
                    item: items.start as u32,
                    items_end: items.end as u32,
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
