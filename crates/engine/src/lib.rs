//! Builds, stores and wires Lichen's parts.

pub mod base;
