//! Readers and writers of users' files.

pub mod arpa;
pub mod conllu;
pub mod fst;
mod input;
pub mod labelled;
mod lines;
pub mod moses;
mod output;
pub mod pharaoh;
mod po;
pub mod svg;
pub mod vectors;

pub use lines::{Lines, for_each_joined_pair, for_each_pair, read_lines, read_parallel};
pub use output::Output;
pub use po::{Catalogue, Message, Pair, PluralForms, Skipped, is_po};
