//! A sentence's translation options, scored and ranked, and the future score of each span.

use std::hash::BuildHasher;
use std::ops::Range;

use lichen_core::{Orientations, Pattern};
use rustc_hash::FxBuildHasher;

use super::scoring::Estimate;
use super::{MAX_DISTORTION, Model, Problem};

/// A phrase, a piece of a rule, or a whole rule over one span.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub option: usize,
    /// For a whole rule: its index, and the start and end of its source span.
    pub rule: Option<[u32; 3]>,
    /// The weighted sum of the option's own features.
    pub own: f32,
    /// `own` plus the scorers' guesses, and for a whole rule the future score of its gaps and later pieces.
    pub estimate: f32,
    /// The option's reordering scores, times their weights.
    pub orientations: Orientations,
    /// The most that the next step's orientation can add.
    pub best_onward: f32,
    /// A hash of what each orientation of the next step would add, for recombination.
    pub onward_hash: u64,
}

/// A source span with its items.
pub(super) struct Span {
    pub words: Range<usize>,
    /// How many of the span's words its items translate at once. The rest are in gaps.
    pub covers: usize,
    /// The range of the span's items, best first.
    pub items: Range<usize>,
    /// A source position that must be covered before this span is.
    pub follows: Option<usize>,
}

/// All that one sentence can be translated with.
pub(super) struct TranslationOptions {
    /// The rules' pieces in their order, and then the items of each span.
    pub items: Vec<Item>,
    phrases: usize,
    /// The spans by their first word, shortest first.
    pub spans: Vec<Vec<Span>>,
    /// For each word, the future scores of the spans from it that can lie between covered words, by length.
    span_futures: Vec<Vec<f32>>,
    /// For each word, the future score from it to the end.
    rests: Vec<f32>,
}

fn highest(scores: [f32; 4]) -> f32 {
    scores.into_iter().fold(f32::MIN, f32::max)
}

impl Item {
    /// The most that the item is likely to add to a score, wherever it comes.
    pub fn best_case(&self) -> f32 {
        self.estimate + highest(self.orientations[0]) + self.best_onward
    }
}

impl TranslationOptions {
    pub fn new(model: &Model, problem: &Problem, estimates: &[Estimate], most: usize) -> Self {
        let len = problem.sentence.len();
        let phrases = problem.phrases().len();
        let item = |option: usize| {
            let weight = |direction, orientation| {
                model.orientation_feature(direction, orientation).map_or(0.0, |at| model.weights[at])
            };
            let given = &problem.options[option];
            let values = if given.span.is_empty() { Orientations::default() } else { given.orientations };
            let orientations =
                [0, 1].map(|direction| [0, 1, 2, 3].map(|one| weight(direction, one) * values[direction][one]));
            let best_onward = highest(orientations[1]);
            let onward_hash = FxBuildHasher.hash_one(orientations[1].map(f32::to_bits));
            Item {
                option,
                rule: None,
                own: estimates[option].own,
                estimate: estimates[option].total,
                orientations,
                best_onward,
                onward_hash,
            }
        };
        let mut translation_options = Self {
            items: (phrases..problem.options.len()).map(item).collect(),
            phrases,
            spans: (0..len).map(|_| Vec::new()).collect(),
            span_futures: vec![vec![0.0]; len + 1],
            rests: vec![0.0; len + 1],
        };
        let mut done = 0;
        for same in problem.phrases().chunk_by(|a, b| a.span == b.span) {
            let mut ranked = Vec::from_iter(done..done + same.len());
            ranked.sort_by(|&a, &b| estimates[b].total.total_cmp(&estimates[a].total));
            translation_options.add(
                problem,
                same[0].span.clone(),
                same[0].span.len(),
                ranked.into_iter().take(most).map(item),
            );
            done += same.len();
        }

        let widest = model.reordering.limit.min(MAX_DISTORTION).max(if problem.rules.is_empty() {
            0
        } else {
            Pattern::MAX_SPAN
        });
        for (start, placed) in placements(problem).into_iter().enumerate().rev() {
            translation_options.span_futures[start] = vec![f32::MIN; (len - start).min(widest) + 1];
            translation_options.rests[start] = f32::MIN;
            translation_options.span_futures[start][0] = 0.0;
            translation_options.update_futures(start, 0);
            // A rule's estimate needs the futures of its gaps, which are shorter than it.
            for same in placed.chunk_by(|a, b| a.0 == b.0) {
                let span = start..same[0].0;
                let known = translation_options.spans[start].len();
                translation_options.add_rules(model, problem, span, same.iter().map(|one| one.1), most);
                translation_options.update_futures(start, known);
            }
            translation_options.spans[start].sort_by_key(|span| span.words.end);
        }
        translation_options
    }

    fn add(&mut self, problem: &Problem, words: Range<usize>, covers: usize, items: impl Iterator<Item = Item>) {
        let first = self.items.len();
        let earlier = problem.in_order.partition_point(|&position| position < words.start);
        self.items.extend(items);
        let is_bound = problem.in_order.get(earlier).is_some_and(|position| words.contains(position));
        let follows = problem.in_order[..earlier].last().copied().filter(|_| is_bound);
        self.spans[words.start].push(Span { words, covers, items: first..self.items.len(), follows });
    }

    /// Adds the `most` best of some rules for one span.
    fn add_rules(
        &mut self,
        model: &Model,
        problem: &Problem,
        span: Range<usize>,
        rules: impl Iterator<Item = usize>,
        most: usize,
    ) {
        let weighed = |rule: usize| {
            let (pattern, first) = &problem.rules[rule];
            let mut best_case = 0.0;
            let mut position = span.start;
            let mut jumps = 0;
            let mut go = |next: &Range<usize>| {
                if !next.is_empty() {
                    jumps += next.start.abs_diff(position);
                    position = next.end;
                }
            };
            go(&problem.options[*first].span);
            for (gap, piece) in pattern.gaps_in(&span).zip(first + 1..) {
                [&gap, &problem.options[piece].span].into_iter().for_each(&mut go);
                best_case += self.future(gap) + self.items[self.piece(piece)].best_case();
            }
            let opening = &self.items[self.piece(*first)];
            let estimate = opening.estimate + best_case - model.weights[model.distortion_feature()] * jumps as f32;
            let place = Some([rule, span.start, span.end].map(|number| number as u32));
            (pattern.chunks.iter().map(Range::len).sum::<usize>(), Item { rule: place, estimate, ..*opening })
        };
        let mut ranked: Vec<_> = rules.map(weighed).collect();
        if ranked.len() > most {
            ranked.select_nth_unstable_by(most, |a, b| b.1.best_case().total_cmp(&a.1.best_case()));
            ranked.truncate(most);
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.best_case().total_cmp(&a.1.best_case())));
        for same in ranked.chunk_by(|a, b| a.0 == b.0) {
            self.add(problem, span.clone(), same[0].0, same.iter().map(|one| one.1));
        }
    }

    /// Raises the future scores from `start` by the spans that begin there, skipping the first `known`.
    fn update_futures(&mut self, start: usize, known: usize) {
        let (own, later) = self.span_futures.split_at_mut(start + 1);
        for Span { words, items, .. } in &self.spans[start][known..] {
            let best = self.items[items.clone()].iter().map(Item::best_case).fold(f32::MIN, f32::max);
            self.rests[start] = self.rests[start].max(best + self.rests[words.end]);
            let cells = own[start].iter_mut().skip(words.len()).zip(&later[words.len() - 1]);
            cells.for_each(|(cell, rest)| *cell = cell.max(best + rest));
        }
    }

    /// The item of a rule's piece.
    pub fn piece(&self, option: usize) -> usize {
        option - self.phrases
    }

    pub fn future(&self, span: Range<usize>) -> f32 {
        if span.end == self.spans.len() { self.rests[span.start] } else { self.span_futures[span.start][span.len()] }
    }
}

/// For each word, the rules that can start there, each after the end of its span and sorted by that.
fn placements(problem: &Problem) -> Vec<Vec<(usize, usize)>> {
    let mut placed = vec![Vec::new(); problem.sentence.len()];
    let is_bound = |words: &Range<usize>| problem.in_order.iter().any(|position| words.contains(position));
    for (rule, (pattern, _)) in problem.rules.iter().enumerate().filter(|(_, rule)| !rule.0.chunks.iter().any(is_bound))
    {
        let keeps_order =
            |span: &Range<usize>| pattern.gaps_in(span).filter(is_bound).is_sorted_by_key(|gap| gap.start);
        pattern
            .spans(problem.sentence.len())
            .filter(keeps_order)
            .for_each(|span| placed[span.start].push((span.end, rule)));
    }
    placed.iter_mut().for_each(|rules| rules.sort_unstable());
    placed
}
