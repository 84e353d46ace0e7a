//! Readers and writers of users' files.

mod input;
mod lines;
mod output;
mod po;

pub use lines::{Lines, read_lines, read_parallel};
pub use output::Output;
pub use po::{Catalogue, Message, Pair, PluralForms, Skipped, is_po};
