//! Readers and writers of users' files.

pub mod arpa;
mod codes;
pub mod conllu;
mod document;
pub mod fst;
mod glossary;
mod input;
pub mod labelled;
mod languages;
mod lines;
mod memory;
pub mod moses;
mod notation;
mod output;
pub mod pharaoh;
mod po;
pub mod string_pairs;
pub mod svg;
mod table;
mod tally;
mod target;
mod tree;
pub mod vectors;
mod xliff;
mod xml;

pub use document::{Document, Draft, Passage, Suggestion};
pub use glossary::{Concept, GlossaryFile, Status, read_glossary};
pub use languages::letters;
pub use lines::{Lines, MAX_LINE_BYTES, for_each_joined_pair, for_each_pair, read_lines, read_parallel};
pub use memory::{MemoryFile, Pair, is_reviewable, read_memory, write_tmx};
pub use notation::Notation;
pub use output::Output;
pub use po::{Catalogue, Message, PluralForms, Skipped, is_po};
pub use tally::Tally;
pub use target::Target;
pub use tree::Tree;
