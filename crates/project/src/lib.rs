//! A repository's locale files: finding them, and keeping their translations up to date.

mod layout;

pub use layout::{Project, Settings, SourceFile, init};
