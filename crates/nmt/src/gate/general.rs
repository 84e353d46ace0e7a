//! Trains a gate for any memory, as the shipped ones are, from several catalogues.

use std::path::PathBuf;

use lichen_core::{Error, Language, LanguagePair, Record, Reporter, Result};
use lichen_hub::BaseRequest;
use lichen_memory::{Import, Memory, read_backgrounds, read_catalogue};
use lichen_neural::Precision;
use lichen_neural::gate::{Examples, Gate, Schedule};
use rayon::prelude::*;

use super::examples::collect_examples;
use super::held_out::{Project, visit_held_out};
use super::ranking::ranking_lists;
use super::shipped_gate;
use crate::model::TranslationModel;
use crate::scorer::Guide;

/// The pieces taken from each catalogue in each round of training. The first round's gate picks the competing
/// candidates for the second.
const ROUNDS: [usize; 2] = [10_000, 200_000];
const EPOCHS: usize = 5;

/// The pieces of each catalogue that are translated to fit the sequence-level reranker.
const RERANKER_PIECES: usize = 25_000;

/// Trains a gate and its reranker on catalogues whose sources are in `from`, and returns the gate's file. If it
/// `cross_validates`, a file follows for each catalogue, of a gate that was trained on the others.
///
/// Each catalogue's header must give its target language. With `backgrounds`, the gate reads their evidence
/// too, as the built-in one for backgrounds does, and starts from the shipped one.
pub fn train_general_gate(
    catalogues: &[PathBuf],
    backgrounds: &[PathBuf],
    from: &Language,
    base: &BaseRequest,
    cross_validates: bool,
    seed: u64,
    reporter: &Reporter,
) -> Result<Vec<Vec<u8>>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let open = |path: &PathBuf| {
        let unnamed = || Error::in_file(path, "its header names no language; add a line such as \"Language: de\\n\"");
        let language = read_catalogue(path)?.language().ok_or_else(unnamed)?;
        let mut import = Import::default();
        let languages = LanguagePair { from: from.clone(), to: language.clone() };
        import.add_memory(path, &languages, reporter)?;
        let background = read_backgrounds(backgrounds, &languages, false, reporter)?;
        if background.is_empty() && !backgrounds.is_empty() {
            return Err(Error::in_file(path, "no background is in its language; give one for each language"));
        }
        let base = lichen_hub::resolve(base, from, &language, reporter)?.required()?;
        let model = TranslationModel::of_base(&base, &languages, Precision::Int8)?;
        Ok(Project::new(
            model,
            &Memory::new(&languages, false, import.entries).with_background(Memory::new(&languages, false, background)),
            &mut random,
        ))
    };
    let projects = catalogues.iter().map(open).collect::<Result<Vec<_>>>()?;
    let first = if backgrounds.is_empty() { Guide::untrained_gate() } else { shipped_gate() };
    // The first gate leaves out no project, and each other leaves out one.
    let left_out = Vec::from_iter([None].into_iter().chain((0..projects.len()).filter(|_| cross_validates).map(Some)));
    let others = |left_out: Option<usize>| (0..projects.len()).filter(move |&at| Some(at) != left_out);
    let mut gates = vec![first.clone()];
    for (pieces, left_out) in ROUNDS.into_iter().zip([&left_out[..1], &left_out]) {
        let seed = random.u64(..);
        let examples = Vec::from_iter(projects.iter().map(|project| {
            let mut all = Examples::default();
            visit_held_out(project, &projects, pieces, &mut random, reporter, |model, tables, held, task| {
                all.append(collect_examples(model, &gates[0], tables, held, seed, task))
            });
            all
        }));
        let schedule = Schedule { epochs: EPOCHS, rate: 4e-3, decay: 0.01, seed };
        let train = |&left_out: &Option<usize>| first.trained(others(left_out).map(|at| &examples[at]), schedule);
        gates = left_out.par_iter().map(train).collect();
    }
    let lists = Vec::from_iter(projects.iter().map(|project| {
        let mut all = Vec::new();
        visit_held_out(project, &projects, RERANKER_PIECES, &mut random, reporter, |model, tables, held, task| {
            all.extend(ranking_lists(model, &gates[0], tables, held, task))
        });
        all
    }));
    let finished = |(gate, &left_out): (&Gate, &Option<usize>)| {
        gate.with_reranker(&Vec::from_iter(others(left_out).flat_map(|at| &lists[at])), 0.3)
            .to_bytes_with(Record::current().as_ref())
    };
    Ok(gates.par_iter().zip(&left_out).map(finished).collect())
}
