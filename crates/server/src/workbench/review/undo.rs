//! Takes back a tab's last confirmation, replacement or term, with all that the engine has learned from it.

use std::collections::{HashSet, VecDeque};

use axum::http::StatusCode;
use serde::Serialize;

use super::{Lesson, Review, Sheet, State, Work};
use crate::failure::{Answer, Failure};
use crate::locked;

/// The most actions that are remembered, of all a review's tabs together.
pub const MOST_ACTIONS: usize = 50;

/// The actions with the tabs that took them, the newest last.
#[derive(Default)]
pub struct History(VecDeque<(String, Action)>);

pub enum Action {
    Edits { reversals: Vec<Reversal>, lesson: Lesson },
    Term { source: String, target: String, replaced: Option<String> },
}

/// What is needed to take back one edit.
pub struct Reversal {
    pub id: String,
    pub before: Option<Work>,
    /// The text that the edit gave.
    pub text: String,
}

#[derive(Default, Serialize)]
pub struct Undone {
    states: Vec<State>,
    /// The source of the term that was taken back.
    term: Option<String>,
}

impl History {
    pub fn push(&mut self, tab: &str, action: Action) {
        self.0.drain(..self.0.len().saturating_sub(MOST_ACTIONS - 1));
        self.0.push_back((tab.to_owned(), action));
    }
}

impl Review {
    /// An action that cannot be undone is dropped, so that the next call goes on to the one before it.
    pub fn undo(&self, tab: &str) -> Answer<Undone> {
        let mut history = locked(&self.history);
        let nothing = || Failure::bad("there is nothing to undo; edit the text instead");
        let place = history.0.iter().rposition(|one| one.0 == tab).ok_or_else(nothing)?;
        match history.0.remove(place).ok_or_else(nothing)?.1 {
            Action::Term { source, target, replaced } => {
                self.subject.take_back_term(&source, &target, replaced.as_deref())?;
                Ok(Undone { term: Some(source), ..Undone::default() })
            }
            Action::Edits { reversals, lesson } => {
                let sheet = locked(&self.sheet);
                let later: HashSet<&String> = history.0.range(place..).flat_map(|one| one.1.segments()).collect();
                let is_others = |id: &String| later.contains(id) || sheet.work(id).is_some_and(|work| work.tab != tab);
                if reversals.iter().any(|one| is_others(&one.id)) {
                    return Err(Failure::new(
                        StatusCode::CONFLICT,
                        "somebody has changed the text since; edit it instead",
                    ));
                }
                let work = reversals.iter().map(|one| (one.id.clone(), one.work(&sheet))).collect();
                drop(sheet);
                self.subject.restore(lesson.serial, work)?;
                self.subject.unlearn(&lesson)?;
                let sheet = locked(&self.sheet);
                let states = reversals.iter().filter_map(|one| sheet.segment(&one.id)).map(|one| sheet.state(one));
                Ok(Undone { states: states.collect(), term: None })
            }
        }
    }
}

impl Action {
    fn segments(&self) -> impl Iterator<Item = &String> {
        let reversals = if let Self::Edits { reversals, .. } = self { &reversals[..] } else { &[] };
        reversals.iter().map(|one| &one.id)
    }
}

impl Reversal {
    /// The segment's work once the edit is undone. What has been typed since is kept.
    fn work(&self, sheet: &Sheet) -> Option<Work> {
        let typed = sheet.work(&self.id).filter(|work| !work.is_confirmed && work.text != self.text);
        typed.or(self.before.as_ref()).cloned()
    }
}
