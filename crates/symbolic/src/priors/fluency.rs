//! What follows the last few pieces in the memory's translations.

use lichen_core::{Columns, Piece, Prior, Step};

use super::magnitude;
use crate::wording::{Known, Wording};

/// It mixes the models of one memory's layers.
pub struct Fluency<'a> {
    layers: Vec<Layer<'a>>,
    /// For each length of context that any layer has, its count in all of them.
    counts: Vec<u32>,
}

struct Layer<'a> {
    wording: &'a Wording,
    contexts: Vec<Known<'a>>,
    weight: f32,
}

impl<'a> Fluency<'a> {
    pub fn new(wordings: impl Iterator<Item = &'a Wording>) -> Self {
        let layers = wordings.map(|wording| Layer { wording, contexts: Vec::new(), weight: 1.0 });
        Self { layers: layers.collect(), counts: Vec::new() }
    }

    /// A layer weighs by its share of each context, and each longer context counts double.
    fn weigh(&mut self) {
        let total: f32 = (0..self.counts.len()).map(|length| (1 << length) as f32).sum();
        for Layer { contexts, weight, .. } in &mut self.layers {
            let share = |length: usize| contexts[length].count as f32 / self.counts[length].max(1) as f32;
            *weight = (0..contexts.len()).map(|length| (1 << length) as f32 * share(length)).sum::<f32>() / total;
        }
    }

    fn look_up(&self, piece: Piece) -> (f32, usize, u32) {
        self.layers.iter().fold((0.0, 0, 0), |sum, Layer { wording, contexts, weight }| {
            let (probability, matched, count) = wording.look_up(contexts, piece);
            let count = u32::from(matched >= sum.1) * count + u32::from(matched <= sum.1) * sum.2;
            (sum.0 + weight * probability, sum.1.max(matched), count)
        })
    }
}

impl Prior for Fluency<'_> {
    fn propose(&mut self, _: &[f32], step: Step, candidates: &mut Vec<Piece>) {
        self.counts.clear();
        for Layer { wording, contexts, .. } in &mut self.layers {
            *contexts = wording.contexts(step.prefix);
            self.counts.resize(self.counts.len().max(contexts.len()), 0);
            self.counts.iter_mut().zip(&*contexts).for_each(|(count, context)| *count += context.count);
        }
        let longest =
            self.layers.iter().filter_map(|layer| layer.contexts.get(self.counts.len().saturating_sub(2).max(1)..));
        candidates.extend(longest.flatten().flat_map(|context| context.favourites));
        if self.layers.len() > 1 {
            self.weigh();
        }
    }

    fn describe(&mut self, _: &[f32], _: Step, candidates: &[Piece], columns: &mut Columns) {
        let counts = &self.counts;
        let order = self.counts.len();
        let rows: Vec<_> = candidates.iter().map(|&piece| self.look_up(piece)).collect();
        let total = |matched: usize| counts[matched.saturating_sub(1)].max(1) as f32;
        columns.add_log("ngram.log", rows.iter().map(|row| 10.0 * row.0));
        columns.add("ngram.probability", rows.iter().map(|row| row.0));
        columns.add("ngram.order", rows.iter().map(|row| row.1 as f32 / 5.0));
        columns.add_flag("ngram.longest", rows.iter().map(|row| row.1 == order));
        columns.add_log("ngram.count", rows.iter().map(|row| row.2 as f32 * 1e-4));
        columns.add("ngram.frequency", rows.iter().map(|row| row.2 as f32 / total(row.1)));
        columns.add_shared("ngram.context", order as f32 / 5.0);
        let kinds = self.layers.iter().filter_map(|layer| Some(layer.contexts.get(order - 1)?.kinds())).max();
        columns.add_shared("ngram.context_count", magnitude(counts[order - 1]));
        columns.add_shared("ngram.context_variety", kinds.unwrap_or(0) as f32 / (counts[order - 1] + 1) as f32);
        columns.add_shared("ngram.size", magnitude(counts[0]) / 2.0);
    }
}
