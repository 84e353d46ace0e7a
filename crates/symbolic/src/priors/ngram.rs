//! What follows the last few pieces in the memory's translations.

use lichen_core::{Columns, Piece, Prior, Step};

use super::magnitude;
use crate::target_lm::{NgramMatch, SeenContext, TargetLm};

/// The evidence of the target-side n-gram models, mixed over a memory's layers.
pub struct NgramPrior<'a> {
    layers: Vec<Layer<'a>>,
    /// For each length of context that any layer has, its count in all of them.
    counts: Vec<u32>,
}

struct Layer<'a> {
    target_lm: &'a TargetLm,
    contexts: Vec<SeenContext<'a>>,
    weight: f32,
}

impl<'a> NgramPrior<'a> {
    pub fn new(target_lms: impl Iterator<Item = &'a TargetLm>) -> Self {
        let layers = target_lms.map(|target_lm| Layer { target_lm, contexts: Vec::new(), weight: 1.0 });
        Self { layers: layers.collect(), counts: Vec::new() }
    }

    /// Sets each layer's mixture weight by its share of each context, where each longer context counts double.
    fn weigh(&mut self) {
        let total: f32 = (0..self.counts.len()).map(|length| (1 << length) as f32).sum();
        for Layer { contexts, weight, .. } in &mut self.layers {
            let share = |length: usize| contexts[length].count as f32 / self.counts[length].max(1) as f32;
            *weight = (0..contexts.len()).map(|length| (1 << length) as f32 * share(length)).sum::<f32>() / total;
        }
    }

    fn look_up(&self, piece: Piece) -> NgramMatch {
        self.layers.iter().fold(NgramMatch::default(), |sum, Layer { target_lm, contexts, weight }| {
            let NgramMatch { probability, order, count } = target_lm.look_up(contexts, piece);
            let count = u32::from(order >= sum.order) * count + u32::from(order <= sum.order) * sum.count;
            NgramMatch { probability: sum.probability + weight * probability, order: sum.order.max(order), count }
        })
    }
}

impl Prior for NgramPrior<'_> {
    fn propose(&mut self, _: &[f32], step: Step, candidates: &mut Vec<Piece>) {
        self.counts.clear();
        for Layer { target_lm, contexts, .. } in &mut self.layers {
            *contexts = target_lm.contexts(step.prefix);
            self.counts.resize(self.counts.len().max(contexts.len()), 0);
            self.counts.iter_mut().zip(&*contexts).for_each(|(count, context)| *count += context.count);
        }
        let longest =
            self.layers.iter().filter_map(|layer| layer.contexts.get(self.counts.len().saturating_sub(2).max(1)..));
        candidates.extend(longest.flatten().flat_map(|context| context.top_successors));
        if self.layers.len() > 1 {
            self.weigh();
        }
    }

    fn describe(&mut self, _: &[f32], _: Step, candidates: &[Piece], columns: &mut Columns) {
        let counts = &self.counts;
        let order = self.counts.len();
        let rows: Vec<_> = candidates.iter().map(|&piece| self.look_up(piece)).collect();
        let total = |matched: usize| counts[matched.saturating_sub(1)].max(1) as f32;
        columns.add_log("ngram.log", rows.iter().map(|row| 10.0 * row.probability));
        columns.add("ngram.probability", rows.iter().map(|row| row.probability));
        columns.add("ngram.order", rows.iter().map(|row| row.order as f32 / 5.0));
        columns.add_flag("ngram.longest", rows.iter().map(|row| row.order == order));
        columns.add_log("ngram.count", rows.iter().map(|row| row.count as f32 * 1e-4));
        columns.add("ngram.frequency", rows.iter().map(|row| row.count as f32 / total(row.order)));
        columns.add_shared("ngram.context", order as f32 / 5.0);
        let distinct_successors =
            self.layers.iter().filter_map(|layer| Some(layer.contexts.get(order - 1)?.distinct_successors())).max();
        columns.add_shared("ngram.context_count", magnitude(counts[order - 1]));
        columns.add_shared(
            "ngram.context_variety",
            distinct_successors.unwrap_or(0) as f32 / (counts[order - 1] + 1) as f32,
        );
        columns.add_shared("ngram.size", magnitude(counts[0]) / 2.0);
    }
}
