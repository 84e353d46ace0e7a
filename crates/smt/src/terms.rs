//! Enforces glossary terms by filtering and adding translation options.

use lichen_core::{TranslationOption, Word};

use crate::system::PhraseSystem;
use crate::text::{Source, Term, plain_text};

impl PhraseSystem {
    /// Drops the options that cover a term without using it, and adds the glossary's own. A target word that the system
    /// lacks gets a number past those of the sentence's words.
    pub(crate) fn enforce_terms(&self, source: &Source, sentence: &[Word], options: &mut Vec<TranslationOption>) {
        let mut next = self.words.texts().len() + source.words.len();
        for Term { position, constraint, targets } in &source.terms {
            let uses_term = |option: &TranslationOption| {
                let text = plain_text(option.words.iter().filter_map(|&word| self.text(word)));
                let is_alone = source
                    .terms
                    .iter()
                    .all(|other| other.position == *position || !option.span.contains(&other.position));
                is_alone && !constraint.is_kept && constraint.is_used_in(&text, 1)
            };
            options.retain(|option| !option.span.contains(position) || uses_term(option));
            let span = *position..position + 1;
            for target in targets {
                options.push(self.with_penalties(self.text_option(*position, target, next)));
                next += target.len();
            }
            if options.iter().all(|option| option.span != span) {
                options.push(self.copy(*position, sentence[*position]));
            }
        }
    }

    /// The text of a word that `enforce_terms` numbered.
    pub(crate) fn term_word<'a>(&self, source: &'a Source, word: Word) -> Option<&'a str> {
        let at = word.index().checked_sub(self.words.texts().len() + source.words.len())?;
        source.terms.iter().flat_map(|term| &term.targets).flatten().nth(at).map(String::as_str)
    }
}
