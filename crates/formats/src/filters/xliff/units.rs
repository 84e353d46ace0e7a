//! An XLIFF file and its source as messages, and the writing of chosen ones.

use std::collections::HashMap;

use lichen_core::{LanguagePair, Result};

use super::record::{Matching, Record, is_slot};
use super::{Xliff, fill, notes, set_attributes, template};
use crate::Changes;
use crate::codes::Part;
use crate::document::bilingual::{Bilingual, Filling, Keys, Message, Messages, Prepared, Slot, Text};
use crate::document::{FilePair, PassageInfo, Plan, Syntax};
use crate::draft_mark::signed;
use crate::xliff::{Segment, State, Unit, for_each_unit};
use crate::xml::Xml;

impl Bilingual for Xliff {
    fn messages(&self, files: FilePair) -> Result<Messages> {
        let matching = Matching::new(files)?;
        let mut keys = Keys::default();
        let mut key = |record: &Record| {
            let name = record.name.as_deref().unwrap_or(&record.id);
            keys.unique([matching.has_files.then_some(&*record.file_name), Some(name)])
        };
        let mut messages = Messages { has_review_mark: true, ..Messages::default() };
        for (original, own) in &matching.units {
            let wording = original.wording().filter(|_| matching.has_wording).cloned();
            messages.live.push(Message { key: key(original), ..message(original, own.as_ref(), wording) });
        }
        messages.obsolete.extend(matching.obsolete.iter().map(|record| Message {
            key: key(record),
            source: record.sources(),
            translation: record.targets(),
            is_unreviewed: record.is_unreviewed(),
            ..Message::default()
        }));
        Ok(messages)
    }

    fn prepared(&self, files: FilePair, changes: &Changes) -> Result<Option<Prepared>> {
        Ok(Some(Prepared { text: template::prepared(files, changes)?, ..Prepared::default() }))
    }

    fn fill(&self, plan: &mut Plan, languages: &LanguagePair, fillings: Vec<Filling>) -> Result<()> {
        let mut fillings: HashMap<usize, Filling> = fillings.into_iter().map(|one| (one.start, one)).collect();
        let mut xml = Xml::of_text(plan.path, plan.text);
        let root = xml.root()?;
        let mut named = None;
        for_each_unit(&mut xml, root, |unit| {
            let Some(filling) = fillings.remove(&unit.element.span.start) else { return Ok(()) };
            let [_, attribute] = unit.language_attributes();
            let header = unit.header.span.start;
            // Version 2 allows no target until the language is named.
            if unit.header.get(attribute).is_none() && named.replace(header) != Some(header) {
                set_attributes(plan, unit.header, &[(attribute, &languages.to.tag())]);
            }
            fill_unit(plan, &unit, filling)
        })
    }
}

/// A unit of the source, with what the translation's `own` has. `wording` stands in for the source's one segment.
fn message(original: &Record, own: Option<&Record>, wording: Option<Text>) -> Message {
    let outdated = own.filter(|own| own.differs_from(original));
    let translation = own.map(Record::targets).unwrap_or_default();
    let info =
        PassageInfo { at: own.map_or(0, |own| own.start), context: original.name.clone(), ..PassageInfo::default() };
    // A translation may be cut into other segments than its source is.
    let model = own.filter(|_| outdated.is_none()).unwrap_or(original);
    let aligned = own.filter(|own| own.segments.len() == model.segments.len());
    let slot = |(place, source): (usize, Text)| {
        let segment = aligned.map(|own| &own.segments[place]);
        Slot {
            source: wording.clone().filter(|_| model.segments.len() == 1).unwrap_or(source),
            info: info.clone(),
            target: segment.and_then(|segment| segment.target.clone()),
            old_source: segment.filter(|_| outdated.is_some()).map(|segment| segment.source.clone()),
            is_missing: segment.filter(|_| outdated.is_none()).map_or(translation.is_empty(), |one| one.is_missing),
        }
    };
    Message {
        key: String::new(),
        line: original.line,
        start: own.map(|own| own.start),
        comment: original.comment.clone(),
        max_length: original.max_length,
        slots: model.sources().into_iter().enumerate().map(slot).collect(),
        source: wording.map_or_else(|| original.sources(), |text| vec![text]),
        is_unreviewed: own.is_some_and(Record::is_unreviewed),
        previous_source: outdated.filter(|_| !translation.is_empty()).map(Record::sources),
        translation,
    }
}

fn fill_unit(plan: &mut Plan, unit: &Unit, filling: Filling) -> Result<()> {
    let has_drafts = filling.has_drafts();
    let Filling { slots, passages, is_approved, note, .. } = filling;
    let mut slots = slots.into_iter();
    let contents = fill(plan, unit, unit.segments(), &mut |_, _, segment: &Segment, has_no_place| {
        let is_confirmed = matches!(segment.state, State::Translated | State::Finished);
        let draft = if is_slot(segment) { slots.next().flatten().filter(|_| !has_no_place) } else { None };
        let changes_state = is_slot(segment) && is_confirmed != is_approved && (is_approved || !has_drafts);
        let target = segment.target.as_ref().filter(|target| changes_state && !target.element.inner.is_empty());
        let content = draft.or(target.map(|target| vec![Part::Copied(target.element.inner.clone())]));
        Ok((content, is_approved))
    })?;
    if !is_approved && unit.element.has_value("approved", &["yes"]) {
        set_attributes(plan, unit.element, &[("approved", "")]);
    }
    if let Some(note) = note.filter(|_| has_drafts && !is_approved) {
        plan.notes[passages.start] = Some((0.0, plan.escaped(Syntax::Xml, &signed(&note), Default::default())));
    }
    if has_drafts || is_approved {
        notes::set_note(plan, unit, passages, contents);
    }
    Ok(())
}
