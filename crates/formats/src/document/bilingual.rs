//! What the formats share whose files hold sources together with their translations.
//!
//! Such a format implements [`Bilingual`]: it lists its messages, and fills in the chosen ones. Drafting a whole file,
//! its pairs, its units and the changes to them all follow from that.

mod units;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use lichen_core::text::spliced;
use lichen_core::{Language, LanguagePair, Result};
pub(crate) use units::{pairs, units, written};

use super::{Changes, Document, FilePair, HAS_TARGET, Known, PassageInfo, Plan, icu, margin};
use crate::codes::{Fragment, Part};
use crate::input;

/// A text, with its inline codes.
pub(crate) type Text = Vec<Fragment>;
/// What is to stand in the place of a span of a file.
pub(crate) type Edit = (Range<usize>, String);

/// A format whose files hold sources together with their translations.
pub(crate) trait Bilingual {
    /// The source's messages, with what the translation has for each.
    fn messages(&self, files: FilePair) -> Result<Messages>;

    /// The translation with a place for each unit that is to change, and pruned if that is asked for. `None` if it
    /// needs no such change. It is then the source itself if there is no translation.
    fn prepared(&self, _files: FilePair, _changes: &Changes) -> Result<Option<Prepared>> {
        Ok(None)
    }

    /// Plans the edits to `plan.text`, which has a place for each of the messages.
    fn fill(&self, plan: &mut Plan, languages: &LanguagePair, fillings: Vec<Filling>) -> Result<()>;
}

/// A translation that is ready to be filled in.
#[derive(Default)]
pub(crate) struct Prepared {
    pub text: String,
    /// The units that have got a person's earlier translation back, and so need no draft.
    pub restored: HashSet<usize>,
}

/// All that a source and its translation hold.
#[derive(Default)]
pub(crate) struct Messages {
    pub live: Vec<Message>,
    /// The messages that only the translation has. They have no slots.
    pub obsolete: Vec<Message>,
    pub has_review_mark: bool,
}

/// A message, whose fields mean what those of a [`Unit`](super::Unit) do.
#[derive(Default)]
pub(crate) struct Message {
    pub key: String,
    pub line: usize,
    /// Where the message starts in the translation, if that has it.
    pub start: Option<usize>,
    pub comment: Option<String>,
    pub max_length: Option<usize>,
    pub source: Vec<Text>,
    pub translation: Vec<Text>,
    pub slots: Vec<Slot>,
    pub is_unreviewed: bool,
    pub previous_source: Option<Vec<Text>>,
}

/// A place for one string of a translation, such as a plural form. If it is an ICU message, it has several passages.
#[derive(Default)]
pub(crate) struct Slot {
    pub source: Text,
    pub info: PassageInfo,
    pub target: Option<Text>,
    /// The source beside the target in the translation's own file, if that is another than `source`.
    pub old_source: Option<Text>,
    pub is_missing: bool,
}

/// What is to be written for one message.
#[derive(Default)]
pub(crate) struct Filling {
    /// Where the message starts in the translation.
    pub start: usize,
    /// The new content of each slot, or `None` for one that stays.
    pub slots: Vec<Option<Vec<Part>>>,
    /// The places of that content's passages in the plan.
    pub passages: Range<usize>,
    pub is_approved: bool,
    pub previous_source: Option<Vec<String>>,
    pub note: Option<String>,
}

impl Filling {
    /// Whether any slot gets a new text.
    pub fn has_drafts(&self) -> bool {
        self.slots.iter().any(Option::is_some)
    }

    /// Whether every slot gets a new text.
    pub fn is_whole(&self) -> bool {
        self.slots.iter().all(Option::is_some)
    }
}

impl Message {
    /// Adds the passages of one of the message's slots to a plan, and returns what is written for them.
    fn planned(&self, plan: &mut Plan, slot: &Slot, text: &Text) -> Result<Vec<Part>> {
        let info = PassageInfo { comment: self.comment.clone(), max_length: self.max_length, ..slot.info.clone() };
        icu::message(plan, text.clone(), info)
    }
}

/// Plans a draft for each slot that a file lacks.
pub(crate) fn read(format: &impl Bilingual, plan: &mut Plan, languages: &LanguagePair) -> Result<()> {
    let messages = own_messages(format, plan.document, languages)?;
    plan.is_marked = messages.has_review_mark;
    let mut fillings = Vec::new();
    for message in &messages.live {
        let Some(start) = message.start else { continue };
        if plan.document.not_in_source.contains(&start) {
            plan.kept.add(1, "that the source no longer has");
        } else if message.slots.iter().all(|slot| !slot.is_missing) {
            plan.kept.add(1, HAS_TARGET);
        } else {
            let first = plan.passages.len();
            let draft = |slot: &Slot| slot.is_missing.then(|| message.planned(plan, slot, &slot.source)).transpose();
            let slots = message.slots.iter().map(draft).collect::<Result<_>>()?;
            fillings.push(Filling { start, slots, passages: first..plan.passages.len(), ..Filling::default() });
        }
    }
    if fillings.is_empty() { Ok(()) } else { format.fill(plan, languages, fillings) }
}

/// The document to draft, given an existing translation that has gained what only `source` had. `changed_sources`
/// counts its messages that people have translated from another text than the source now has.
pub(crate) fn updated(
    format: &impl Bilingual,
    source: &Document,
    mut existing: Document,
    changed_sources: usize,
    languages: &LanguagePair,
) -> Result<Document> {
    let wanted = format.messages(FilePair { source, target: None, languages, known: &Known::default() })?.live;
    let wanted: HashSet<&str> = wanted.iter().map(|message| &*message.key).collect();
    let own = own_messages(format, &existing, languages)?.live;
    existing.not_in_source = own.iter().filter(|one| !wanted.contains(&*one.key)).filter_map(|one| one.start).collect();
    Ok(Document { changed_sources, ..existing })
}

/// The messages of a file that is its own source.
fn own_messages(format: &impl Bilingual, document: &Document, languages: &LanguagePair) -> Result<Messages> {
    format.messages(FilePair { source: document, target: Some(document), languages, known: &Known::default() })
}

impl Document {
    /// A document with this one's name, format and encoding, and another text.
    pub(crate) fn with_text(&self, text: String) -> Self {
        Self { encoding: self.encoding, mark: self.mark.clone(), ..Self::new(&self.path, self.filter, text) }
    }

    /// A stretch of another file, with this one's line ends.
    pub(crate) fn with_own_line_ends(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', input::newline_of(&self.text))
    }
}

/// Gives each message of a file a key of its own.
#[derive(Default)]
pub(crate) struct Keys(HashMap<String, usize>);

impl Keys {
    /// The names joined by `|`, with ` (2)` or a higher number after them if an earlier message has the same.
    pub fn unique<'a>(&mut self, names: impl IntoIterator<Item = Option<&'a str>>) -> String {
        let mut key = Vec::from_iter(names.into_iter().flatten()).join("|");
        while let count @ 2.. = *self.0.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1) {
            key = format!("{key} ({count})");
        }
        key
    }
}

/// Whether a file whose translations are in `language` is the source language's own. Its translations are then the
/// real wording, and its sources may be mere names.
pub(crate) fn is_source_language(language: &Language, languages: &LanguagePair) -> bool {
    language.is_equivalent(&languages.from) && !language.is_equivalent(&languages.to)
}

/// `text` after some edits, which do not overlap. Insertions at one place keep their order.
pub(crate) fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    spliced(text, edits)
}

/// A span together with the white space before it, from the last line break in that.
pub(crate) fn with_margin(text: &str, span: &Range<usize>) -> Range<usize> {
    span.start - margin(text, span.start).len()..span.end
}
