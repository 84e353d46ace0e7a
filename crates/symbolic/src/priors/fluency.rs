//! What follows the last few pieces in the memory's translations.

use lichen_core::{Columns, Piece, Prior, Step};

use super::magnitude;
use crate::ngram::{Contexts, Ngrams};

pub struct Fluency<'a> {
    ngrams: &'a Ngrams,
    contexts: Contexts,
}

impl<'a> Fluency<'a> {
    pub fn new(ngrams: &'a Ngrams) -> Self {
        Self { ngrams, contexts: Contexts::new() }
    }
}

impl Prior for Fluency<'_> {
    fn propose(&mut self, _: &[f32], step: Step, candidates: &mut Vec<Piece>) {
        self.contexts = self.ngrams.contexts(step.prefix);
        for &context in self.contexts[1..].iter().rev().take(2) {
            candidates.extend(self.ngrams.favourites(context));
        }
    }

    fn describe(&mut self, _: &[f32], _: Step, candidates: &[Piece], columns: &mut Columns) {
        let (ngrams, contexts) = (self.ngrams, &self.contexts);
        let rows: Vec<_> = candidates.iter().map(|&piece| ngrams.look_up(contexts, piece)).collect();
        let total = |matched: usize| ngrams.spread(contexts[matched.saturating_sub(1)]).0.max(1) as f32;
        columns.add_log("ngram.log", rows.iter().map(|row| 10.0 * row.0));
        columns.add("ngram.probability", rows.iter().map(|row| row.0));
        columns.add("ngram.order", rows.iter().map(|row| row.1 as f32 / 5.0));
        columns.add_flag("ngram.longest", rows.iter().map(|row| row.1 == contexts.len()));
        columns.add_log("ngram.count", rows.iter().map(|row| row.2.count as f32 * 1e-4));
        columns.add("ngram.frequency", rows.iter().map(|row| row.2.count as f32 / total(row.1)));
        columns.add_shared("ngram.context", contexts.len() as f32 / 5.0);
        let (count, kinds) = ngrams.spread(contexts[contexts.len() - 1]);
        columns.add_shared("ngram.context_count", magnitude(count));
        columns.add_shared("ngram.context_variety", kinds as f32 / (count + 1) as f32);
        columns.add_shared("ngram.size", magnitude(ngrams.spread(0).0) / 2.0);
    }
}
