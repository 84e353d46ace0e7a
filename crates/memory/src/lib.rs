//! The translation memory and the glossary: exact and fuzzy matches, terms, and the words that corrections prefer.

mod agreement;
mod background;
mod conventions;
mod declension;
mod entry;
mod export;
mod formality;
mod genders;
mod glossary;
mod held_out;
mod import;
mod layer;
mod lookup;
mod memory;
mod pages;
mod pairs;
mod paradigms;
mod plural;
mod preferences;
mod request;
mod style;
mod words;

pub use agreement::with_agreement;
pub use background::{background_paths, read_backgrounds};
pub use conventions::{Conventions, without_positions};
pub use entry::{Entry, Rank, key};
pub use export::{check_export, export_tmx};
pub use formality::Formality;
pub use glossary::{Glossary, GlossaryEntry};
pub use held_out::unusual_entries;
pub use import::{Import, copied_sentences, read_catalogue};
pub use layer::LayerFiles;
pub use lichen_symbolic::sharding::Sharding;
pub use lookup::{context_fit, lone_term, near_exact_matches, related_matches};
pub use memory::Memory;
pub use pages::json_lines;
pub use pairs::{MIN_TO_COMPARE, MIN_TO_TUNE, SentencePair, TrainingJob, set_aside};
pub use paradigms::Paradigms;
pub use plural::{Plural, with_count_for_one};
pub use preferences::{PreferenceCache, Preferences};
pub use request::{Request, with_edges_of};
pub use style::in_style;
pub use words::{
    ForcedDecoder, ForcedWord, MARKERS, MAX_COMPARED_WORDS, Meaning, Word, WordPair, WordReader, is_content,
    singular_of,
};
