//! Text, ids, metrics and the traits that join Lichen's parts.

pub mod conformance;
mod error;
mod language;
pub mod metrics;
mod phrase;
mod piece;
mod prior;
mod scorer;
pub mod text;
mod word;

pub use error::{Error, Result};
pub use language::Language;
pub use phrase::{Choice, Orientation, Orientations};
pub use piece::Piece;
pub use prior::{Columns, Prior, Step};
pub use scorer::{Arena, Cursor, Scorer, State};
pub use word::{Word, words};
