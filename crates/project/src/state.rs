//! Whose work a unit's translation is, and whether it still fits its source. This is where the lock is interpreted.

use lichen_formats::{Unit, UnitText};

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
    /// A text that somebody else has marked for review. It is neither learned nor replaced.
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
    /// The records of texts that the file once had, by which they are known if version control brings one back.
    pub history: KeyRecords,
}

/// What is known of a unit besides its own file.
pub struct Evidence<'a> {
    pub records: &'a KeyRecords,
    pub has_review_mark: bool,
    pub is_page: bool,
    /// Whether the translation is the source's sentence again.
    pub is_copy: bool,
}

impl Assessment {
    pub fn of(unit: &Unit, evidence: &Evidence) -> Self {
        let Evidence { records, is_page, .. } = *evidence;
        let source = Checksum::of(&unit.source);
        let text = Some(Checksum::of(&unit.translation));
        let mut assessment = match unit.translation.is_empty() {
            true => Self::of_nothing(unit, records),
            false => Self::of_draft(unit, evidence).unwrap_or_else(|| Self::of_other_text(unit, evidence)),
        };
        let wanted = assessment.wanted_forms(unit);
        let fits = |record: &&DraftRecord| {
            record.source == source && record.draft.iter().map(Option::is_some).eq(wanted.iter().copied())
        };
        assessment.waiting = records.in_state(DraftState::Waiting).filter(fits).last().cloned();
        // A block's key changes with its source, and its one checksum anchors the pairing of its page.
        if !is_page {
            let pairings =
                records.pairings.iter().filter(|old| old.translation != text && old.source.checksum != source);
            let drafts = records.in_state(DraftState::Drafted).filter(|old| old.translation != text);
            assessment.history =
                KeyRecords { pairings: pairings.cloned().collect(), drafts: drafts.cloned().collect() };
        }
        assessment
    }

    fn new(state: State) -> Self {
        Self { state, record: None, waiting: None, previous: None, made_for: None, history: KeyRecords::default() }
    }

    /// A text that somebody has written for the present source.
    fn current(state: State, unit: &Unit) -> Self {
        Self { made_for: Some(Source::of(&unit.source)), ..Self::new(state) }
    }

    fn corrected(unit: &Unit) -> Self {
        let record = DraftRecord::approved(Checksum::of(&unit.source), Checksum::of(&unit.translation));
        Self { record: Some(record), ..Self::current(State::Corrected, unit) }
    }

    fn stale(unit: &Unit, old: Source) -> Self {
        let previous = OldPair { source: old.texts.clone(), translation: unit.translation.texts.clone() };
        Self { previous: Some(previous), made_for: Some(old), ..Self::new(State::Stale) }
    }

    /// For a unit that has no text in the file.
    fn of_nothing(unit: &Unit, records: &KeyRecords) -> Self {
        if unit.forms.iter().any(|form| form.is_missing) {
            let previous = records.drafts.iter().find_map(|record| record.replaces.clone());
            return Self { previous, ..Self::new(State::Missing) };
        }
        // A draft that is out of sight for now must still be known when it is paired again.
        Self { record: records.in_state(DraftState::Drafted).next().cloned(), ..Self::new(State::Unpaired) }
    }

    /// For a text that the lock knows as a draft, or as approved for the present source.
    fn of_draft(unit: &Unit, evidence: &Evidence) -> Option<Self> {
        let source = Checksum::of(&unit.source);
        let text = Some(Checksum::of(&unit.translation));
        let of_text = |state| evidence.records.in_state(state).filter(move |record| record.translation == text);
        let is_approved_for = |source| of_text(DraftState::Approved).any(|record| record.source == source);
        if is_approved_for(source) {
            return Some(Self::corrected(unit));
        }
        let drafts = of_text(DraftState::Drafted).filter(|draft| !is_approved_for(draft.source));
        let draft = drafts.max_by_key(|draft| draft.source == source)?;
        let is_unmarked = evidence.has_review_mark && !unit.is_unreviewed;
        let found = match (draft.source == source, is_unmarked) {
            (true, true) => return Some(Self::corrected(unit)),
            (false, true) => {
                let texts = unit.previous_source.clone().unwrap_or_default();
                return Some(Self::stale(unit, Source { texts, checksum: draft.source }));
            }
            (true, false) if draft.is_partial() => Self::current(State::Drafted, unit),
            (false, false) if draft.is_partial() => {
                // The person's forms are stale, and the drafted ones must not be learned along with them.
                let mut stale = Self::of_other_text(unit, evidence);
                let texts = stale.previous.iter_mut().flat_map(|old| &mut old.translation);
                texts.filter(|text| draft.draft.iter().flatten().any(|one| one == *text)).for_each(String::clear);
                return Some(Self { record: Some(draft.clone()), ..stale });
            }
            (true, false) => Self::new(State::Drafted),
            (false, false) => Self::new(State::Outdated),
        };
        Some(Self { record: Some(draft.clone()), previous: draft.replaces.clone(), ..found })
    }

    /// For a text that is no draft.
    fn of_other_text(unit: &Unit, evidence: &Evidence) -> Self {
        let Evidence { records, is_page, is_copy, .. } = *evidence;
        // A block of a page stays in the source language while its draft waits, however short it is.
        let is_waiting = records.in_state(DraftState::Waiting).any(|record| record.replaces.is_none());
        if is_copy || is_page && is_waiting && unit.translation == unit.source {
            return Self::new(State::Missing);
        }
        let source = Checksum::of(&unit.source);
        let text = Some(Checksum::of(&unit.translation));
        let pairings = records.pairings.iter().filter(|pairing| pairing.translation == text);
        let made_for = pairings.map(|pairing| &pairing.source).max_by_key(|old| old.checksum == source);
        let was_drafted = records.drafts.iter().any(|record| record.state != DraftState::Waiting);
        match (made_for, &unit.previous_source) {
            (Some(old), _) if old.checksum != source => Self::stale(unit, old.clone()),
            (None, _) if was_drafted => Self::corrected(unit),
            // The file's own word counts unless the lock shows that a person has changed the text since.
            (None, Some(old)) if records.pairings.is_empty() => {
                Self::stale(unit, Source::of(&UnitText { texts: old.clone(), ..UnitText::default() }))
            }
            _ if unit.is_unreviewed => Self::current(State::Unreviewed, unit),
            _ => Self::current(State::Translated, unit),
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

    /// The records from which the same assessment follows.
    pub fn records(&self, unit: &Unit, is_page: bool) -> KeyRecords {
        let translation = (!unit.translation.is_empty()).then(|| Checksum::of(&unit.translation));
        let is_absent_block = is_page && self.state == State::Missing && translation.is_none();
        let source = self.made_for.clone().or_else(|| is_absent_block.then(|| Source::of(&unit.source)));
        let mut records = self.history.clone();
        records.pairings.extend(source.map(|source| Pairing { source, translation }));
        records.drafts.extend(self.record.iter().chain(&self.waiting).cloned());
        records
    }
}
