//! Translation units: a source file and its translation seen message by message, whatever their format.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lichen_core::{LanguagePair, Result};

use super::{Document, Known, Passage};
use crate::{Message, Pair, PluralForms};

/// A source file beside its translation into one language.
#[derive(Clone, Copy)]
pub(crate) struct FilePair<'a> {
    /// The source file. For a bilingual file that has no template, it has the same content as `target`.
    pub source: &'a Document,
    /// The translation. `None` if the language has no file yet.
    pub target: Option<&'a Document>,
    pub languages: &'a LanguagePair,
    pub known: &'a Known,
}

/// The messages of a source file, with what its translation has for each.
#[derive(Default)]
pub struct Units {
    /// The source's messages, in its order. Those that are not to be translated are left out.
    pub units: Vec<Unit>,
    /// The translation's messages that the source does not have.
    pub obsolete: Vec<Obsolete>,
    /// Whether the format can mark a translation as needing review.
    pub has_review_mark: bool,
}

/// One message, with all its plural forms or list items. It is drafted whole or not at all.
#[derive(Default)]
pub struct Unit {
    /// The message's name for people. It is unique in the file, and the same in every language and in every run.
    pub key: String,
    /// The line of the source file on which the message begins, from 1.
    pub line: usize,
    /// The developer's comment.
    pub comment: Option<String>,
    /// The most characters that a translation may have.
    pub max_length: Option<usize>,
    /// The message as the source has it, which is the same for every target language.
    pub source: UnitText,
    /// The message as the translation has it, which does not depend on the source. It is empty if there is none.
    pub translation: UnitText,
    /// The texts that the target language needs.
    pub forms: Vec<Form>,
    /// Whether the translation has the format's mark for review, such as `fuzzy`.
    pub is_unreviewed: bool,
    /// The source that the translation was made for, if the file records another than the present one, as PO's `#|`
    /// does.
    pub previous_source: Option<Vec<String>>,
}

/// What one side of a unit says, without its file's quoting, escapes and layout.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnitText {
    /// Each form or branch, with stand-ins for its inline codes.
    pub texts: Vec<String>,
    /// The names of those codes, by which a change in one is noticed.
    pub codes: String,
}

/// One text of a unit that is translated by itself, such as one plural form of the target language.
pub struct Form {
    /// What is to be translated.
    pub source: FormSource,
    /// The form's present translation, with its source, as a memory would hold the two.
    pub pair: Option<Pair>,
    /// Whether the file needs this form and lacks it. A form can have no `pair` and not be missing, as when a translator
    /// has given a message other branches than its source has.
    pub is_missing: bool,
}

/// The source of a [`Form`].
pub enum FormSource {
    /// A text of a document.
    Passage(Passage),
    /// One form of a gettext message.
    Message {
        /// The message, with its flags.
        message: Message,
        /// The catalogue's plural rule.
        rule: PluralForms,
        /// The n of the form's `msgstr[n]`, which is 0 for a message with no plural.
        form: usize,
    },
}

/// A message of the translation that its source does not have.
#[derive(Default)]
pub struct Obsolete {
    /// The [key](Unit::key) that the message had as a unit.
    pub key: String,
    /// The message's source. It is empty unless the translation's own file holds it.
    pub source: UnitText,
    /// The message's translation.
    pub translation: UnitText,
    /// Whether the translation has the format's mark for review.
    pub is_unreviewed: bool,
}

/// What is to change in a translation. Every other byte of it stays.
#[derive(Default)]
pub struct Changes {
    /// The changes to units, by their places in [`Units::units`].
    pub units: BTreeMap<usize, Change>,
    /// Whether the [obsolete](Units::obsolete) messages are removed.
    pub prunes: bool,
    /// What the units were found with.
    pub known: Known,
}

/// A change to one unit.
#[derive(Clone, Default)]
pub struct Change {
    /// For each of the unit's forms, a new text that [fits](Passage::fits) it, or `None` to leave the form as it is.
    pub forms: Vec<Option<String>>,
    /// The places of those `forms` that the translation does without, whose texts are needed only where a string that
    /// holds several forms is written whole.
    pub fallbacks: Vec<usize>,
    /// Whether the unit is to be without the format's mark for review. If not, it gets the mark.
    pub is_approved: bool,
    /// For a draft that replaces a stale translation, the source of that one, where the format has a place for it.
    pub previous_source: Option<Vec<String>>,
    /// A line of ASCII for the reviewer, where the format has a place for it.
    pub note: Option<String>,
}

impl Form {
    /// Whether the form has anything to translate. If not, it is its own translation.
    pub fn has_words(&self) -> bool {
        match &self.source {
            FormSource::Passage(passage) => passage.has_words,
            FormSource::Message { .. } => true,
        }
    }
}

impl Passage {
    /// A draft that is made a stretch at a time between the inline codes, for when that of the whole does not fit.
    pub fn in_pieces(&self, translate: impl FnOnce(&[&Self]) -> Result<Vec<String>>) -> Result<String> {
        let stretches = Vec::from_iter(self.stretches());
        let mut drafts = translate(&Vec::from_iter(stretches.iter().filter(|one| one.has_words)))?.into_iter();
        let draft = |one: &Self| if one.has_words { drafts.next().unwrap_or_default() } else { one.text.clone() };
        Ok(self.joined(&mut stretches.iter().map(draft)))
    }
}

impl Document {
    /// Says where a file lies that was read from memory, since the folders around it can show its dialect.
    pub fn set_location(&mut self, path: PathBuf) {
        self.location = Some(path);
    }
}

impl UnitText {
    /// The text of some passages, which is empty if all of them are blank.
    pub(crate) fn of<'a>(passages: impl IntoIterator<Item = &'a Passage>) -> Self {
        let mut whole = Self::default();
        for passage in passages {
            let codes = passage.split(&passage.text).into_iter().filter_map(|(_, code)| code);
            whole.codes.extend(codes.flat_map(|(_, code)| [code.key.as_str(), "\n"]));
            whole.texts.push(passage.source().to_owned());
        }
        if whole.texts.iter().all(|text| text.trim().is_empty()) { Self::default() } else { whole }
    }

    /// A checksum that stays the same when a file is only laid out anew, or its forms are put in another order.
    pub fn checksum(&self) -> u32 {
        let of_words = |text: &str| crc32fast::hash(Vec::from_iter(text.split_ascii_whitespace()).join(" ").as_bytes());
        self.texts.iter().map(String::as_str).chain(self.codes.lines()).map(of_words).fold(0, u32::wrapping_add)
    }

    /// Whether there is no text.
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }
}
