//! The situations that a general gate is trained in: a project's pairs, each guided by tables that have not seen it.

use std::sync::Arc;

use lichen_core::{Language, Reporter, Task};
use lichen_memory::Memory;
use lichen_symbolic::Tables;
use rustc_hash::FxHashSet;

use super::edits::{Twins, twins};
use super::examples::{hold_out, sample};
use crate::model::{Example, TranslationModel};

/// Sizes of memory that stand for a project that has just begun.
const SMALL_MEMORIES: [usize; 8] = [3, 10, 10, 30, 100, 300, 1000, 2500];

/// The same for a project with a background, where it matters most. It may have no memory at all.
const SMALL_MEMORIES_WITH_BACKGROUND: [usize; 16] =
    [0, 0, 0, 0, 0, 3, 10, 30, 100, 300, 300, 300, 300, 1000, 1000, 2500];

/// Sizes of background that stand for one small project, and for a few.
const SMALL_BACKGROUNDS: [usize; 2] = [300, 4000];

/// The neighbouring pairs of a catalogue that are held out together, as a new feature's messages come together.
const BLOCK: usize = 150;
/// One in this many blocks is held out at a time.
const FOLDS: usize = 4;

/// The most pairs of a catalogue that are edited, and how many other examples there are for each.
const MAX_TWINS: usize = 1500;
const EXAMPLES_PER_TWIN: usize = 7;

/// A catalogue to train on, as its network's pieces.
pub struct Project {
    language: Language,
    model: TranslationModel,
    examples: Vec<Example>,
    /// The tables of the whole background, and then those of small samples of it. Empty if there is none.
    backgrounds: Vec<Arc<Tables>>,
    /// Edited examples, each with the twin that is to tempt it.
    twins: Vec<[Example; 2]>,
}

impl Project {
    pub fn new(model: TranslationModel, memory: &Memory, random: &mut fastrand::Rng) -> Self {
        let texts = memory.counted_sentences();
        let encoded = |[one, other]: Twins| {
            Some([model.example(&one.source, &one.target)?, model.example(&other.source, &other.target)?])
        };
        let others = model.examples(&memory.background_sentences());
        let sizes = [others.len()].into_iter().chain(SMALL_BACKGROUNDS).filter(|_| !others.is_empty());
        let tables = |size: usize| model.tables(others.iter().step_by(others.len().div_ceil(size))).into();
        Self {
            language: memory.languages.to.clone(),
            examples: model.examples(&texts),
            twins: twins(memory, &texts, MAX_TWINS.min(texts.len() / FOLDS), random)
                .into_iter()
                .filter_map(encoded)
                .collect(),
            backgrounds: sizes.map(tables).collect(),
            model,
        }
    }

    /// Guides each part of `held` by a random memory of one of the `sizes`.
    fn visit_small(
        &self,
        held: &[&Example],
        sizes: &[usize],
        background: Option<&Arc<Tables>>,
        random: &mut fastrand::Rng,
        mut visit: impl FnMut(&Tables, &[&Example]),
    ) {
        for (held, &size) in held.chunks(held.len().div_ceil(sizes.len()).max(1)).zip(sizes) {
            let hidden: FxHashSet<_> = held.iter().map(|example| &example.source).collect();
            let others = self.examples.iter().filter(|example| !hidden.contains(&example.source));
            visit(&self.model.tables_of_examples(background, random.choose_multiple(others, size)), held);
        }
    }

    /// Guides up to `most` edited examples by the catalogue with their twins in their place.
    fn visit_twins(&self, most: usize, mut visit: impl FnMut(&Tables, &[&Example])) {
        let twins = &self.twins[..most.min(self.twins.len())];
        let hidden: FxHashSet<_> = twins.iter().flatten().map(|example| &example.source).collect();
        let others = self.examples.iter().filter(|example| !hidden.contains(&example.source));
        visit(
            &self.model.tables(others.chain(twins.iter().map(|both| &both[1]))),
            &Vec::from_iter(twins.iter().map(|both| &both[0])),
        );
    }

    /// Guides `held` by the catalogue without their neighbours. A pair that is held out alone has a near twin in most
    /// memories, and then a background has nothing to add.
    fn visit_blocks(&self, held: &[&Example], mut visit: impl FnMut(&Tables, &[&Example])) {
        let mut held = held.to_vec();
        for fold in 0..FOLDS {
            let blocks = self.examples.chunks(BLOCK).skip(fold).step_by(FOLDS);
            let hidden: FxHashSet<_> = blocks.flatten().map(|example| &example.source).collect();
            let of_fold = Vec::from_iter(held.extract_if(.., |example| hidden.contains(&example.source)));
            let others = self.examples.iter().filter(|example| !hidden.contains(&example.source));
            visit(&self.model.tables_of_examples(self.backgrounds.first(), others), &of_fold);
        }
    }
}

/// Samples `pieces` pieces of examples from one of the projects, and hands them to `visit` with tables that have not seen
/// them: the rest of the catalogue, with edited twins too; small parts of it; and another project's or small parts of the
/// background.
pub fn visit_held_out(
    project: &Project,
    projects: &[Project],
    pieces: usize,
    random: &mut fastrand::Rng,
    reporter: &Reporter,
    mut visit: impl FnMut(&TranslationModel, &Tables, &[&Example], &Task),
) {
    let Project { model, examples, language, backgrounds, .. } = project;
    let sampled = sample(examples, pieces, random);
    let task = reporter.task("Reading a catalogue", sampled.len());
    let mut visit = |tables: &Tables, held: &[&Example]| visit(model, tables, held, &task);
    if let Some((whole, samples)) = backgrounds.split_first() {
        let (usual, early) = sampled.split_at(sampled.len() / 2);
        let (with_samples, early) = early.split_at(early.len() / 8);
        project.visit_blocks(usual, &mut visit);
        project.visit_small(early, &SMALL_MEMORIES_WITH_BACKGROUND, Some(whole), random, &mut visit);
        for (held, part) in with_samples.chunks(with_samples.len() / samples.len() + 1).zip(samples) {
            project.visit_small(held, &[0, 300, 2500], Some(part), random, &mut visit);
        }
        return;
    }
    let other_project = projects.iter().find(|other| other.language == *language && !std::ptr::eq(*other, project));
    let (out_of_domain, rest) = sampled.split_at(other_project.map_or(0, |_| sampled.len() / 16));
    let (early, usual) = rest.split_at(sampled.len() / 4);
    hold_out(model, examples, usual, &mut visit);
    project.visit_small(early, &SMALL_MEMORIES, None, random, &mut visit);
    project.visit_twins(sampled.len() / EXAMPLES_PER_TWIN, &mut visit);
    if let Some(other_project) = other_project {
        visit(&model.tables(&other_project.examples), out_of_domain);
    }
}
