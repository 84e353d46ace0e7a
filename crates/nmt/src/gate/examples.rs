//! Makes lessons for a gate by leading the guided decoder along known translations.

use std::hash::BuildHasher;

use lichen_core::text::Format;
use lichen_core::{Cursor, Task};
use lichen_neural::gate::{Examples, Gate};
use lichen_symbolic::Tables;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::model::{Example, TranslationModel};
use crate::scorer::{ConstrainedCursor, Guide};

/// Sentences in a pass of the network.
const BATCH: usize = 10;

/// Tables are counted again for each share of the memory that is held out. Smaller shares would cost more counting,
/// and larger ones would make the memory look poorer than it is.
const HELD_SHARE: usize = 10;

impl Example {
    pub(super) fn pieces(&self) -> usize {
        self.pair.source.len() + self.pair.target.len()
    }
}

/// Random examples with words in them, up to so many pieces in all.
pub fn draw<'a>(examples: &'a [Example], pieces: usize, random: &mut fastrand::Rng) -> Vec<&'a Example> {
    let mut drawn: Vec<_> = examples.iter().filter(|example| example.source.contains(char::is_alphabetic)).collect();
    random.shuffle(&mut drawn);
    let mut total = 0;
    drawn.retain(|example| {
        total += example.pieces();
        total <= pieces
    });
    drawn
}

/// Calls `visit` with shares of `held`, each with tables that lack its sources. Else a gate would learn to trust the
/// tables blindly.
pub fn hold_out(
    model: &TranslationModel,
    memory: &[Example],
    held: &[&Example],
    mut visit: impl FnMut(&Tables, &[&Example]),
) {
    let folds = (held.len() * HELD_SHARE).div_ceil(memory.len().max(1)) as u64;
    for fold in 0..folds {
        let in_fold = |example: &&Example| FxBuildHasher.hash_one(&example.source) % folds == fold;
        let held: Vec<_> = held.iter().copied().filter(in_fold).collect();
        let hidden: FxHashSet<_> = held.iter().map(|example| &example.source).collect();
        visit(&model.tables(memory.iter().filter(|example| !hidden.contains(&example.source))), &held);
    }
}

/// `gate` tells hard steps and close rivals from the rest.
pub fn collect_examples(
    model: &TranslationModel,
    gate: &Gate,
    tables: &Tables,
    examples: &[&Example],
    seed: u64,
    task: &Task,
) -> Examples {
    let guide = Guide::new(tables, &model.stems, gate).fully_trusted();
    let scorer = model.scorer(Some(&guide));
    let batches = examples.par_chunks(BATCH).enumerate().with_min_len(4);
    let teach = |cursor: &mut ConstrainedCursor, (number, batch): (usize, &[&Example])| {
        task.advance(batch.len());
        follow(model, cursor, batch, fastrand::Rng::with_seed(seed ^ number as u64))
    };
    let parts: Vec<Examples> = batches.map_init(|| ConstrainedCursor::new(scorer, 4), teach).collect();
    let mut collect_examples = Examples::default();
    parts.into_iter().for_each(|part| collect_examples.append(part));
    collect_examples
}

fn follow(
    model: &TranslationModel,
    cursor: &mut ConstrainedCursor,
    batch: &[&Example],
    mut random: fastrand::Rng,
) -> Examples {
    let sentences: Vec<_> =
        batch.iter().map(|example| model.codec.source(&example.source, Format::default())).collect();
    let mut states = Vec::new();
    let mut answers = FxHashMap::default();
    for ((start, sentence), example) in
        cursor.start(&sentences.iter().collect::<Vec<_>>()).into_iter().zip(&sentences).zip(batch)
    {
        let tokens = model.codec.target(sentence, &example.target).1;
        let chain = cursor.follow(start, &tokens);
        answers.extend(chain.iter().copied().zip(tokens));
        states.extend(chain);
    }
    let mut collect_examples = Examples::default();
    cursor.predict_observed(&states, |state, choices, columns| {
        if let Some(answer) = choices.iter().position(|choice| choice.0 == answers[&state]) {
            collect_examples.add(
                columns,
                &choices.iter().map(|choice| choice.1).collect::<Vec<_>>(),
                answer,
                &mut random,
            );
        }
    });
    cursor.retain(&[]);
    collect_examples
}
