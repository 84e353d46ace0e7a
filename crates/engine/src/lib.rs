//! Builds, stores and wires Lichen's parts.

pub mod align;
mod base;
mod catalogue;
pub mod classifying;
mod codec;
mod console;
mod decoding;
mod emphasis;
mod engine;
mod gating;
mod guided;
pub mod lm;
mod memory;
mod message;
mod model;
mod phrase;
mod search;
mod slots;
mod store;
pub mod tagging;
#[cfg(test)]
mod tests;
pub mod training;
mod translate;

pub use base::BaseRequest;
pub use catalogue::Drafted;
pub use console::Console;
pub use engine::{Engine, GateRequest, Recipe};
pub use gating::train_general_gate;
pub use lichen_neural::Precision;
pub use message::Alternative;
pub use phrase::{Lattice, LatticeArc, Objective, Tuning};
pub use store::{Destination, Info};
pub use translate::{Method, Options, Origin, Translation};
