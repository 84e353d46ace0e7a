//! One language's messages, across all the files, as segments.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use lichen_core::{Error, Language, LanguagePair, Result};
use lichen_engine::{Request, Segment, StoredDraft};
use lichen_formats::{Target, Unit};

use super::ProjectReview;
use super::stamps::Stamps;
use crate::lock::{Checksum, DraftRecord, OldPair};
use crate::state::{Assessment, State};
use crate::survey::Survey;
use crate::translation::Translation;

/// A language's segments as the files had them at one moment.
pub struct Queue {
    /// The project's source language, and this one.
    pub languages: LanguagePair,
    /// The segments, by file and then in the source's order.
    pub segments: Arc<[Segment]>,
    /// What is wrong with the files whose messages are left out.
    pub errors: Vec<Error>,
    /// The messages by their [names](message_name).
    pub(super) messages: HashMap<String, Message>,
    stamps: Stamps,
}

/// What a message was when it was read.
pub(super) struct Message {
    /// The checksums of its source and its translation.
    pub checksums: [Checksum; 2],
    pub segments: Range<usize>,
}

/// A short name for a message, which is the same in every language.
pub(super) fn message_name(translation: &Translation, unit: &Unit) -> String {
    let identity = [translation.file.name.as_bytes(), unit.key.as_bytes()].join(&0);
    format!("{:016x}", twox_hash::XxHash3_64::oneshot(&identity))
}

pub(super) fn checksums(unit: &Unit) -> [Checksum; 2] {
    [Checksum::of(&unit.source), Checksum::of(&unit.translation)]
}

impl ProjectReview {
    /// Reads one language's files.
    pub fn queue(&self, language: &Language) -> Result<Queue> {
        let project = self.project_for(language)?;
        // A change during the reading must be noticed afterwards.
        let stamps = Stamps::of_all(&project);
        let Survey { translations, errors, .. } = Survey::of_language(&project, language)?;
        let (mut segments, mut messages) = (Vec::new(), HashMap::new());
        for mut translation in translations {
            let units = std::mem::take(&mut translation.units);
            for (unit, assessment) in units.into_iter().zip(&translation.assessments) {
                let (name, checksums, first) = (message_name(&translation, &unit), checksums(&unit), segments.len());
                if !unit.source.is_empty() && assessment.state != State::Unpaired {
                    segments.extend(segments_of(&translation, &name, unit, assessment));
                    messages.insert(name, Message { checksums, segments: first..segments.len() });
                }
            }
        }
        let languages = LanguagePair { from: project.settings.source_language.clone(), to: language.clone() };
        Ok(Queue { languages, segments: segments.into(), errors, messages, stamps })
    }
}

impl Queue {
    /// Whether some file has changed since the queue was read.
    pub fn is_outdated(&self) -> bool {
        self.stamps.are_outdated()
    }

    /// All the segments of the message that a segment is a form of.
    pub fn forms_of(&self, id: &str) -> &[Segment] {
        let message = id.split_once('.').and_then(|(name, _)| self.messages.get(name));
        &self.segments[message.map_or(0..0, |message| message.segments.clone())]
    }
}

/// The form that an app shows in place of one which a translator has done without. That is the last of its choice, whose
/// source the forms that a language adds have too.
pub(super) fn default_form(unit: &Unit, at: usize) -> Option<usize> {
    let source = |at: usize| Request::of_form(&unit.forms[at]).text;
    let translated =
        (0..unit.forms.len()).filter(|&other| unit.forms[other].pair.is_some() && unit.forms[other].has_words());
    translated.max_by_key(|&other| source(other) == source(at))
}

/// The text of that form, or else the message's only text.
pub(super) fn fallback(unit: &Unit, at: usize) -> Option<String> {
    default_form(unit, at)
        .and_then(|form| Some(&unit.forms[form].pair.as_ref()?.target))
        .or(unit.translation.texts.first().filter(|_| unit.translation.texts.len() == 1))
        .cloned()
}

/// A segment for each form that has words, unless a translator has given the message wholly other forms than its source has.
fn segments_of(translation: &Translation, name: &str, unit: Unit, assessment: &Assessment) -> Vec<Segment> {
    let wanted = assessment.wanted_forms(&unit);
    let fallbacks = Vec::from_iter(unit.forms.iter().enumerate().map(|(at, form)| match &form.pair {
        Some(pair) => Some(pair.target.clone()),
        None => fallback(&unit, at),
    }));
    let Unit { key, line, comment, max_length, forms, is_unreviewed, .. } = unit;
    let (state, count) = (assessment.state, forms.len());
    let source_file = translation.file.source.as_ref().unwrap_or(translation.path);
    let in_file =
        assessment.record.as_ref().filter(|_| matches!(state, State::Drafted | State::Outdated | State::Stale));
    let shown = forms
        .into_iter()
        .enumerate()
        .filter(|(at, form)| form.has_words() && (fallbacks[*at].is_some() || wanted[*at]));
    let segment = |(at, form): (usize, lichen_formats::Form)| {
        let has_draft = |record: &&DraftRecord| record.draft.get(at).is_some_and(Option::is_some);
        let paired = form.pair.as_ref().map(|pair| pair.target.clone());
        let text = paired.or_else(|| fallbacks[at].clone().filter(|_| !form.is_missing)).unwrap_or_default();
        let stored = |record: &DraftRecord, text| StoredDraft {
            text,
            confidence: f32::from(record.confidence) / 100.0,
            problem: record.problem.clone(),
        };
        let mut segment = Segment::of_form(format!("{name}.{at}"), form);
        segment.is_stale = matches!(state, State::Stale | State::Outdated);
        match (assessment.waiting.as_ref().filter(has_draft), in_file.filter(has_draft)) {
            (Some(record), _) => segment.draft = record.draft[at].clone().map(|text| stored(record, text)),
            (None, Some(record)) => segment.draft = (!wanted[at]).then(|| stored(record, text)),
            (None, None) if state == State::Missing => {}
            (None, None) => segment.target = Target { text, is_confirmed: !wanted[at] && !is_unreviewed },
        }
        let form_of = |texts: &[String]| {
            let own = texts.get(at).filter(|_| texts.len() == count || at == 0);
            own.or(texts.last()).cloned().unwrap_or_default()
        };
        let previous = assessment.previous.as_ref().filter(|_| !segment.target.is_confirmed);
        segment.previous = previous.map(|OldPair { source, translation }| [form_of(source), form_of(translation)]);
        segment.file = Some(translation.path.to_string_lossy().replace('\\', "/"));
        segment.key = Some(key.clone());
        segment.comment = segment.comment.take().or(comment.clone());
        segment.max_length = segment.max_length.or(max_length);
        segment.references.push(format!("{}:{line}", source_file.display()));
        segment
    };
    shown.map(segment).collect()
}
