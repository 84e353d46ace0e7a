//! The evidence of other projects' translations. It has columns of its own, so the gate knows whose wording each is.

use std::ops::Range;
use std::sync::OnceLock;

use lichen_core::{Columns, Piece, Prior, Step};

/// The priors of a background's tables, as one prior whose columns' names begin with `background.`.
pub struct BackgroundPrior<'a> {
    /// Each prior, and where its state lies in this one's.
    priors: Vec<(Box<dyn Prior + 'a>, Range<usize>)>,
    start: Vec<f32>,
    /// The priors' columns, under their own names.
    columns: Columns,
}

impl<'a> BackgroundPrior<'a> {
    pub fn new(priors: Vec<Box<dyn Prior + 'a>>) -> Self {
        let mut start = Vec::new();
        let with_range = |prior: Box<dyn Prior + 'a>| {
            let first = start.len();
            start.extend(prior.start());
            (prior, first..start.len())
        };
        Self { priors: priors.into_iter().map(with_range).collect(), start, columns: Columns::default() }
    }
}

impl Prior for BackgroundPrior<'_> {
    fn start(&self) -> Vec<f32> {
        self.start.clone()
    }

    fn advance(&self, state: &mut [f32], piece: Piece, links: &mut [f32]) {
        self.priors.iter().for_each(|(prior, range)| prior.advance(&mut state[range.clone()], piece, links));
    }

    fn propose(&mut self, state: &[f32], step: Step, candidates: &mut Vec<Piece>) {
        self.priors.iter_mut().for_each(|(prior, range)| prior.propose(&state[range.clone()], step, candidates));
    }

    fn describe(&mut self, state: &[f32], step: Step, candidates: &[Piece], columns: &mut Columns) {
        static NAMES: OnceLock<Vec<String>> = OnceLock::new();
        let own = &mut self.columns;
        own.reset(candidates.len());
        self.priors.iter_mut().for_each(|(prior, range)| prior.describe(&state[range.clone()], step, candidates, own));
        let names = NAMES.get_or_init(|| own.names().iter().map(|name| format!("background.{name}")).collect());
        for (name, values) in names.iter().zip(own.values().chunks_exact(candidates.len())) {
            columns.add(name, values.iter().copied());
        }
    }
}
