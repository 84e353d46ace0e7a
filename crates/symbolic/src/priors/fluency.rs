//! What follows the last few pieces in the memory's translations.

use lichen_core::{Columns, Piece, Prior, Step};

use super::magnitude;
use crate::wording::{Known, Wording};

pub struct Fluency<'a> {
    wording: &'a Wording,
    contexts: Vec<Known<'a>>,
}

impl<'a> Fluency<'a> {
    pub fn new(wording: &'a Wording) -> Self {
        Self { wording, contexts: Vec::new() }
    }
}

impl Prior for Fluency<'_> {
    fn propose(&mut self, _: &[f32], step: Step, candidates: &mut Vec<Piece>) {
        self.contexts = self.wording.contexts(step.prefix);
        candidates.extend(self.contexts[1..].iter().rev().take(2).flat_map(|context| context.favourites));
    }

    fn describe(&mut self, _: &[f32], _: Step, candidates: &[Piece], columns: &mut Columns) {
        let contexts = &self.contexts;
        let rows: Vec<_> = candidates.iter().map(|&piece| self.wording.look_up(contexts, piece)).collect();
        let total = |matched: usize| contexts[matched.saturating_sub(1)].count.max(1) as f32;
        columns.add_log("ngram.log", rows.iter().map(|row| 10.0 * row.0));
        columns.add("ngram.probability", rows.iter().map(|row| row.0));
        columns.add("ngram.order", rows.iter().map(|row| row.1 as f32 / 5.0));
        columns.add_flag("ngram.longest", rows.iter().map(|row| row.1 == contexts.len()));
        columns.add_log("ngram.count", rows.iter().map(|row| row.2 as f32 * 1e-4));
        columns.add("ngram.frequency", rows.iter().map(|row| row.2 as f32 / total(row.1)));
        columns.add_shared("ngram.context", contexts.len() as f32 / 5.0);
        let longest = contexts[contexts.len() - 1];
        columns.add_shared("ngram.context_count", magnitude(longest.count));
        columns.add_shared("ngram.context_variety", longest.kinds() as f32 / (longest.count + 1) as f32);
        columns.add_shared("ngram.size", magnitude(contexts[0].count) / 2.0);
    }
}
