//! Makes a gate's training examples by forced decoding of known translations.

use std::hash::BuildHasher;

use lichen_core::text::Format;
use lichen_core::{Cursor, Task};
use lichen_neural::gate::{Examples, Gate};
use lichen_symbolic::Tables;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::model::{Example, TranslationModel};
use crate::scorer::{ConstrainedCursor, Guide};

/// The number of sentences in one pass of the network.
const BATCH: usize = 10;

/// About one in this many of the memory's examples is held out at a time, and the tables are counted again for each
/// fold. Smaller folds would cost more counting, and larger ones would make the memory look poorer than it is.
const HELD_SHARE: usize = 10;

impl Example {
    pub(super) fn pieces(&self) -> usize {
        self.pair.source.len() + self.pair.target.len()
    }
}

/// A random sample of the examples that have words, with at most `pieces` pieces in all.
pub fn sample<'a>(examples: &'a [Example], pieces: usize, random: &mut fastrand::Rng) -> Vec<&'a Example> {
    let mut sampled: Vec<_> = examples.iter().filter(|example| example.source.contains(char::is_alphabetic)).collect();
    random.shuffle(&mut sampled);
    let mut total = 0;
    sampled.retain(|example| {
        total += example.pieces();
        total <= pieces
    });
    sampled
}

/// Calls `visit` with each fold of `held`, and with tables of `memory` that lack the fold's sources. A gate would
/// otherwise learn to trust the tables blindly.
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

/// The gate's training examples from the steps of some translations. The current `gate` picks the hard steps and the
/// close competitors.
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
    let of_batch = |cursor: &mut ConstrainedCursor, (number, batch): (usize, &[&Example])| {
        task.advance(batch.len());
        batch_examples(model, cursor, batch, fastrand::Rng::with_seed(seed ^ number as u64))
    };
    let parts: Vec<Examples> = batches.map_init(|| ConstrainedCursor::new(scorer, 4), of_batch).collect();
    let mut all = Examples::default();
    parts.into_iter().for_each(|part| all.append(part));
    all
}

fn batch_examples(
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
        let tokens = model.codec.target(sentence, &example.target);
        let chain = cursor.follow(start, &tokens);
        answers.extend(chain.iter().copied().zip(tokens));
        states.extend(chain);
    }
    let mut all = Examples::default();
    cursor.predict_observed(&states, |state, candidates, columns| {
        if let Some(answer) = candidates.iter().position(|candidate| candidate.0 == answers[&state]) {
            all.add(columns, &candidates.iter().map(|candidate| candidate.1).collect::<Vec<_>>(), answer, &mut random);
        }
    });
    cursor.retain(&[]);
    all
}
