//! The files of a phrase-based Moses system.

mod config;
mod ini;
mod table;

pub use config::{Config, Feature, FeatureKind, ReorderingTable};
pub use table::{Row, escaped, read_phrases, read_reordering, write_row};
