//! What the engine is asked to translate.

use lichen_core::text::{Format, same_directives};
use lichen_formats::{Form, FormSource, Message, Passage, PluralForms, sample_number};

use crate::plural::Plural;

/// One text to translate, with what its file says about it.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// The source text, with its tags, placeholders and accelerator.
    pub text: &'a str,
    /// The syntax of the text's placeholders.
    pub format: Format,
    /// What tells equal sources apart, such as gettext's `msgctxt`.
    pub context: Option<&'a str>,
    /// The developer's comment on the text.
    pub comment: Option<&'a str>,
    /// The most characters that the translation may have.
    pub max_length: Option<usize>,
    /// For one form of a plural message, its index as gettext numbers them.
    pub plural_form: Option<usize>,
    /// What the translation must agree with, in a plural form whose wording depends on its number.
    pub plural: Option<Plural<'a>>,
    /// Whether the translation may leave out a count, as in "one file".
    pub is_lone_number: bool,
    /// The passage of a document that the text is. A stored translation must have the same inline codes.
    pub passage: Option<&'a Passage>,
    /// Whether the translation must begin and end with a line break just where the source does, as gettext demands.
    pub is_gettext: bool,
}

impl<'a> Request<'a> {
    /// A request for a text of which nothing else is known.
    pub fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    /// A request for a passage of a document.
    pub fn of_passage(passage: &'a Passage) -> Self {
        Self {
            format: passage.format(),
            context: passage.context(),
            comment: passage.comment(),
            max_length: passage.max_length(),
            plural_form: passage.plural_form().and_then(|form| form.index),
            plural: passage.plural_form().and_then(Plural::of),
            passage: Some(passage),
            ..Self::new(passage.source())
        }
    }

    /// A request for one form of a unit.
    pub fn of_form(form: &'a Form) -> Self {
        match &form.source {
            FormSource::Passage(passage) => Self::of_passage(passage),
            FormSource::Message { message, rule, form } => {
                let all = Self::of_message(message, rule);
                all[(*form).min(all.len() - 1)]
            }
        }
    }

    /// A request for each form of a catalogue's message.
    ///
    /// gettext holds every form to the directives of `msgid_plural`, so `msgid` is the source only where that is safe.
    pub fn of_message(message: &'a Message, rule: &PluralForms) -> Vec<Self> {
        let format = Format::from_po_flags(&message.flags);
        let singular = Self {
            format,
            context: message.context.as_deref(),
            comment: message.comment.as_deref(),
            max_length: message.max_length(),
            is_gettext: true,
            ..Self::new(&message.source)
        };
        let Some(plural) = &message.source_plural else { return vec![singular] };
        let request = |form: usize| {
            let is_lone_number = !rule.covers_many(form);
            let is_singular = form == rule.singular_form()
                && rule.count() > 1
                && same_directives(plural, singular.text, format, is_lone_number);
            Self {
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
}

/// A translation with the white space that its source begins and ends in.
pub fn with_edges_of(source: &str, target: &str) -> String {
    [&source[..source.len() - source.trim_start().len()], target.trim(), &source[source.trim_end().len()..]].concat()
}
