//! Whose work a unit's translation is, and whether it still fits its source. This is where the lock is interpreted.

use lichen_formats::Unit;

use crate::lock::{Checksum, DraftRecord, DraftState, KeyRecords, OldPair, Pairing, Source};

/// What a unit has in its translation's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Nothing, or a copy of the source's sentence.
    Missing,
    /// A person's translation.
    Translated,
    /// A draft that a person has edited or approved.
    Corrected,
    /// A person's translation of an earlier source.
    Stale,
    /// One of Lichen's drafts, untouched.
    Drafted,
    /// One of Lichen's drafts, for an earlier source.
    Outdated,
    /// A text with the format's mark for review that the lock knows nothing of. It is neither learned nor replaced.
    Unreviewed,
    /// The file has another structure than its source at this place, so it is not known what translates the unit.
    Unpaired,
}

/// A unit's state, with the records that still hold.
#[derive(Clone)]
pub struct Assessment {
    pub state: State,
    /// The record of the draft that is in the file, or of its approval.
    pub record: Option<DraftRecord>,
    /// A draft of the present source that is not in the file.
    pub waiting: Option<DraftRecord>,
    /// The earlier source and its translation, for a unit whose source has changed.
    pub previous: Option<OldPair>,
    /// The source that a person's translation was made for.
    pub made_for: Option<Source>,
}

/// What is known of a unit besides its own file.
pub struct Evidence<'a> {
    pub records: &'a KeyRecords,
    pub has_review_mark: bool,
    /// Whether the translation is the source's sentence again.
    pub is_copy: bool,
}

impl Assessment {
    pub fn of(unit: &Unit, evidence: &Evidence) -> Self {
        let source = Checksum::of(&unit.source);
        let mut assessment = Self::of_file(unit, evidence);
        let fits = |record: &&DraftRecord| {
            let wanted = assessment.wanted_forms(unit);
            record.source == source && record.draft.iter().map(Option::is_some).eq(wanted)
        };
        assessment.waiting = evidence.records.in_state(DraftState::Waiting).filter(fits).last().cloned();
        assessment
    }

    fn of_file(unit: &Unit, evidence: &Evidence) -> Self {
        let Evidence { records, has_review_mark, is_copy } = *evidence;
        let source = Checksum::of(&unit.source);
        let text = Checksum::of(&unit.translation);
        let plain = |state| Self { state, record: None, waiting: None, previous: None, made_for: None };
        let human = |state| Self { made_for: Some(Source::of(&unit.source)), ..plain(state) };
        let corrected = || Self { record: Some(DraftRecord::approved(source, text)), ..human(State::Corrected) };
        let stale = |old: &[String]| {
            let previous = Some(OldPair { source: old.to_vec(), translation: unit.translation.texts.clone() });
            Self { previous, ..plain(State::Stale) }
        };
        let of_text = |state| records.in_state(state).filter(move |record| record.translation == Some(text));

        if unit.translation.is_empty() {
            return match unit.forms.iter().any(|form| form.is_missing) {
                true => {
                    let previous = records.drafts.iter().find_map(|record| record.replaces.clone());
                    Self { previous, ..plain(State::Missing) }
                }
                // A draft that is out of sight for now must still be known when it is paired again.
                false => {
                    Self { record: records.in_state(DraftState::Drafted).next().cloned(), ..plain(State::Unpaired) }
                }
            };
        }
        if of_text(DraftState::Approved).any(|record| record.source == source) {
            return corrected();
        }
        let draft = of_text(DraftState::Drafted).max_by_key(|record| record.source == source);
        if let Some(draft) = draft.filter(|draft| draft.source == source || !draft.is_partial()) {
            if has_review_mark && !unit.is_unreviewed {
                return corrected();
            }
            let state = if draft.source == source { State::Drafted } else { State::Outdated };
            let base = if draft.is_partial() { human(state) } else { plain(state) };
            return Self { record: Some(draft.clone()), previous: draft.replaces.clone(), ..base };
        }
        // A block of a page stays in the source language while its draft waits, however short it is.
        let is_unchanged = unit.translation == unit.source;
        if is_copy || is_unchanged && records.in_state(DraftState::Waiting).any(|record| record.replaces.is_none()) {
            return plain(State::Missing);
        }
        let made_for = records.pairings.iter().filter(|pairing| pairing.translation == Some(text));
        let made_for = made_for.map(|pairing| &pairing.source).max_by_key(|old| old.checksum == source);
        if let Some(old) = made_for.filter(|old| old.checksum != source) {
            return Self { made_for: Some(old.clone()), ..stale(&old.texts) };
        }
        // After a run that stopped half way, the file may still have what a recorded draft was to replace.
        let is_replaced = |record: &DraftRecord| {
            record.replaces.as_ref().is_some_and(|old| old.translation == unit.translation.texts)
        };
        let was_drafted =
            records.drafts.iter().any(|record| record.state != DraftState::Waiting && !is_replaced(record));
        match &unit.previous_source {
            _ if was_drafted && made_for.is_none() => corrected(),
            Some(old) => stale(old),
            None if unit.is_unreviewed => Self { made_for: made_for.cloned(), ..plain(State::Unreviewed) },
            None => human(State::Translated),
        }
    }

    /// For each of a unit's forms, whether it needs a draft.
    pub fn wanted_forms(&self, unit: &Unit) -> Vec<bool> {
        let is_own = self.state == State::Drafted && self.record.as_ref().is_some_and(|record| !record.is_partial());
        let is_whole = matches!(self.state, State::Missing | State::Stale | State::Outdated)
            || is_own && unit.forms.iter().any(|form| form.is_missing);
        unit.forms.iter().map(|form| !unit.source.is_empty() && (is_whole || form.is_missing)).collect()
    }

    /// Whether the file lacks a translation of the present source, or a form of one.
    pub fn is_open(&self, unit: &Unit) -> bool {
        self.wanted_forms(unit).contains(&true)
    }

    /// The records from which the same assessment follows. `pairs_blocks` is whether the file is a page.
    pub fn records(&self, unit: &Unit, keeps_sources: bool, pairs_blocks: bool) -> KeyRecords {
        let translation = (!unit.translation.is_empty()).then(|| Checksum::of(&unit.translation));
        let source = match &self.made_for {
            Some(source) if translation.is_some() => Some(source.clone()),
            _ => (pairs_blocks && self.state == State::Missing && translation.is_none())
                .then(|| Source::of(&unit.source)),
        };
        KeyRecords {
            pairings: source
                .filter(|_| keeps_sources)
                .map(|source| Pairing { source, translation })
                .into_iter()
                .collect(),
            drafts: self.record.iter().chain(&self.waiting).cloned().collect(),
        }
    }
}
