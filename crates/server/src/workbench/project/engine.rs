//! The engine for one language of a project. It is loaded in the background, and knows what has been confirmed since.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use lichen_core::{LanguagePair, Result};
use lichen_engine::{Correction, Engine};
use lichen_project::ProjectReview;

use crate::failure::{Answer, Failure};
use crate::locked;
use crate::work::in_own_pool;
use crate::workbench::review::Lesson;

/// Past this many corrections, loading the engine again is quicker than counting them all after each new one.
const MOST_CORRECTIONS: usize = 500;

pub struct LanguageEngine {
    project: ProjectReview,
    languages: LanguagePair,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The engine as the files had it. While there is none, one is being loaded if `is_loading`.
    loaded: Option<Answer<Arc<Engine>>>,
    is_loading: bool,
    /// Whether the files have changed during the loading, in a way that no lesson covers.
    is_outdated: bool,
    checker: Option<Arc<Engine>>,
    /// The lessons that may not have been in the files when they were read.
    lessons: Vec<Lesson>,
    /// The serial of the last lesson that may have been.
    last_in_files: u64,
    /// The loaded engine with all the lessons.
    taught: Option<Arc<Engine>>,
    /// The number of changes to this state.
    changes: u64,
}

impl LanguageEngine {
    pub fn new(project: ProjectReview, languages: LanguagePair) -> Arc<Self> {
        Arc::new(Self { project, languages, state: Mutex::default() })
    }

    /// The engine, or a failure that tells the page to ask again. A browser has few connections, so none may wait for a build.
    pub fn get(self: &Arc<Self>) -> Answer<Arc<Engine>> {
        let mut state = locked(&self.state);
        if let Some(taught) = &state.taught {
            return Ok(taught.clone());
        }
        let Some(loaded) = state.loaded.clone().transpose()? else {
            if !std::mem::replace(&mut state.is_loading, true) {
                let own = self.clone();
                std::thread::spawn(move || own.load());
            }
            return Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the engine is being prepared; try again soon"));
        };
        if !loaded.has_models() {
            return Err(Failure::no_engine("there is no translation to learn from and no base model; confirm some"));
        }
        let entries = state.lessons.iter().flat_map(|lesson| &lesson.corrections).map(Correction::entry);
        let (entries, changes) = (entries.collect::<Result<Vec<_>>>()?, state.changes);
        drop(state);
        let taught = if entries.is_empty() { loaded } else { loaded.with_more_entries(entries)?.into() };
        let mut state = locked(&self.state);
        if state.changes == changes {
            state.taught = Some(taught.clone());
        }
        Ok(taught)
    }

    fn load(&self) {
        let loaded = in_own_pool(rayon::current_num_threads(), || Ok(self.project.engine(&self.languages)?.into()));
        let mut state = locked(&self.state);
        state.loaded = Some(loaded.map_err(|failure| Failure::no_engine(failure.message)));
        state.is_loading = false;
        state.last_in_files = state.lessons.last().map_or(state.last_in_files, |last| last.serial);
        if std::mem::take(&mut state.is_outdated) {
            state.loaded = None;
        }
    }

    pub fn checker(&self) -> Answer<Arc<Engine>> {
        let mut state = locked(&self.state);
        if let Some(engine) = state.loaded.clone().and_then(Answer::ok).or(state.checker.clone()) {
            return Ok(engine);
        }
        Ok(state.checker.insert(self.project.checker(&self.languages)?.into()).clone())
    }

    pub fn learn(&self, lesson: Lesson) {
        let mut state = locked(&self.state);
        state.lessons.push(lesson);
        state.touch();
    }

    pub fn unlearn(&self, lesson: &Lesson) {
        let mut state = locked(&self.state);
        state.lessons.retain(|other| other.serial != lesson.serial);
        state.touch();
        if state.is_loading || lesson.serial <= state.last_in_files {
            state.unload();
        }
    }

    /// Has the engine loaded again, because the files or the terms have changed.
    pub fn unload(&self) {
        locked(&self.state).unload();
    }

    /// Is told that the lessons up to a serial are in the files, from which a better engine may now be had.
    pub fn note_written(&self, serial: u64) {
        let mut state = locked(&self.state);
        let count: usize = state.lessons.iter().map(|lesson| lesson.corrections.len()).sum();
        let has_models = state.loaded.as_ref().is_none_or(|loaded| loaded.as_ref().is_ok_and(|one| one.has_models()));
        if count > MOST_CORRECTIONS || !has_models {
            state.lessons.retain(|lesson| lesson.serial > serial);
            state.last_in_files = state.last_in_files.max(serial);
            state.unload();
        }
    }

    /// Is told that somebody else has changed the translations, perhaps those of the lessons too.
    pub fn note_outside_change(&self) {
        let mut state = locked(&self.state);
        state.last_in_files = state.lessons.last().map_or(state.last_in_files, |last| last.serial);
        state.lessons.clear();
        state.unload();
    }
}

impl State {
    fn touch(&mut self) {
        self.taught = None;
        self.changes += 1;
    }

    fn unload(&mut self) {
        (self.loaded, self.checker, self.is_outdated) = (None, None, self.is_loading);
        self.touch();
    }
}
