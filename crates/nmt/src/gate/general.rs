//! Trains a gate for any memory, as the shipped ones are, from several catalogues.

use std::path::PathBuf;

use lichen_core::{Error, Language, LanguagePair, Reporter, Result};
use lichen_hub::BaseRequest;
use lichen_memory::{Import, Memory, read_backgrounds, read_catalogue};
use lichen_neural::Precision;
use lichen_neural::gate::{Examples, Schedule};

use super::examples::collect_examples;
use super::held_out::{Project, visit_held_out};
use super::ranking::ranking_lists;
use super::shipped_gate;
use crate::model::TranslationModel;
use crate::scorer::Guide;

/// The pieces taken from each catalogue in each round of training. The first round's gate picks the competing
/// candidates for the second.
const ROUNDS: [usize; 2] = [25_000, 600_000];

/// The pieces of each catalogue that are translated to fit the sequence-level reranker.
const RERANKER_PIECES: usize = 50_000;

/// Trains a gate and its reranker on catalogues whose sources are in `from`, and returns the gate's file.
///
/// Each catalogue's header must give its target language. With `backgrounds`, the gate reads their evidence
/// too, as the built-in one for backgrounds does, and starts from the shipped one.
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
        let background = read_backgrounds(backgrounds, &languages, false, reporter)?;
        if background.is_empty() && !backgrounds.is_empty() {
            return Err(Error::in_file(path, "no background is in its language; give one for each language"));
        }
        let base = lichen_hub::resolve(base, from, &language, reporter)?.required()?;
        let model = TranslationModel::of_base(&base, &languages, Precision::Int8)?;
        Ok(Project::new(model, &Memory::new(&languages, false, import.entries).with_background(background)))
    };
    let projects = catalogues.iter().map(open).collect::<Result<Vec<_>>>()?;
    let (mut gate, epochs) = if backgrounds.is_empty() { (Guide::untrained_gate(), 10) } else { (shipped_gate(), 6) };
    let mut random = fastrand::Rng::with_seed(seed);
    for pieces in ROUNDS {
        let mut all = Examples::default();
        let seed = random.u64(..);
        visit_held_out(&projects, pieces, &mut random, reporter, |model, tables, held, task| {
            all.append(collect_examples(model, &gate, tables, held, seed, task))
        });
        gate = gate.trained(&all, Schedule { epochs, rate: 4e-3, decay: 0.01, seed });
    }
    let mut all = Vec::new();
    visit_held_out(&projects, RERANKER_PIECES, &mut random, reporter, |model, tables, held, task| {
        all.extend(ranking_lists(model, &gate, tables, held, task))
    });
    Ok(gate.with_reranker(&all, 0.3).to_bytes())
}
