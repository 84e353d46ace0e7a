//! The one interface of every decoder.

use lichen_core::Task;
use lichen_core::text::Format;

use crate::constraint::Enforcement;
use crate::drafts::Drafts;
use crate::options::{Options, Trust};
use crate::sentence::Sentence;

/// A decoder that the pipeline can translate with: a network, a phrase system, or a hybrid of the two.
pub trait Translator: Sync {
    /// Whether a sentence has anything to translate, or `None` if it is too long to be translated in one go.
    fn has_words(&self, text: &str, format: Format) -> Option<bool>;

    /// Searches once for each sentence, and advances `task` by one for each. No sentence's drafts depend on the others.
    fn translate(&self, sentences: &[&Sentence], options: Options, task: &Task) -> Vec<Drafts>;

    /// Whether the decoder can search with this much [`Options::trust`] in the memory.
    fn supports(&self, trust: Trust) -> bool {
        trust == Trust::Full
    }

    /// The gentlest way of enforcing a term that works with this translator.
    fn gentlest(&self) -> Enforcement {
        Enforcement::Hinted
    }
}
