//! What is wrong with a draft that keeps its constraints: its meaning, its form of address or its length.

use lichen_core::text::without_emphasis;
use lichen_decoding::{Alternative, Sentence};
use lichen_formats::Pair;
use lichen_memory::{Formality, copied_sentences, in_style, with_agreement};
use lichen_quality::{Adequacy, Fault, validate};

use super::{Pipeline, Scope};

/// What a reviewer would have to mend in a draft.
#[derive(Clone, Default)]
pub struct Verdict {
    /// Each way in which the draft does not say what its source says, or addresses its reader wrongly.
    pub faults: Vec<Fault>,
    /// The form of address that the draft has and should not.
    pub wrong_address: Option<Formality>,
    /// Whether the draft is over its length limit.
    is_too_long: bool,
}

impl Verdict {
    pub fn is_clean(&self) -> bool {
        self.faults.is_empty() && !self.is_too_long
    }
}

impl Pipeline<'_> {
    /// Judges a draft of a sentence, whose text without its pairs of tags is `source`.
    pub(super) fn judge(&self, sentence: &Sentence, source: &str, found: &Alternative) -> Verdict {
        let draft = &found.text;
        if self.scope != Scope::Everything || self.memory.is_tokenized {
            return Verdict::default();
        }
        let plain = without_emphasis(draft).0;

        let adequacy =
            Adequacy { memory: self.memory, network: self.validator.preferences.and_then(|one| one.network) };
        let mut faults = adequacy.faults(sentence, source, &plain, found);
        // A network that is at a loss copies its source, in which every word is then accounted for.
        let pair = || Pair { source: source.to_owned(), target: plain.clone(), ..Pair::default() };
        if adequacy.network.is_some() && plain == source && copied_sentences(&[pair()], &self.memory.languages)[0] {
            faults.push(Fault { message: "it is the source again".into(), ..Fault::default() });
        }
        let language = &self.memory.languages.to;
        let finished = self.reworded(sentence, draft);
        // The "dir" of a source is a folder, and no pronoun.
        let is_shown =
            |other: &Formality| other.is_shown_in(&finished, language) && !other.is_shown_in(source, language);
        let wrong = self.formality().map(Formality::other).filter(is_shown);
        faults.extend(
            wrong.map(|wrong| Fault { message: format!("its form of address is {wrong}"), ..Fault::default() }),
        );
        Verdict { faults, wrong_address: wrong, is_too_long: self.is_too_long(sentence, &finished) }
    }

    pub(super) fn is_too_long(&self, sentence: &Sentence, draft: &str) -> bool {
        sentence.max_length.is_some_and(|most| draft.chars().count() > most)
    }

    /// A draft in the project's style and form of address, and with its articles in agreement, as far as rules can make it so.
    pub(super) fn reworded(&self, sentence: &Sentence, draft: &str) -> String {
        let styled = (self.scope == Scope::Everything).then(|| in_style(self.memory, &sentence.text, draft)).flatten();
        let mut text = styled.unwrap_or_else(|| draft.to_owned());
        text = self
            .formality()
            .and_then(|one| one.imposed(&sentence.text, &text, &self.memory.languages.to))
            .unwrap_or(text);
        if self.scope == Scope::Everything {
            text = with_agreement(self.memory, &sentence.text, &text);
        }
        // A term such as "Ihr Konto" stays as the glossary has it.
        let breaks_a_term = text != draft && validate(sentence, &text).len() > validate(sentence, draft).len();
        if breaks_a_term { draft.to_owned() } else { text }
    }

    fn formality(&self) -> Option<Formality> {
        match self.scope {
            Scope::Everything => self.memory.formality(),
            Scope::WithoutMemory => self.memory.stated_formality,
            // What a translator has typed stays as it is.
            Scope::Completion => None,
        }
    }
}
