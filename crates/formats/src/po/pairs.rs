//! A catalogue as a translation memory.

use super::{Catalogue, Message, PluralForms};
use crate::{Pair, Tally};

impl Catalogue {
    /// The approved translations, in order. `msgid` goes with the form that n = 1 takes and `msgid_plural` with the
    /// others; where a language has one form, both go with it.
    pub fn pairs(&self) -> Vec<Pair> {
        let rule = self.plural_forms().or_else(|| PluralForms::for_language(&self.language()?)).unwrap_or_default();
        let mut pairs = Vec::new();
        for message in self.messages.iter().filter(|message| !message.is_fuzzy() && !is_empty(message)) {
            let has_one_form = message.translations.len() == 1;
            for (form, target) in message.translations.iter().enumerate().filter(|(_, target)| !target.is_empty()) {
                let is_singular = form == rule.singular_form();
                let singular = Some(&message.source).filter(|_| has_one_form || is_singular);
                let plural =
                    message.source_plural.as_ref().filter(|_| has_one_form || !is_singular || rule.count() == 1);
                pairs.extend(singular.into_iter().chain(plural.filter(|plural| !plural.is_empty())).map(|source| {
                    Pair {
                        context: message.context.clone(),
                        source: source.clone(),
                        target: target.clone(),
                        plural_form: message.source_plural.is_some().then_some(form),
                        ..Pair::default()
                    }
                }));
            }
        }
        pairs
    }

    /// How many entries [`Catalogue::pairs`] leaves out, by reason. Each is counted once.
    pub fn skipped(&self) -> Tally {
        let mut skipped = Tally::default();
        skipped.add(self.messages.iter().filter(|message| message.is_fuzzy() && !is_empty(message)).count(), "fuzzy");
        skipped.add(self.obsolete, "obsolete");
        skipped.add(self.messages.iter().filter(|message| is_empty(message)).count(), "untranslated");
        skipped
    }
}

fn is_empty(message: &Message) -> bool {
    message.source.is_empty() || message.translations.iter().all(String::is_empty)
}
