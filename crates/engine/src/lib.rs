//! The engine: the translation pipeline and the build, as wiring between the crates that do the work.
//!
//! Start at [`Engine`], and then read `pipeline/mod.rs`, which has the way that every text takes.

mod build;
mod catalogue;
mod check;
mod compare;
mod completion;
mod document;
mod engine;
mod forms;
mod live;
mod llm;
mod mbr;
mod models;
mod pipeline;
mod review;
#[cfg(test)]
mod tests;

pub use build::{Architecture, BuildConfig, GateRequest, build, prepare_for};
pub use check::{Checker, DEFAULT_THRESHOLD, FindingKind, Problem, Translated};
pub use compare::{Comparison, Entrants, compare};
pub use completion::complete;
pub use document::draft_file;
pub use engine::Engine;
pub use forms::{FormDraft, draft_forms, is_valid_draft};
pub use lichen_decoding::{Alternative, Method, Options, Translation};
pub use lichen_hub::{BaseRequest, Listing, list as list_bases, listed_pairs};
pub use lichen_llm::{Llm, LlmCounts, LlmSettings};
pub use lichen_memory::{Entry, Formality, GlossaryEntry, Rank, Request, background_paths, check_export, export_tmx};
pub use lichen_neural::{Device, Lockstep, Precision};
pub use lichen_nmt::{Forced, LexiconSource, train_general_gate};
pub use lichen_quality::{Violation, check_markup};
pub use lichen_smt::{Objective, Tuning, draw_derivation};
pub use lichen_store::{Correction, Destination, EngineFolder, Existing, Info, Learned};
pub use live::LiveEngine;
pub use models::{open_folder, verify_folder};
pub use review::{Proposal, Review, Segment, StoredDraft, most_instructive, propose};
