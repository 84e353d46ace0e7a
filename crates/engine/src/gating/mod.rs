//! Where gates come from: the shipped one, and its refinement on a user's memory.

mod general;
mod teacher;

use lichen_neural::gate::{Gate, Lessons, Schedule};
use lichen_symbolic::Tables;

pub use self::general::train_general_gate;
use self::teacher::{Teacher, draw};
use crate::console::Console;
use crate::model::{Example, Model};

/// With fewer examples than this, refining does more harm than good.
pub const FEWEST_TO_REFINE: usize = 500;

/// The pieces, on both sides, that the network reads to refine a gate. They set the time that it takes.
const REFINING_PIECES: usize = 70_000;

pub fn shipped() -> Gate {
    Gate::from_bytes(include_bytes!("shipped.safetensors")).unwrap_or_else(crate::decoding::Guide::untrained_gate)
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
    let budget = crate::knob("X_PIECES", REFINING_PIECES as f32) as usize;
    let dev = draw(dev, budget / 2, &mut random);
    let held = draw(examples, budget - dev.iter().map(|example| example.pieces()).sum::<usize>(), &mut random);
    let bar = console.bar("Refining the gate", dev.len() + held.len());
    let mut teacher = Teacher { model, gate, random, bar: &bar };
    let mut lessons = Lessons::default();
    lessons.append(teacher.teach(tables, &dev));
    lessons.append(teacher.teach_held_out(examples, &held));
    let (epochs, rate, decay) =
        (crate::knob("X_EPOCHS", 3.0) as usize, crate::knob("X_RATE", 1e-3), crate::knob("X_DECAY", 0.3));
    gate.trained(&lessons, Schedule { epochs, rate, decay, seed })
}
