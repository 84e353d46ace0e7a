//! Trains a gate for any memory, as the shipped one is, from several catalogues.

use std::path::PathBuf;

use lichen_core::{Error, Language, Result};
use lichen_neural::Precision;
use lichen_neural::gate::{Gate, Lessons, Schedule};

use super::contests::contests;
use super::teacher::{draw, hold_out, lessons};
use crate::base::{self, BaseRequest};
use crate::console::Console;
use crate::decoding::Guide;
use crate::memory::{Import, read_catalogue};
use crate::message::Habits;
use crate::model::{Example, Model};
use indicatif::ProgressBar;
use lichen_symbolic::Tables;

/// From each catalogue: the pieces of a first, small round, whose gate then picks the rivals for the large one.
const ROUNDS: [usize; 2] = [25_000, 400_000];

/// From each catalogue, the pieces to translate in each round of fitting the critic.
const CRITIC_ROUNDS: [usize; 2] = [30_000, 50_000];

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
        let (language, mut import) = (read_catalogue(path)?.language().ok_or_else(unnamed)?, Import::default());
        import.add_catalogue(path, &language, console)?;
        let model = Model::open(
            &base::resolve(base, from, &language, console.quiet)?.folder,
            from,
            &language,
            Precision::Int8,
        )?;
        Ok(Project { examples: model.examples(&import.entries, Habits::of(&import.entries)), language, model })
    };
    let projects = catalogues.iter().map(open).collect::<Result<Vec<_>>>()?;
    let (mut gate, mut random) = (Guide::untrained_gate(), fastrand::Rng::with_seed(seed));
    if let Ok(path) = std::env::var("X_GATE") {
        gate = Gate::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    } else {
        // XTEMP
        for pieces in [ROUNDS[0], crate::knob("X_ROUND", ROUNDS[1] as f32) as usize] {
            let (mut all, seed) = (Lessons::default(), random.u64(..));
            survey(&projects, pieces, &mut random, console, |model, tables, held, bar| {
                all.append(lessons(model, &gate, tables, held, seed, bar))
            });
            if let (Ok(sweep), true) = (std::env::var("X_SWEEP"), pieces > ROUNDS[0]) {
                // XTEMP
                use rayon::prelude::*;
                sweep.split(' ').collect::<Vec<_>>().par_iter().for_each(|s| {
                    let v: Vec<f32> = s.split(',').map(|x| x.parse().unwrap()).collect();
                    std::fs::write(
                        format!("sw{s}.gate"),
                        gate.trained(&all, Schedule { epochs: v[0] as usize, rate: v[1], decay: v[2], seed })
                            .to_bytes(),
                    )
                    .unwrap();
                });
                return Ok(vec![]);
            }
            gate = gate.trained(
                &all,
                Schedule { epochs: crate::knob("X_GEPOCHS", 8.0) as usize, rate: 4e-3, decay: 0.02, seed },
            );
        }
    }
    let mut all = Vec::new();
    for pieces in CRITIC_ROUNDS {
        if crate::knob("X_CRITIC", 1.0) == 0.0 {
            break;
        }
        survey(&projects, pieces, &mut random, console, |model, tables, held, bar| {
            all.extend(contests(model, &gate, tables, held, bar))
        });
        for d in [3.0, 1.0, 0.3, 0.1, 0.03] {
            std::fs::write(format!("cr{pieces}-{d}.gate"), gate.with_critic(&all, d).to_bytes()).unwrap();
        } // XTEMP
        gate = gate.with_critic(&all, crate::knob("X_CDECAY", 0.3));
    }
    Ok(gate.to_bytes())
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
