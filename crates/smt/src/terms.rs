//! Leaves a glossary's term only the choices that keep to it, and adds the glossary's own.

use lichen_core::{TranslationOption, Word};

use super::PhraseSystem;
use super::text::{Source, plain_text};

impl PhraseSystem {
    /// A word that the system lacks gets a number past those of the sentence's.
    pub(super) fn keep_to_terms(&self, source: &Source, sentence: &[Word], choices: &mut Vec<TranslationOption>) {
        let mut next = self.words.texts().len() + source.words.len();
        for (position, term, targets) in &source.terms {
            let keeps_to_it = |choice: &TranslationOption| {
                let text = plain_text(choice.words.iter().filter_map(|&word| self.text(word)));
                let is_alone = source.terms.iter().all(|other| other.0 == *position || !choice.span.contains(&other.0));
                is_alone && !term.is_kept && term.is_used_in(&text, 1)
            };
            choices.retain(|choice| !choice.span.contains(position) || keeps_to_it(choice));
            let span = *position..position + 1;
            for target in targets {
                let numbered = target.iter().zip(next..);
                let words = numbered.map(|(text, own)| self.words.find(text).unwrap_or(Word(own as u32))).collect();
                let links = (0..target.len() as u8).map(|at| [0, at]).collect();
                choices.push(self.with_penalties(TranslationOption {
                    span: span.clone(),
                    words,
                    links,
                    ..self.bare_choice(Word(0))
                }));
                next += target.len();
            }
            if choices.iter().all(|choice| choice.span != span) {
                choices.push(self.copy(*position, sentence[*position]));
            }
        }
    }

    /// The text of a word that `keep_to_terms` numbered.
    pub(super) fn term_word<'a>(&self, source: &'a Source, word: Word) -> Option<&'a str> {
        let at = word.index().checked_sub(self.words.texts().len() + source.words.len())?;
        source.terms.iter().flat_map(|term| &term.2).flatten().nth(at).map(String::as_str)
    }
}
