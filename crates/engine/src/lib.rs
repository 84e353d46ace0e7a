//! Builds, stores and wires Lichen's parts.

pub mod align;
mod base;
mod budget;
mod build;
mod catalogue;
pub mod classifying;
mod codec;
pub mod compare;
mod console;
mod decoding;
mod document;
mod emphasis;
mod engine;
mod gating;
mod guided;
mod initials;
pub mod lm;
mod memory;
mod message;
mod methods;
mod model;
mod pairs;
mod phrase;
mod recipe;
mod search;
mod slots;
mod store;
pub mod tagging;
mod teaching;
#[cfg(test)]
mod tests;
pub mod training;
mod translate;

pub use base::BaseRequest;
pub use catalogue::Drafted;
pub use console::Console;
pub use engine::Engine;
pub use gating::train_general_gate;
pub use lichen_core::Way;
pub use lichen_neural::{Device, Precision};
pub use message::Alternative;
pub use methods::Method;
pub use phrase::{Lattice, LatticeArc, Objective, Tuning};
pub use recipe::{Architecture, GateRequest, Lessons, Recipe};
pub use store::{Destination, Info};
pub use translate::{Options, Origin, Translation};
