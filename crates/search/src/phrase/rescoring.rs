//! Lattice rescoring (Liu et al., 2014): a second search, along a lattice's arcs, with one more scorer.

use rustc_hash::FxHashMap;

use super::scoring::{Phrase, Scoring};
use super::{Arc, Lattice, Model, Problem};

/// How far below the best path an arc's own best path may score, for the arc to be rescored.
const MARGIN: f32 = 12.0;

/// A lattice's node, reached by some words.
struct Visit {
    node: usize,
    /// The visit's node in the new lattice.
    own: usize,
    state: lichen_core::State,
    last: Option<usize>,
}

impl Lattice {
    /// Searches this lattice again with one more scorer. `model` has that scorer and three weights: for it, for this
    /// lattice's scores, and for each word. Visits of a node merge when the scorer's keys agree, and `pops` arcs are
    /// followed for each number of source words covered.
    pub fn rescored(&self, problem: &Problem, model: &Model, pops: usize) -> Self {
        let arcs = self.arcs(MARGIN);
        let mut scoring = Scoring::new(model);
        let len = problem.sentence.len();
        let count = arcs.iter().map(|arc| arc.to + 1).max().unwrap_or(1);
        let own = |arc: &Arc| {
            let words: usize = arc.options.iter().map(|&option| problem.options[option].words.len()).sum();
            model.weights[1] * arc.score + model.weights[2] * words as f32
        };
        let mut onward = vec![f32::MIN; count];
        let mut leaving = vec![Vec::new(); count];
        onward[count - 1] = 0.0;
        for arc in arcs.iter().rev() {
            onward[arc.from] = onward[arc.from].max(model.weights[1] * arc.score + onward[arc.to]);
            leaving[arc.from].push(arc);
        }
        let mut lattice = Self::new();
        let mut waiting = vec![Vec::new(); len + 1];
        let mut visits = vec![Visit { node: 0, own: 0, state: scoring.start(0, &problem.sentence), last: None }];
        let mut first = 0;
        for words in 0..len {
            // Visits that cover more have paid the scorer more, so each is measured against the best of its own kind.
            let heuristic = |visit: &Visit| lattice.score(visit.own) + onward[visit.node];
            let best = visits[first..].iter().map(heuristic).fold(f32::MIN, f32::max);
            for (number, visit) in visits.iter().enumerate().skip(first) {
                for &arc in &leaving[visit.node] {
                    let loss = best - (lattice.score(visit.own) + model.weights[1] * arc.score + onward[arc.to]);
                    waiting[arc.covered].push((loss, number, arc));
                }
            }
            let mut taken = std::mem::take(&mut waiting[words + 1]);
            let ends = words + 1 == len;
            taken.sort_by(|a, b| a.0.total_cmp(&b.0));
            taken.truncate(pops);
            let phrases =
                taken.iter().map(|&(_, visit, arc)| Phrase { after: visits[visit].last, options: arc.options, ends });
            let phrases: Vec<_> = phrases.collect();
            let mut scores = vec![0.0; taken.len()];
            let mut states: Vec<_> = taken.iter().map(|one| visits[one.1].state).collect();
            scoring.follow(0, &problem.options, &mut states, &phrases, |at, log_prob| {
                scores[at] += model.weights[0] * log_prob
            });
            let mut nodes = FxHashMap::default();
            first = visits.len();
            for (((_, from, arc), state), score) in taken.into_iter().zip(states).zip(scores) {
                let last = arc
                    .options
                    .iter()
                    .copied()
                    .rfind(|&at| !problem.options[at].words.is_empty())
                    .or(visits[from].last);
                let from = visits[from].own;
                let key = (!ends).then(|| (arc.to, scoring.merge_key(0, state)));
                let to = *nodes.entry(key).or_insert_with(|| {
                    visits.push(Visit { node: arc.to, own: lattice.add_node(arc.covered), state, last });
                    visits[visits.len() - 1].own
                });
                lattice.add_arc(from, to, arc.options, lattice.score(from) + own(arc) + score);
            }
        }
        lattice
    }
}
