//! Has a language model revise an engine's drafts, and decides when to believe it.
//!
//! ```text
//! prompt → ask → validate ⇄ ask once more → choose between the answer and the draft
//! ```
//!
//! Start at [`Reviser`].

mod answer;
mod asking;
mod cache;
mod chooser;
mod client;
mod endpoint;
mod evidence;
mod failure;
mod faults;
mod model;
mod prompt;
mod protocol;
mod reviser;
mod settings;
mod trial;

pub use model::{Llm, LlmCounts};
pub use reviser::Reviser;
pub use settings::LlmSettings;
pub use trial::Rival;
