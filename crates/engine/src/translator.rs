//! What each method of translating offers to the code that takes messages apart and keeps the guarantees.

use indicatif::ProgressBar;
use lichen_core::text::{Emphasis, Format, breakable, without_emphasis};

use crate::Options;
use crate::agreement::Count;
use crate::glossary::{Force, Term};
use crate::message::{Drafts, Part};

pub trait Translator: Sync + Sized {
    type Sentence: Default + Send + Sync;

    /// Whether a message is taken apart for it.
    fn takes_raw_text(&self) -> bool {
        true
    }

    /// The sentence and whether it has anything to translate, unless it is too long.
    fn read(&self, text: &str, format: Format) -> Option<(Self::Sentence, bool)>;

    /// The text in which terms are found, and the pairs of tags that it had.
    fn plain(&self, text: &str) -> (String, Vec<Emphasis>) {
        match self.takes_raw_text() {
            true => without_emphasis(&breakable(text)),
            false => (lichen_core::words(text).collect::<Vec<_>>().join(" "), Vec::new()),
        }
    }

    /// The gentlest way of insisting on a term that suits it.
    fn least_force(&self) -> Force {
        Force::Offered
    }

    /// Has a placeholder of `text` read as a sample of the numbers that it will print.
    fn set_count(&self, _sentence: &mut Self::Sentence, _text: &str, _format: Format, _count: Count) {}

    /// The same with less faith in the memory, if that is what steers it. The last step is a pretrained network alone.
    fn doubting(&self) -> Option<Self> {
        None
    }

    /// Whether it owes nothing to the memory, as a pretrained network alone does.
    fn is_independent(&self) -> bool {
        false
    }

    /// A sentence that `read` has taken, with the terms of its plain text.
    fn read_with(&self, text: &str, format: Format, terms: &[Term]) -> Option<Self::Sentence>;

    fn translate(&self, parts: &[&Part<Self::Sentence>], options: Options, bar: &ProgressBar) -> Vec<Drafts>;
}
