//! The translation memory and the glossary: exact and fuzzy matches, terms, and the words that corrections prefer.

mod conventions;
mod entry;
mod export;
mod glossary;
mod import;
mod lookup;
mod memory;
mod pairs;
mod paradigms;
mod plural;
mod preferences;
mod request;
mod words;

pub use self::conventions::{Conventions, without_numbers};
pub use self::entry::{Entry, Rank, key};
pub use self::export::{check_export, export_tmx};
pub use self::glossary::{Glossary, GlossaryEntry};
pub use self::import::{Import, read_catalogue};
pub use self::lookup::{lone_term, near_exact_matches};
pub use self::memory::Memory;
pub use self::pairs::{FEWEST_TO_COMPARE, FEWEST_TO_TUNE, SentencePair, TrainingJob, set_aside};
pub use self::paradigms::Paradigms;
pub use self::plural::{Plural, with_count_for_one};
pub use self::preferences::{PreferenceCache, Preferences};
pub use self::request::Request;
pub use self::words::{ForcedDecoder, ForcedWord, MOST_COMPARED, Meaning, Word, WordPair, is_content, singular_of};
