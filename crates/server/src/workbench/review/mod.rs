//! One review, which any number of tabs share. A change is taken only from a tab that has seen what it replaces.

mod journal;
mod sheet;
mod subject;
mod undo;

use std::sync::{Arc, Mutex};

use lichen_engine::{Segment, Violation};
use serde::{Deserialize, Serialize};

pub use self::sheet::{KeptDraft, Sheet, State, Work};
pub use self::subject::{Finding, Lesson, Subject};
pub use self::undo::MOST_ACTIONS;
use self::undo::{Action, History, Reversal};
use crate::failure::Answer;
use crate::locked;

pub struct Review {
    pub sheet: Arc<Mutex<Sheet>>,
    pub subject: Arc<dyn Subject>,
    /// Its lock lets one change through at a time.
    history: Mutex<History>,
}

/// Some changes that a tab makes at once.
#[derive(Deserialize)]
pub struct Edits {
    pub tab: String,
    pub kind: EditKind,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EditKind {
    Typing,
    /// A confirmation or a replacement, which can be undone.
    Action,
    /// Work that was done, checked and learned before the server kept it.
    Import,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Edit {
    id: String,
    /// The [version](State::version) that the tab has seen.
    base: String,
    /// The new text, or `None` to go back to what the file has.
    text: Option<String>,
    confirms: bool,
    /// Whether only a fatal problem is to keep the text from being confirmed.
    overrules: bool,
    /// Whether the translator has chosen this text over its [rival](State::rival).
    settles: bool,
}

/// What has become of an edit.
#[derive(Serialize)]
pub struct Outcome {
    is_saved: bool,
    is_conflict: bool,
    problems: Vec<Violation>,
    /// `None` if the segment is gone.
    state: Option<State>,
}

#[derive(Serialize)]
pub struct Saved {
    outcomes: Vec<Outcome>,
    /// The number of pairs that were learned.
    pub learned: usize,
    /// Why the engine has not learned the confirmed texts, which are kept all the same.
    unlearned: Option<String>,
}

impl Review {
    pub fn new(sheet: Arc<Mutex<Sheet>>, subject: Arc<dyn Subject>) -> Self {
        Self { sheet, subject, history: Mutex::default() }
    }

    /// Calls `work` with some segments, while the review is free for others.
    pub fn with_segments<T>(&self, ids: &[String], work: impl FnOnce(&[&Segment]) -> Answer<T>) -> Answer<T> {
        let sheet = locked(&self.sheet);
        let (places, all) = (ids.iter().map(|id| sheet.place(id)).collect::<Answer<Vec<_>>>()?, sheet.segments.clone());
        drop(sheet);
        work(&Vec::from_iter(places.into_iter().map(|place| &all[place])))
    }

    /// Keeps each edit that is in no conflict and, if it confirms, passes the checks.
    pub fn save(&self, Edits { tab, kind, edits }: Edits, may_teach: bool) -> Answer<Saved> {
        let confirms = kind != EditKind::Import && edits.iter().any(|edit| edit.confirms);
        let checker = confirms.then(|| self.subject.checker()).transpose()?;
        let mut history = locked(&self.history);
        let mut sheet = locked(&self.sheet);
        let (mut outcomes, mut changes, mut reversals, mut corrections) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for edit in &edits {
            let Some(segment) = sheet.segment(&edit.id) else {
                outcomes.push(Outcome { is_saved: false, is_conflict: true, problems: Vec::new(), state: None });
                continue;
            };
            let (text, before) = (edit.text.as_deref().unwrap_or_default(), sheet.work(&edit.id));
            let is_conflict = edit.conflicts_with(&sheet.state(segment), &tab);
            let problems =
                checker.as_ref().filter(|_| edit.confirms).map_or(Vec::new(), |one| segment.check(one, text));
            let is_saved = !is_conflict && problems.iter().all(|problem| edit.overrules && !problem.is_fatal);
            outcomes.push(Outcome { is_saved, is_conflict, problems, state: None });
            if is_saved {
                changes.push((edit.id.clone(), edit.work(segment, before, &tab)));
                reversals.push(Reversal { id: edit.id.clone(), before: before.cloned(), text: text.to_owned() });
                corrections.extend((confirms && edit.confirms && may_teach).then(|| segment.correction(text)));
            }
        }
        sheet.record(changes)?;
        let mut lesson = Lesson { serial: sheet.serial, corrections, time: 0..=0 };
        drop(sheet);
        let learning = if lesson.corrections.is_empty() { Ok(()) } else { self.subject.learn(&mut lesson) };
        let learned = if learning.is_ok() { lesson.corrections.len() } else { 0 };
        if kind == EditKind::Action && !reversals.is_empty() {
            history.push(&tab, Action::Edits { reversals, lesson });
        }
        drop(history);
        if confirms {
            self.subject.clone().synchronize();
        }
        let sheet = locked(&self.sheet);
        for (outcome, edit) in outcomes.iter_mut().zip(&edits) {
            outcome.state = sheet.segment(&edit.id).map(|segment| sheet.state(segment));
        }
        Ok(Saved { outcomes, learned, unlearned: learning.err().map(|failure| failure.message) })
    }

    pub fn add_term(&self, tab: &str, source: &str, target: &str) -> Answer<()> {
        let mut history = locked(&self.history);
        let replaced = self.subject.add_term(source, target)?;
        history.push(tab, Action::Term { source: source.to_owned(), target: target.to_owned(), replaced });
        Ok(())
    }
}

impl Edit {
    fn conflicts_with(&self, state: &State, tab: &str) -> bool {
        let is_same_source = self.base.split('.').next() == state.version.split('.').next();
        // A tab whose last answer was lost has an old version of its own text.
        let is_harmless = state.rival.is_none() && (state.tab.as_deref() == Some(tab) || state.text == self.text);
        let is_seen = state.version == self.base || is_same_source && is_harmless;
        !is_seen || self.confirms && state.rival.is_some() && !self.settles
    }

    fn work(&self, segment: &Segment, before: Option<&Work>, tab: &str) -> Option<Work> {
        let given = &segment.target;
        let text = self.text.clone().filter(|text| !given.is_confirmed || *text != given.text)?;
        let over = before.filter(|_| !self.settles).map_or(&given.text, |before| &before.over).clone();
        Some(Work { text, is_confirmed: self.confirms, source: segment.source().to_owned(), over, tab: tab.to_owned() })
    }
}
