//! Readers and writers of users' files.

mod archive;
pub mod arpa;
mod codes;
mod conflict;
pub mod conllu;
mod document;
mod draft_mark;
mod file_format;
mod filters;
pub mod fst;
mod glossary;
pub mod identify;
mod input;
pub mod labelled;
mod languages;
pub mod lexicon;
mod lines;
mod memory;
pub mod moses;

mod output;
pub mod overwriting;
mod pair;
pub mod pharaoh;
mod plural_form;
mod po;
mod spreadsheet;
pub mod string_pairs;
pub mod svg;
mod table;
mod tally;
mod target;
mod terminal;
mod translatable;
mod tree;
pub mod vectors;
mod xliff;
mod xml;
mod yaml;

pub use conflict::check_conflict_markers;
pub use document::{
    Change, Changes, Document, Draft, FileLanguages, Form, FormSource, Known, Obsolete, Passage, Suggestion, Unit,
    UnitText, Units,
};
pub use file_format::FileFormat;
pub use glossary::{Concept, GlossaryFile, Status, TermList, check_term, read_glossary};
pub use input::Input;
pub use lines::{Lines, MAX_LINE_BYTES, for_each_joined_pair, for_each_pair, read_lines, read_parallel};
pub use memory::{MemoryFile, is_reviewable, read_background, read_memory, read_translation, write_tmx};
pub use output::Output;
pub use pair::Pair;
pub use plural_form::{PluralForm, sample_number};
pub use po::{Catalogue, Message, PluralForms, is_po};
pub use spreadsheet::has_spreadsheet_error;
pub use tally::Tally;
pub use target::Target;
pub use translatable::Translatable;
pub use tree::Tree;
