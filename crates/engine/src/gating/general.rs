//! Trains a gate for any memory, as the shipped one is, from several catalogues.

use std::path::PathBuf;

use indicatif::ProgressBar;
use lichen_core::{Error, Language, Result};
use lichen_neural::Precision;
use lichen_neural::gate::{Lessons, Schedule};
use lichen_symbolic::Tables;

use super::contests::contests;
use super::teacher::{draw, hold_out, lessons};
use crate::base::{self, BaseRequest};
use crate::console::Console;
use crate::decoding::Guide;
use crate::memory::{Import, read_catalogue};
use crate::message::Habits;
use crate::model::{Example, Model};
use crate::pairs::sentences;

/// From each catalogue: the pieces of a first, small round, whose gate then picks the rivals for the large one.
const ROUNDS: [usize; 2] = [25_000, 600_000];

/// From each catalogue, the pieces that are translated to fit the critic.
const CRITIC_PIECES: usize = 50_000;

/// Sizes of memory that stand for a project that has just begun.
const SMALL_MEMORIES: [usize; 8] = [3, 10, 10, 30, 100, 300, 1000, 2500];

struct Project {
    language: Language,
    model: Model,
    examples: Vec<Example>,
}

/// Returns the gate's file. Each catalogue's header gives its language.
pub fn train_general_gate(
    catalogues: &[PathBuf],
    from: &Language,
    base: &BaseRequest,
    seed: u64,
    console: Console,
) -> Result<Vec<u8>> {
    let open = |path: &PathBuf| {
        let unnamed = || Error::in_file(path, "its header names no language; add a line such as \"Language: de\\n\"");
        let language = read_catalogue(path)?.language().ok_or_else(unnamed)?;
        let mut import = Import::default();
        import.add_memory(path, from, &language, console)?;
        let base = base::resolve(base, from, &language, console)?.required()?;
        let model = Model::of_base(&base, [from, &language], Precision::Int8)?;
        let examples = model.examples(&sentences(&import.entries, Habits::of(import.entries.iter()), false));
        Ok(Project { examples, language, model })
    };
    let projects = catalogues.iter().map(open).collect::<Result<Vec<_>>>()?;
    let mut gate = Guide::untrained_gate();
    let mut random = fastrand::Rng::with_seed(seed);
    for pieces in ROUNDS {
        let mut all = Lessons::default();
        let seed = random.u64(..);
        survey(&projects, pieces, &mut random, console, |model, tables, held, bar| {
            all.append(lessons(model, &gate, tables, held, seed, bar))
        });
        gate = gate.trained(&all, Schedule { epochs: 10, rate: 4e-3, decay: 0.01, seed });
    }
    let mut all = Vec::new();
    survey(&projects, CRITIC_PIECES, &mut random, console, |model, tables, held, bar| {
        all.extend(contests(model, &gate, tables, held, bar))
    });
    Ok(gate.with_critic(&all, 0.3).to_bytes())
}

/// Draws so many pieces from each project, and hands them to `visit` with tables that have not seen them: mostly the
/// rest of the catalogue, but also a small part of it, and another project's.
fn survey(
    projects: &[Project],
    pieces: usize,
    random: &mut fastrand::Rng,
    console: Console,
    mut visit: impl FnMut(&Model, &Tables, &[&Example], &ProgressBar),
) {
    for project @ Project { model, examples, language } in projects {
        let drawn = draw(examples, pieces, random);
        let bar = console.bar("Reading a catalogue", drawn.len());
        let stranger = projects.iter().find(|other| other.language == *language && !std::ptr::eq(*other, project));
        let (misled, rest) = drawn.split_at(stranger.map_or(0, |_| drawn.len() / 16));
        let (early, usual) = rest.split_at(drawn.len() / 4);
        hold_out(model, examples, usual, |tables, held| visit(model, tables, held, &bar));
        for (held, size) in early.chunks(early.len().div_ceil(SMALL_MEMORIES.len()).max(1)).zip(SMALL_MEMORIES) {
            let others = examples.iter().filter(|example| held.iter().all(|held| held.source != example.source));
            visit(model, &model.tables(random.choose_multiple(others, size)), held, &bar);
        }
        if let Some(stranger) = stranger {
            visit(model, &model.tables(&stranger.examples), misled, &bar);
        }
    }
}
