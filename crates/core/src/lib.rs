//! Text, ids, metrics and the traits that join Lichen's parts.

mod error;
mod language;
pub mod metrics;
mod piece;
pub mod text;

pub use error::{Error, Result};
pub use language::Language;
pub use piece::Piece;
