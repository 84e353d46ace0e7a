//! Text, ids, metrics and the traits that join Lichen's parts.

mod abort;
mod budget;
mod cancellation;
pub mod conformance;
mod error;
mod fusion;
mod graph;
mod language;
pub mod metrics;
mod phrase;
mod piece;
mod prior;
mod progress;
mod record;
mod replace;
mod scorer;
pub mod text;
mod visible;
mod vocabulary;
mod word;
mod word_list;

pub use abort::{abort, catch_abort};
pub use budget::{Budget, Deadline};
pub use cancellation::{Cancellation, checkpoint};
pub use error::{Error, Result, counted, read_file};
pub use fusion::{Candidate, Counts, FusionMethod};
pub use graph::{Edge, Graph, Transition, Trellis};
pub use language::{Closeness, Language, LanguagePair, Nearness, Notation, Profile, Words, is_negation};
pub use phrase::{Orientation, Orientations, Pattern, Rule, TranslationOption};
pub use piece::Piece;
pub use prior::{Columns, Prior, Step};
pub use progress::{Event, Progress, Reporter, Task, Unit};
pub use record::{Fingerprint, Record, Setting};
pub use replace::replace_file;
pub use scorer::{Arena, Cursor, Scorer, State, force_decode, likeliest};
pub use vocabulary::Vocabulary;
pub use word::{Word, words};
pub use word_list::WordList;

/// The dot product of two vectors, over the length of the shorter.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
