//! Lichen's note on a drafted unit, by which it later knows its own untouched drafts.

use std::ops::Range;

use super::{FOR_REVIEW, FOR_REVIEW_2, FOR_REVIEW_IN_TRADOS};
use crate::codes::{Note, Part};
use crate::document::bilingual::with_margin;
use crate::document::{Plan, margin};
use crate::draft_mark::Checksums;
use crate::xliff::{Segment, State, Unit};
use crate::xml::Element;

/// A unit's segments, in which each draft that is still just as Lichen wrote it counts as no target.
pub(super) fn reopened_segments<'a>(unit: &Unit<'a>, text: &str) -> Vec<Segment<'a>> {
    let mut segments = unit.segments();
    let note = own_note(unit).map(Element::text).unwrap_or_default();
    let Some(checksums) = Checksums::of_note(&note) else { return segments };
    for (place, segment) in segments.iter_mut().enumerate() {
        let (holder, mark): (_, &[_]) = match segment.record {
            Some(record) if unit.is_version_2() => (Some(record), &FOR_REVIEW_2),
            Some(record) => (Some(record), &FOR_REVIEW_IN_TRADOS),
            None => (unit.element.first("target"), &FOR_REVIEW),
        };
        // A reviewer who sets another state, even one of rejection, has worked on the draft.
        let is_marked = segment.state == State::Unconfirmed
            && holder.is_some_and(|holder| mark.iter().all(|&(name, value)| holder.get(name).unwrap_or("") == value));
        if let Some(target) = segment.target.as_mut().filter(|_| is_marked)
            && checksums.is_untouched(place, &text[target.element.inner.clone()])
        {
            target.pieces.clear();
            segment.state = State::New;
        }
    }
    segments
}

/// The texts of the notes on a unit that are not Lichen's.
pub(super) fn other_notes(unit: &Unit) -> Vec<String> {
    all_notes(unit).map(Element::text).filter(|text| Checksums::of_note(text).is_none()).collect()
}

/// The developer's comment on a unit, which is made of its [other notes](other_notes).
pub(super) fn comment(unit: &Unit) -> Option<String> {
    let notes = other_notes(unit);
    let notes = Vec::from_iter(notes.iter().map(|note| note.trim()).filter(|note| !note.is_empty()));
    (!notes.is_empty()).then(|| notes.join("\n"))
}

/// Notes the drafts of some `passages`, in place of any earlier note of Lichen's, or else where each
/// version's schema has notes. `drafts` has the new content of each segment's target.
pub(super) fn set_note(plan: &mut Plan, unit: &Unit, passages: Range<usize>, drafts: Vec<Option<Vec<Part>>>) {
    let text = plan.text;
    let element = unit.element;
    let prefix = element.name.strip_suffix(element.local_name()).unwrap_or_default();
    let owner = if unit.is_version_2() { "category" } else { "from" };
    let start = format!("<{prefix}note {owner}=\"Lichen\">");
    let end = format!("</{prefix}note>");
    let list = element.first("notes").filter(|_| unit.is_version_2());
    let sibling = match list {
        Some(list) => list.all("note").last(),
        None => element.elements().filter(|one| ["source", "seg-source", "target"].contains(&one.local_name())).last(),
    };
    let content = element.elements().find(|one| ["originalData", "segment", "ignorable"].contains(&one.local_name()));
    let (range, before, after) = match (own_note(unit), sibling, content) {
        (Some(old), ..) => {
            let range = span_of(old, unit, text);
            (range.clone(), text[range.start..old.inner.start].to_owned(), text[old.inner.end..range.end].to_owned())
        }
        (None, Some(Element { span, .. }), _) => {
            (span.end..span.end, margin(text, span.start).to_owned() + &start, end)
        }
        (None, None, Some(Element { span, .. })) => {
            let after = format!("{end}</{prefix}notes>{}", margin(text, span.start));
            (span.start..span.start, format!("<{prefix}notes>{start}"), after)
        }
        (None, None, None) => return,
    };
    let note = Note { passages, drafts, before, after };
    plan.replace(range, vec![Part::Note(note.into())]);
}

/// The span whose removal takes Lichen's note out of a unit, if it has one.
pub(super) fn own_note_span(unit: &Unit, text: &str) -> Option<Range<usize>> {
    own_note(unit).map(|note| span_of(note, unit, text))
}

fn span_of(note: &Element, unit: &Unit, text: &str) -> Range<usize> {
    // Version 2 allows no empty list, so with no new note the list goes too.
    let list = unit.element.first("notes").filter(|list| unit.is_version_2() && list.elements().count() == 1);
    with_margin(text, &list.unwrap_or(note).span)
}

fn all_notes<'a>(unit: &Unit<'a>) -> impl Iterator<Item = &'a Element> {
    unit.element.first("notes").filter(|_| unit.is_version_2()).unwrap_or(unit.element).all("note")
}

fn own_note<'a>(unit: &Unit<'a>) -> Option<&'a Element> {
    all_notes(unit).find(|note| Checksums::of_note(&note.text()).is_some())
}
