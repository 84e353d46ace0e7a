//! Drafts the untranslated messages of a gettext catalogue.

use std::path::Path;

use lichen_core::text::{Format, same_directives};
use lichen_core::{Error, Result};
use lichen_formats::{Catalogue, Message, PluralForms, Suggestion, sample_number};
use rayon::prelude::*;

use crate::agreement::Plural;
use crate::memory::Request;
use crate::{Console, Engine, Options, Origin, Translation};

/// How many messages were filled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Drafted {
    pub messages: usize,
    /// Of those, the exact matches.
    pub from_memory: usize,
}

impl Engine {
    pub fn draft(&self, catalogue: &mut Catalogue, options: Options, console: Console) -> Result<Drafted> {
        self.check_takes_raw_text(catalogue.path())?;
        catalogue.check_language(&self.to)?;
        let rule = catalogue.prepare_for(&self.to, self.plural_forms.clone())?;
        let wanted = catalogue.untranslated();
        let (indices, requests): (Vec<usize>, Vec<Vec<Request>>) =
            wanted.map(|(index, message)| (index, requests(message, &rule))).unzip();
        let counts: Vec<usize> = requests.iter().map(Vec::len).collect();
        let mut translations = self.drafts(&requests.concat(), options, console)?.into_iter();
        let mut drafted = Drafted { messages: indices.len(), from_memory: 0 };
        for (index, count) in indices.into_iter().zip(counts) {
            let forms: Vec<_> = translations.by_ref().take(count).collect();
            drafted.from_memory += usize::from(forms.iter().all(|form| form.0 == Origin::Memory));
            let (texts, notes): (Vec<_>, Vec<_>) = forms.into_iter().map(|(_, form)| (form.text, form.note)).unzip();
            let least = notes.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0));
            catalogue.set_draft(index, texts, least.map(|note| note.1));
        }
        Ok(drafted)
    }

    /// With a progress bar, and a notice of each that goes against the glossary.
    pub(crate) fn drafts(
        &self,
        requests: &[Request],
        options: Options,
        console: Console,
    ) -> Result<Vec<(Origin, Suggestion)>> {
        let found =
            self.answer(requests, Options { runners_up: options.notes, ..options }, &console.bar("Drafting", 0))?;
        found.iter().zip(requests).for_each(|(one, request)| one.report(format_args!("{:?}", request.text), console));
        let suggest = |(mut one, request): (Translation, &Request)| {
            let note = options.notes.then(|| self.assess(request.text, &one));
            (one.origin, Suggestion { text: one.alternatives.swap_remove(0).text, note })
        };
        Ok(found.into_par_iter().zip(requests).map(suggest).collect())
    }

    pub(crate) fn check_takes_raw_text(&self, file: &Path) -> Result<()> {
        let problem = "this engine takes tokenized text, and cannot keep placeholders; build one without --tokenized";
        if self.is_tokenized() { Err(Error::in_file(file, problem)) } else { Ok(()) }
    }
}

/// One for each form. gettext holds every form to `msgid_plural`'s directives, so `msgid` is used only where it may be.
pub(crate) fn requests<'a>(message: &'a Message, rule: &PluralForms) -> Vec<Request<'a>> {
    let format = Format::from_po_flags(&message.flags);
    let singular = Request { text: &message.source, format, context: message.context.as_deref(), ..Request::default() };
    let Some(plural) = &message.source_plural else { return vec![singular] };
    let request = |form: usize| {
        let is_lone_number = !rule.covers_many(form);
        let is_singular = form == rule.singular_form()
            && rule.count() > 1
            && same_directives(plural, singular.text, format, is_lone_number);
        Request {
            text: if is_singular { singular.text } else { plural },
            plural_form: Some(form),
            plural: sample_number(&Vec::from_iter(rule.numbers(form))).map(|sample| Plural {
                sample,
                counterpart: if is_singular { plural } else { singular.text },
                is_borrowed: sample == 1 && !is_singular,
            }),
            is_lone_number,
            ..singular
        }
    };
    (0..rule.count()).map(request).collect()
}

impl std::fmt::Display for Drafted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let messages = lichen_core::counted(self.messages, "message");
        write!(formatter, "Drafted {messages}, {} by exact match. Each is flagged fuzzy for review", self.from_memory)
    }
}
