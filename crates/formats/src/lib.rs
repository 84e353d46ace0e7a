//! Readers and writers of users' files.

pub mod arpa;
mod input;
mod lines;
mod output;
mod po;

pub use lines::{Lines, read_lines, read_parallel};
pub use output::Output;
pub use po::{Catalogue, Message, Pair, PluralForms, Skipped, is_po};
