//! Trains a gate for any memory, as the shipped one is, from several catalogues.

use std::path::PathBuf;
use std::sync::Arc;

use lichen_core::{Error, Language, LanguagePair, Reporter, Result, Task};
use lichen_hub::BaseRequest;
use lichen_memory::{Import, Memory, read_backgrounds, read_catalogue};
use lichen_neural::Precision;
use lichen_neural::gate::{Examples, Schedule};
use lichen_symbolic::Tables;

use super::examples::{collect_examples, hold_out, sample};
use super::ranking::ranking_lists;
use super::shipped_gate;
use crate::model::{Example, TranslationModel};
use crate::scorer::Guide;

/// The pieces taken from each catalogue in each round of training. The first round's gate picks the competing
/// candidates for the second.
const ROUNDS: [usize; 2] = [25_000, 600_000];

/// The pieces of each catalogue that are translated to fit the sequence-level reranker.
const RERANKER_PIECES: usize = 50_000;

/// Sizes of memory that stand for a project that has just begun.
const SMALL_MEMORIES: [usize; 8] = [3, 10, 10, 30, 100, 300, 1000, 2500];

struct Project {
    language: Language,
    model: TranslationModel,
    examples: Vec<Example>,
    background: Option<Arc<Tables>>,
}

/// Trains a gate and its reranker on catalogues whose sources are in `from`, and returns the gate's file.
///
/// Each catalogue's header must give its target language. With `backgrounds`, the gate is one for engines that have a
/// background, and starts from the shipped one.
pub fn train_general_gate(
    catalogues: &[PathBuf],
    backgrounds: &[PathBuf],
    from: &Language,
    base: &BaseRequest,
    seed: u64,
    reporter: &Reporter,
) -> Result<Vec<u8>> {
    let open = |path: &PathBuf| {
        let unnamed = || Error::in_file(path, "its header names no language; add a line such as \"Language: de\\n\"");
        let language = read_catalogue(path)?.language().ok_or_else(unnamed)?;
        let mut import = Import::default();
        let languages = LanguagePair { from: from.clone(), to: language.clone() };
        import.add_memory(path, &languages, reporter)?;
        let base = lichen_hub::resolve(base, from, &language, reporter)?.required()?;
        let background = read_backgrounds(backgrounds, &languages, false, reporter)?;
        if background.is_empty() && !backgrounds.is_empty() {
            return Err(Error::in_file(path, "no background is in its language; give one for each language"));
        }
        let memory = Memory::new(&languages, false, import.entries).with_background(background);
        let model = TranslationModel::of_base(&base, &memory.languages, Precision::Int8)?;
        let examples = model.examples(&memory.sentences(memory.counted()));
        Ok(Project { examples, language, background: model.background_tables(&memory.background_sentences()), model })
    };
    let projects = catalogues.iter().map(open).collect::<Result<Vec<_>>>()?;
    let mut gate = if backgrounds.is_empty() { Guide::untrained_gate() } else { shipped_gate() };
    let mut random = fastrand::Rng::with_seed(seed);
    for pieces in ROUNDS {
        let mut all = Examples::default();
        let seed = random.u64(..);
        visit_held_out(&projects, pieces, &mut random, reporter, |model, tables, held, task| {
            all.append(collect_examples(model, &gate, tables, held, seed, task))
        });
        gate = gate.trained(&all, Schedule { epochs: 10, rate: 4e-3, decay: 0.01, seed });
    }
    let mut all = Vec::new();
    visit_held_out(&projects, RERANKER_PIECES, &mut random, reporter, |model, tables, held, task| {
        all.extend(ranking_lists(model, &gate, tables, held, task))
    });
    Ok(gate.with_reranker(&all, 0.3).to_bytes())
}

/// Samples `pieces` pieces of examples from each project, and hands them to `visit` with tables that have not seen
/// them: mostly the rest of the catalogue, but also a small part of it, and another project's.
fn visit_held_out(
    projects: &[Project],
    pieces: usize,
    random: &mut fastrand::Rng,
    reporter: &Reporter,
    mut visit: impl FnMut(&TranslationModel, &Tables, &[&Example], &Task),
) {
    for project @ Project { model, examples, language, background } in projects {
        let background = background.as_ref();
        let sampled = sample(examples, pieces, random);
        let task = reporter.task("Reading a catalogue", sampled.len());
        let other_project = projects.iter().find(|other| other.language == *language && !std::ptr::eq(*other, project));
        let (out_of_domain, rest) = sampled.split_at(other_project.map_or(0, |_| sampled.len() / 16));
        let (early, usual) = rest.split_at(sampled.len() / 4);
        hold_out(model, examples, background, usual, |tables, held| visit(model, tables, held, &task));
        for (held, size) in early.chunks(early.len().div_ceil(SMALL_MEMORIES.len()).max(1)).zip(SMALL_MEMORIES) {
            let others = examples.iter().filter(|example| held.iter().all(|held| held.source != example.source));
            visit(model, &model.tables_beside(background, random.choose_multiple(others, size)), held, &task);
        }
        if let Some(other_project) = other_project {
            visit(model, &model.tables_beside(background, &other_project.examples), out_of_domain, &task);
        }
    }
}
