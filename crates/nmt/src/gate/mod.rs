//! Where gates come from: the shipped one, and its refinement on a user's memory.

mod edits;
mod examples;
mod general;
mod held_out;
mod ranking;

use std::path::Path;
use std::sync::LazyLock;

use lichen_core::{Deadline, Error, Result, read_file};
use lichen_memory::TrainingJob;
use lichen_neural::gate::{Examples, Gate, Schedule};
use lichen_symbolic::Tables;

pub use self::examples::sample;
use self::examples::{collect_examples, hold_out};
pub use self::general::train_general_gate;
use crate::model::{Example, TranslationModel};

/// With fewer examples than this, refining a gate does more harm than good.
pub const MIN_REFINING_EXAMPLES: usize = 500;

/// The pieces, on both sides, that the network reads to refine a gate. They set the time that it takes.
const REFINING_PIECES: usize = 70_000;

/// Reads a gate that `lichen gate` has written.
pub fn read_gate(path: &Path) -> Result<Gate> {
    Gate::from_bytes(&read_file(path)?)
        .ok_or_else(|| Error::in_file(path, "this is not a gate; make one with `lichen gate`"))
}

/// The general-purpose gate that is built into Lichen.
pub fn shipped_gate() -> Gate {
    Gate::from_bytes(include_bytes!("shipped.safetensors")).expect("the file is from `lichen gate`")
}

/// The built-in gate that reads a background's evidence beside the memory's.
pub static BACKGROUND_GATE: LazyLock<Gate> = LazyLock::new(|| {
    Gate::from_bytes(include_bytes!("background.safetensors")).expect("the file is from `lichen gate`")
});

/// Trains a gate further: on `dev`, guided by the whole memory's `tables`, and on examples that are held out of the
/// tables that guide them.
pub fn refined(
    gate: &Gate,
    model: &TranslationModel,
    examples: &[Example],
    tables: &Tables,
    dev: &[Example],
    TrainingJob { seed, reporter, .. }: TrainingJob,
) -> Gate {
    let mut random = fastrand::Rng::with_seed(seed);

    let dev = sample(dev, REFINING_PIECES / 2, &mut random);
    let held =
        sample(examples, REFINING_PIECES - dev.iter().map(|example| example.pieces()).sum::<usize>(), &mut random);
    let task = reporter.task("Refining the gate", dev.len() + held.len());
    let mut all = collect_examples(model, gate, tables, &dev, random.u64(..), &task);
    hold_out(model, examples, &held, |tables, held| {
        all.append(collect_examples(model, gate, tables, held, random.u64(..), &task))
    });
    gate.trained([&all], Schedule { epochs: 3, rate: 1e-3, decay: 0.3, seed })
}

/// Fits a gate to a network that was trained on the memory. Neither the network nor `tables` has seen the `unseen`
/// pairs.
pub fn adapted(
    gate: &Gate,
    model: &TranslationModel,
    tables: &Tables,
    unseen: &[&Example],
    job: TrainingJob,
    deadline: Deadline,
) -> Gate {
    let seed = job.seed;
    let task = job.reporter.task("Fitting the gate", unseen.len());
    let mut all = Examples::default();
    for (number, examples) in (0..).zip(deadline.part(0.6).pace(unseen.chunks(40 * rayon::current_num_threads()))) {
        all.append(collect_examples(model, gate, tables, examples, seed ^ number << 32, &task));
    }
    gate.trained([&all], Schedule { epochs: 8, rate: 2e-3, decay: 0.3, seed })
}
