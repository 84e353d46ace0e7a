//! Where gates come from: the shipped one, and its refinement on a user's memory.

mod contests;
mod general;
mod teacher;

use lichen_neural::gate::{Gate, Schedule};
use lichen_symbolic::Tables;

pub use self::general::train_general_gate;
use self::teacher::{draw, hold_out, lessons};
use crate::console::Console;
use crate::model::{Example, Model};

/// With fewer examples than this, refining does more harm than good.
pub const FEWEST_TO_REFINE: usize = 500;

/// The pieces, on both sides, that the network reads to refine a gate. They set the time that it takes.
const REFINING_PIECES: usize = 70_000;

pub fn x_loss(gate: &Gate, model: &Model, tables: &Tables, dev: &[Example]) {
    // XTEMP
    *teacher::X_STATS.lock().unwrap() = [0.0; 4];
    lessons(model, gate, tables, &dev.iter().collect::<Vec<_>>(), 0, &indicatif::ProgressBar::hidden());
    let x = *teacher::X_STATS.lock().unwrap();
    print!("{:.4}/{:.2}/{:.2} ", x[1] / x[0], 100.0 * x[2] / x[0], 100.0 * x[3] / x[0]);
}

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
    let mut all = lessons(model, gate, tables, &dev, random.u64(..), &bar);
    hold_out(model, examples, &held, |tables, held| {
        all.append(lessons(model, gate, tables, held, random.u64(..), &bar))
    });
    let (epochs, rate, decay) =
        (crate::knob("X_EPOCHS", 3.0) as usize, crate::knob("X_RATE", 1e-3), crate::knob("X_DECAY", 0.3));
    gate.trained(&all, Schedule { epochs, rate, decay, seed })
}
