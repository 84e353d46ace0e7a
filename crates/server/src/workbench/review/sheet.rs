//! The state of a review's segments: what their files have, and the work that translators have done on top of that.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use axum::http::StatusCode;
use lichen_core::{Error, Result};
use lichen_engine::{Segment, StoredDraft};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::journal::Journal;
use crate::failure::{Answer, Failure};
use crate::random_id;

const WORK: &str = "work.jsonl";

/// A translator's text for a segment, which is not in the segment's file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub text: String,
    pub is_confirmed: bool,
    /// The source that the text was written for.
    pub source: String,
    /// The file's text that this one was written over. If the file comes to have another, the two are in conflict.
    pub over: String,
    /// The browser tab that the text came from.
    pub tab: String,
}

/// An engine's draft as the page is sent it, so that a reload does not draft the whole file again.
#[derive(Serialize, Deserialize)]
pub struct KeptDraft {
    pub source: String,
    pub draft: Value,
}

/// A segment as it stands. The page is sent no field that has its default value.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct State {
    pub id: String,
    /// It changes with the source, the text and the confirmation. Up to a full stop, it depends on the source alone.
    pub version: String,
    /// A person's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    pub is_confirmed: bool,
    /// Whether the text is kept here, and is not in the file.
    #[serde(skip_serializing_if = "is_false")]
    pub is_kept: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub is_stale: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<[String; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<StoredDraft>,
    /// A text that somebody has put in the file since the work on this one began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rival: Option<String>,
    /// Why a confirmed text could not be written into its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab: Option<String>,
}

fn is_false(value: &bool) -> bool {
    !value
}

pub struct Sheet {
    pub segments: Arc<[Segment]>,
    pub drafts: Journal<KeptDraft>,
    /// A name for this list of sources. A page that knows another must load the list again.
    pub epoch: String,
    /// The number of changes so far.
    pub serial: u64,
    /// For each segment, the serial of its last change.
    changes: Vec<u64>,
    places: HashMap<String, usize>,
    work: Journal<Work>,
    failures: HashMap<String, String>,
    _lock: File,
}

impl Sheet {
    /// Opens the work in a folder, and keeps other servers from it.
    pub fn open(folder: &Path, segments: Arc<[Segment]>) -> Answer<Self> {
        let lock = File::create(folder.join("lock")).map_err(|cause| Error::writing(folder, cause))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Failure::new(
                StatusCode::CONFLICT,
                "another Lichen has this review open; use that one, or stop it",
            ));
        }
        let drafts = folder.join("drafts.jsonl");
        let mut sheet = Self {
            segments: Arc::default(),
            // Drafts can be made again.
            drafts: Journal::open(&drafts)
                .or_else(|error| std::fs::remove_file(&drafts).or(Err(error)).and_then(|()| Journal::open(&drafts)))?,
            epoch: random_id(),
            serial: 0,
            changes: Vec::new(),
            places: HashMap::new(),
            work: Journal::open(&folder.join(WORK))?,
            failures: HashMap::new(),
            _lock: lock,
        };
        sheet.replace_segments(segments)?;
        Ok(sheet)
    }

    /// Whether the work in a folder has a confirmed text.
    pub fn has_confirmed_work(folder: &Path) -> bool {
        Journal::<Work>::open(&folder.join(WORK)).is_ok_and(|work| work.iter().any(|one| one.1.is_confirmed))
    }

    /// When the work in a folder last changed.
    pub fn last_change(folder: &Path) -> Option<std::time::SystemTime> {
        folder.join(WORK).metadata().or_else(|_| folder.metadata()).ok()?.modified().ok()
    }

    pub fn segment(&self, id: &str) -> Option<&Segment> {
        self.places.get(id).map(|&place| &self.segments[place])
    }

    /// The place of a segment that a page has named.
    pub fn place(&self, id: &str) -> Answer<usize> {
        let gone = || Failure::new(StatusCode::GONE, "the file no longer has this segment; choose another");
        self.places.get(id).copied().ok_or_else(gone)
    }

    pub fn work(&self, id: &str) -> Option<&Work> {
        self.work.get(id)
    }

    /// The confirmed work that nothing keeps from being written.
    pub fn writable_work(&self) -> HashMap<String, Work> {
        let is_writable = |id: &String| {
            self.segment(id)
                .map(|segment| self.state(segment))
                .is_some_and(|state| state.is_confirmed && state.rival.is_none())
        };
        let confirmed = self.work.iter().filter(|(id, work)| work.is_confirmed && is_writable(id));
        confirmed.map(|(id, work)| (id.clone(), work.clone())).collect()
    }

    pub fn state(&self, segment: &Segment) -> State {
        let (source, given) = (segment.source(), &segment.target);
        let mut state = State {
            id: segment.id.clone(),
            text: Some(given.text.clone()).filter(|text| !text.is_empty()),
            is_confirmed: given.is_confirmed,
            is_stale: segment.is_stale,
            previous: segment.previous.clone(),
            stored: segment.draft.clone(),
            ..State::default()
        };
        if let Some(work) = self.work.get(&segment.id) {
            state.rival = state.text.replace(work.text.clone()).filter(|text| *text != work.over && *text != work.text);
            state.failure = self.failures.get(&segment.id).cloned();
            state.is_confirmed = work.is_confirmed && work.source == source && state.failure.is_none();
            (state.is_kept, state.tab) = (true, Some(work.tab.clone()));
            if work.source != source {
                (state.is_stale, state.previous) = (true, Some([work.source.clone(), work.text.clone()]));
            }
        }
        state.version = format!("{:x}.{:x}", hash(source), hash((&state.text, state.is_confirmed, &state.rival)));
        state
    }

    /// The segments that have changed since a serial.
    pub fn changed_since(&self, serial: u64) -> impl Iterator<Item = State> {
        self.segments.iter().zip(&self.changes).filter(move |one| *one.1 > serial).map(|one| self.state(one.0))
    }

    pub fn confirmed_count(&self) -> usize {
        let is_confirmed =
            |one: &&Segment| self.work(&one.id).map_or(one.target.is_confirmed, |work| work.is_confirmed);
        self.segments.iter().filter(is_confirmed).count()
    }

    /// Sets or removes some segments' work. It is on disk when this returns.
    pub fn record(&mut self, changes: Vec<(String, Option<Work>)>) -> Result<()> {
        let ids = Vec::from_iter(changes.iter().map(|change| change.0.clone()));
        self.work.record(changes)?;
        ids.iter().for_each(|id| self.set_failure(id, None));
        Ok(())
    }

    pub fn set_failure(&mut self, id: &str, failure: Option<String>) {
        _ = match failure {
            Some(failure) => self.failures.insert(id.to_owned(), failure),
            None => self.failures.remove(id),
        };
        self.serial += 1;
        self.places.get(id).iter().for_each(|&&place| self.changes[place] = self.serial);
    }

    /// Takes the segments as their files have them now. Work stays even if its segment is gone, since that may come back
    /// with a branch. Returns whether any of people's translations has changed.
    pub fn replace_segments(&mut self, segments: Arc<[Segment]>) -> Result<bool> {
        fn constant(one: &Segment) -> impl PartialEq {
            (&one.id, one.source(), &one.comment, one.max_length)
        }
        fn translated(all: &[Segment]) -> impl Iterator<Item = (&str, &String)> {
            all.iter().filter(|one| one.target.is_confirmed).map(|one| (one.source(), &one.target.text))
        }
        let old = std::mem::replace(&mut self.segments, segments.clone());
        self.serial += 1;
        if old.len() == segments.len() && old.iter().zip(&*segments).all(|(old, new)| constant(old) == constant(new)) {
            for (place, (old, new)) in old.iter().zip(&*segments).enumerate() {
                if (&old.target, &old.draft, old.is_stale) != (&new.target, &new.draft, new.is_stale) {
                    self.changes[place] = self.serial;
                }
            }
        } else {
            (self.epoch, self.changes) = (random_id(), vec![0; segments.len()]);
            self.places = segments.iter().map(|one| one.id.clone()).zip(0..).collect();
        }
        let is_in_file = |(id, work): &(&String, &Work)| {
            self.segment(id).is_some_and(|one| {
                one.target.is_confirmed && one.target.text == work.text && one.source() == work.source
            })
        };
        self.record(self.work.iter().filter(is_in_file).map(|(id, _)| (id.clone(), None)).collect())?;
        Ok(translated(&old).ne(translated(&segments)))
    }
}

fn hash(value: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() as u32
}
