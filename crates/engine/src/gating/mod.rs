//! Where gates come from: the shipped one, and its refinement on a user's memory.

mod contests;
mod general;
mod teacher;

use lichen_neural::gate::{Gate, Lessons, Schedule};
use lichen_symbolic::Tables;

pub use self::general::train_general_gate;
pub use self::teacher::draw;
use self::teacher::{hold_out, lessons};
use crate::budget::Deadline;
use crate::build::Job;
use crate::console::Console;
use crate::model::{Example, Model};

/// With fewer examples than this, refining does more harm than good.
pub const FEWEST_TO_REFINE: usize = 500;

/// The pieces, on both sides, that the network reads to refine a gate. They set the time that it takes.
const REFINING_PIECES: usize = 70_000;

pub fn shipped() -> Gate {
    Gate::from_bytes(include_bytes!("shipped.safetensors")).expect("the file is from `lichen gate`")
}

/// Trains on `dev`, guided by the whole memory's `tables`, and on examples held out of tables of their own.
pub fn refined(
    gate: &Gate,
    model: &Model,
    (examples, tables): (&[Example], &Tables),
    dev: &[Example],
    seed: u64,
    console: Console,
) -> Gate {
    let mut random = fastrand::Rng::with_seed(seed);

    let dev = draw(dev, REFINING_PIECES / 2, &mut random);
    let held = draw(examples, REFINING_PIECES - dev.iter().map(|example| example.pieces()).sum::<usize>(), &mut random);
    let bar = console.bar("Refining the gate", dev.len() + held.len());
    let mut all = lessons(model, gate, tables, &dev, random.u64(..), &bar);
    hold_out(model, examples, &held, |tables, held| {
        all.append(lessons(model, gate, tables, held, random.u64(..), &bar))
    });
    gate.trained(&all, Schedule { epochs: 3, rate: 1e-3, decay: 0.3, seed })
}

/// For a network that was trained on the memory. Neither it nor `tables` has seen the pairs.
pub fn adapted(
    gate: &Gate,
    (model, tables): (&Model, &Tables),
    unseen: &[&Example],
    job: Job,
    deadline: Deadline,
) -> Gate {
    let seed = job.recipe.seed;
    let bar = job.console.bar("Fitting the gate", unseen.len());
    let mut all = Lessons::default();
    for (number, examples) in (0..).zip(deadline.part(0.6).pace(unseen.chunks(40 * rayon::current_num_threads()))) {
        all.append(lessons(model, gate, tables, examples, seed ^ number << 32, &bar));
    }
    gate.trained(&all, Schedule { epochs: 8, rate: 2e-3, decay: 0.3, seed })
}
