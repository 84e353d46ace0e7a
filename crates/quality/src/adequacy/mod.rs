//! Adequacy: whether a draft says what its source says, with nothing dropped and nothing added.
//!
//! The memory's counts account for most words. Each that is left is put to the network by contrastive conditioning
//! (Vamvas and Sennrich, 2022): if the draft is likelier without a source word than with it, the draft has lost that word.

mod contrasts;
mod lexical;
#[cfg(test)]
mod tests;

use std::ops::Range;

use lichen_core::text::{Kind, protected_spans};
use lichen_decoding::{Alternative, ConstraintKind, Sentence};
use lichen_memory::{ForcedDecoder, Meaning, Memory, is_content};

use self::contrasts::{Contrast, contrasts};
use self::lexical::Accounts;
use crate::numbers;

/// The most contrasts that are scored for one sentence, which keeps the time linear in its length.
const MAX_CONTRASTS: usize = 6;

/// One way in which a draft does not say what its source says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fault {
    /// The bytes of a source word that the draft has lost.
    pub lost: Option<Range<usize>>,
    /// A word that a better draft would not have at all.
    pub added: Option<String>,
    /// Whether the draft seems to say something else, and not merely too little or too much. It may be a team's way of
    /// putting things to leave a word out.
    pub is_grave: bool,
    /// What is wrong, for a reviewer.
    pub message: String,
}

/// Tests drafts against their sources.
#[derive(Clone, Copy)]
pub struct Adequacy<'a> {
    /// The pairs whose counts account for words.
    pub memory: &'a Memory,
    /// A pretrained network. Without one, only a lost negation and an added number are found.
    pub network: Option<&'a dyn ForcedDecoder>,
}

impl Adequacy<'_> {
    /// How many of a source's content words the memory's counts and their spelling find in a draft.
    pub fn accounted_words(&self, source: &str, draft: &str) -> usize {
        Accounts::new(self.memory, source, draft).accounted()
    }

    /// The content words of a draft for which the memory's counts and their spelling find nothing in a source.
    pub(crate) fn spare_words(&self, source: &str, draft: &str) -> Vec<Meaning> {
        let accounts = Accounts::new(self.memory, source, draft);
        accounts.unsupported().into_iter().map(|one| one.word.clone()).filter(|word| is_content(word.key)).collect()
    }

    /// The faults of a sentence's draft. `source` is the sentence's plain text, and `draft` has no pairs of tags either.
    /// `found` is the draft as the search gave it.
    pub fn faults(&self, sentence: &Sentence, source: &str, draft: &str, found: &Alternative) -> Vec<Fault> {
        let numbers = numbers::added(source, draft, sentence.format, self.memory).into_iter();
        let mut faults = Vec::from_iter(numbers.map(Fault::added));
        // A name from code, such as `max_size`, can only have come from a match.
        let names = protected_spans(draft, sentence.format).into_iter().filter(|span| span.kind == Kind::Name);
        let names = names.map(|span| &draft[span.range]).filter(|name| name.contains('_') && !source.contains(name));
        faults.extend(names.map(Fault::added));
        let mut accounts = Accounts::new(self.memory, source, draft);
        // A term is the validator's to judge, however strange the network finds it.
        let terms = sentence
            .constraints
            .iter()
            .filter(|one| matches!(one.kind, ConstraintKind::Term | ConstraintKind::Preference));
        terms.for_each(|term| accounts.accept(&term.range));
        faults.extend(accounts.broken_negation(self.network.is_none()));
        let Some(network) = self.network else { return faults };

        let mut contrasts = contrasts(&accounts, &sentence.lost_words, &found.coverage);
        contrasts.truncate(MAX_CONTRASTS);
        if contrasts.is_empty() {
            return faults;
        }
        let variants = contrasts.iter().map(|one| one.pair.each_ref().map(String::as_str));
        let unscored = found.network_log_prob.is_none().then_some([source, draft]);
        let mut scores = Vec::from_iter(found.network_log_prob);
        scores.extend(network.log_probs(&Vec::from_iter(unscored.into_iter().chain(variants))).unwrap_or_default());
        for (Contrast { fault, margin, .. }, score) in contrasts.into_iter().zip(scores.iter().skip(1)) {
            let is_known =
                faults.iter().any(|known| *known == fault || fault.lost.is_some() && known.lost == fault.lost);
            faults.extend((score - scores[0] > margin && !is_known).then_some(fault));
        }
        faults
    }
}

impl Fault {
    fn added(word: &str) -> Self {
        Self {
            lost: None,
            added: Some(word.to_owned()),
            is_grave: true,
            message: format!("it seems to add \"{word}\""),
        }
    }
}
