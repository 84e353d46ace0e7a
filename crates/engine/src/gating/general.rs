//! Trains a gate for any memory, as the shipped one is, from several catalogues.

use std::path::PathBuf;

use lichen_core::{Error, Language, Result};
use lichen_neural::Precision;
use lichen_neural::gate::{Gate, Lessons, Schedule};

use super::teacher::{Teacher, draw};
use crate::base::{self, BaseRequest};
use crate::console::Console;
use crate::decoding::Guide;
use crate::memory::{Import, read_catalogue};
use crate::message::Habits;
use crate::model::{Example, Model};

/// From each catalogue: the pieces of a first, small round, whose gate then picks the rivals for the large one.
const ROUNDS: [usize; 2] = [25_000, 400_000];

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
    for pieces in [ROUNDS[0], crate::knob("X_ROUND", ROUNDS[1] as f32) as usize] {
        let mut lessons = Lessons::default();
        for project in &projects {
            lessons.append(project.lessons(&projects, &gate, pieces, &mut random, console));
        }
        gate = gate.trained(
            &lessons,
            Schedule { epochs: crate::knob("X_GEPOCHS", 8.0) as usize, rate: 4e-3, decay: 0.02, seed },
        );
    }
    Ok(gate.to_bytes())
}

impl Project {
    /// Most are guided by the rest of the catalogue, some by a small part of it, and some by another project's.
    fn lessons(
        &self,
        all: &[Self],
        gate: &Gate,
        pieces: usize,
        random: &mut fastrand::Rng,
        console: Console,
    ) -> Lessons {
        let drawn = draw(&self.examples, pieces, random);
        let bar = console.bar("Reading a catalogue", drawn.len());
        let mut teacher = Teacher { model: &self.model, gate, random: random.fork(), bar: &bar };
        let stranger = all.iter().find(|other| other.language == self.language && !std::ptr::eq(*other, self));
        let (misled, rest) = drawn.split_at(stranger.map_or(0, |_| drawn.len() / 16));
        let (early, usual) = rest.split_at(drawn.len() / 4);
        let mut lessons = teacher.teach_held_out(&self.examples, usual);
        for (held, size) in early.chunks(early.len().div_ceil(SMALL_MEMORIES.len()).max(1)).zip(SMALL_MEMORIES) {
            let others = self.examples.iter().filter(|example| held.iter().all(|held| held.source != example.source));
            lessons.append(teacher.teach(&self.model.tables(random.choose_multiple(others, size)), held));
        }
        if let Some(stranger) = stranger {
            lessons.append(teacher.teach(&self.model.tables(&stranger.examples), misled));
        }
        lessons
    }
}
