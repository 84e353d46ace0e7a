//! A sentence's choices, weighed and ranked, and what the best of them promise for each stretch of it.

use std::hash::BuildHasher;
use std::ops::Range;

use lichen_core::Orientations;
use rustc_hash::FxBuildHasher;

use super::{Model, Problem, WIDEST_JUMP};

pub(super) struct Item {
    pub choice: usize,
    /// The score of the choice's own features, and that with the scorers' guesses.
    pub own: f32,
    pub estimate: f32,
    /// Weighted.
    pub orientations: Orientations,
    /// The most that the next step's orientation can add, and a hash of all that it can.
    pub onward: (f32, u64),
}

pub(super) struct Span {
    pub words: Range<usize>,
    /// Best first.
    pub items: Range<usize>,
    /// A position that must be covered before it.
    pub follows: Option<usize>,
}

pub(super) struct Menu {
    pub items: Vec<Item>,
    /// By their first word, shortest first.
    pub spans: Vec<Vec<Span>>,
    /// For each word, the future scores of the stretches from it that can lie between covered words, by length.
    stretches: Vec<Vec<f32>>,
    /// For each word, the future score from it to the end.
    rests: Vec<f32>,
}

impl Menu {
    pub fn new(model: &Model, problem: &Problem, estimates: &[[f32; 2]], most: usize) -> Self {
        let (len, highest) = (problem.sentence.len(), |scores: [f32; 4]| scores.into_iter().fold(f32::MIN, f32::max));
        let item = |choice: usize| {
            let weight =
                |way, orientation| model.orientation_feature(way, orientation).map_or(0.0, |at| model.weights[at]);
            let values = problem.choices[choice].orientations;
            let orientations = [0, 1].map(|way| [0, 1, 2, 3].map(|one| weight(way, one) * values[way][one]));
            let onward = (highest(orientations[1]), FxBuildHasher.hash_one(orientations[1].map(f32::to_bits)));
            Item { choice, own: estimates[choice][0], estimate: estimates[choice][1], orientations, onward }
        };
        let (mut items, mut spans, mut done) = (Vec::new(), Vec::from_iter((0..len).map(|_| Vec::new())), 0);
        for same in problem.choices.chunk_by(|a, b| a.span == b.span) {
            let (words, mut ranked) = (same[0].span.clone(), Vec::from_iter(done..done + same.len()));
            ranked.sort_by(|&a, &b| estimates[b][1].total_cmp(&estimates[a][1]));
            let (first, earlier) = (items.len(), problem.in_order.partition_point(|&position| position < words.start));
            items.extend(ranked.into_iter().take(most).map(item));
            let is_bound = problem.in_order.get(earlier).is_some_and(|position| words.contains(position));
            let follows = problem.in_order[..earlier].last().copied().filter(|_| is_bound);
            spans[words.start].push(Span { words, items: first..items.len(), follows });
            done += same.len();
        }

        let (mut stretches, mut rests) = (vec![vec![0.0]; len + 1], vec![0.0; len + 1]);
        for start in (0..len).rev() {
            spans[start].sort_by_key(|span| span.words.end);
            let mut row = vec![f32::MIN; (len - start).min(model.reordering.limit.min(WIDEST_JUMP)) + 1];
            (row[0], rests[start]) = (0.0, f32::MIN);
            for Span { words, items: own, .. } in &spans[start] {
                let promise = |item: &Item| item.estimate + highest(item.orientations[0]) + item.onward.0;
                let best = items[own.clone()].iter().map(promise).fold(f32::MIN, f32::max);
                rests[start] = rests[start].max(best + rests[words.end]);
                let cells = row.iter_mut().skip(words.len()).zip(&stretches[words.end]);
                cells.for_each(|(cell, rest)| *cell = cell.max(best + rest));
            }
            stretches[start] = row;
        }
        Self { items, spans, stretches, rests }
    }

    pub fn future(&self, stretch: Range<usize>) -> f32 {
        if stretch.end == self.spans.len() {
            self.rests[stretch.start]
        } else {
            self.stretches[stretch.start][stretch.len()]
        }
    }
}
