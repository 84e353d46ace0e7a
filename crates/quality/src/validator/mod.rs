//! The one validator. It finds a source's [constraints](Constraint), and says which of them a translation breaks.
//!
//! It judges drafts in the repair loop, stored matches before they are used, and a translator's text in the workbench.

mod markup;
#[cfg(test)]
mod tests;
mod wording;

use lichen_core::text::Format;
use lichen_decoding::{Constraint, ConstraintKind, Sentence, plain};
use lichen_memory::{Glossary, Memory, Preferences, Request};
use serde::Serialize;

pub use self::markup::markup_constraints;
use crate::numbers;

/// One way in which a translation goes against its source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    /// What is wrong, for a reviewer.
    pub message: String,
    /// Whether the file would be invalid with this translation. Any other violation is the translator's to overrule.
    pub is_fatal: bool,
    /// A placeholder or a tag whose insertion would mend the translation.
    pub missing: Option<String>,
    /// The kind of constraint that is broken.
    #[serde(skip)]
    pub kind: ConstraintKind,
    /// The index of the broken constraint, if a search that enforces it could mend the translation.
    #[serde(skip)]
    pub constraint: Option<usize>,
}

impl Violation {
    /// A violation that no insertion and no search would mend.
    pub fn new(kind: ConstraintKind, message: impl Into<String>, is_fatal: bool) -> Self {
        Self { message: message.into(), is_fatal, missing: None, kind, constraint: None }
    }
}

/// Finds the constraints that an engine puts on a text.
#[derive(Clone, Copy)]
pub struct Validator<'a> {
    /// The memory, which shows how the project marks accelerators.
    pub memory: &'a Memory,
    /// The terms that a translation must use or avoid.
    pub glossary: &'a Glossary,
    /// The words that corrections prefer. They bind the engine's own drafts, and not what a person has written.
    pub preferences: Option<Preferences<'a>>,
}

impl Validator<'_> {
    /// A text's placeholders and tags, and then its constraints on words in their order.
    pub fn constraints(&self, text: &str, format: Format) -> Vec<Constraint> {
        [markup_constraints(text, format), self.wording(&plain(text, self.memory.is_tokenized).0, format)].concat()
    }

    /// The terms, preferences and numbers of a text, in order. Where two overlap, the first of those kinds wins.
    pub fn wording(&self, words: &str, format: Format) -> Vec<Constraint> {
        let mut found = self.glossary.find(words, format);
        let preferred = self.preferences.iter().flat_map(|preferences| preferences.find(words, format));
        let numbers = if self.memory.is_tokenized { Vec::new() } else { numbers::find(words, format) };
        for one in
            preferred.chain(numbers.into_iter().map(|range| Constraint::kept(ConstraintKind::Number, words, range)))
        {
            if found.iter().all(|other| other.range.end <= one.range.start || one.range.end <= other.range.start) {
                found.push(one);
            }
        }
        found.sort_by_key(|one| one.range.start);
        found
    }

    /// The violations of a whole message's translation, whose words are compared without their accelerators.
    pub fn check(&self, request: Request, translation: &str) -> Vec<Violation> {
        if translation.trim().is_empty() {
            return vec![Violation::new(ConstraintKind::Placeholder, "the translation is empty", true)];
        }
        let mut all = check_markup(request, translation);
        let [source, target] = &self.memory.conventions().unmarked(request.text, translation);
        all.extend(wording::violations(
            Request { text: source, ..request },
            &self.constraints(source, request.format),
            target,
        ));
        all.dedup_by(|one, other| one.constraint.is_some() && one.message == other.message);
        all
    }
}

/// The violations of a sentence's draft, with those of placeholders and tags first.
pub fn validate(sentence: &Sentence, draft: &str) -> Vec<Violation> {
    let request = Request { format: sentence.format, ..Request::new(&sentence.text) };
    [markup::violations, wording::violations]
        .iter()
        .flat_map(|check| check(request, &sentence.constraints, draft))
        .collect()
}

/// The violations of a translation's placeholders and tags alone, which need no engine to find.
pub fn check_markup(request: Request, translation: &str) -> Vec<Violation> {
    markup::violations(request, &markup_constraints(request.text, request.format), translation)
}
