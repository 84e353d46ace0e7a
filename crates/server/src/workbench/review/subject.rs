//! What a review is of: an uploaded file, or one language of a project.

use std::ops::RangeInclusive;
use std::sync::Arc;

use lichen_core::LanguagePair;
use lichen_engine::{Correction, Engine, Problem};
use serde::Serialize;

use super::sheet::Work;
use crate::failure::Answer;

/// What one confirmation has taught.
#[derive(Clone)]
pub struct Lesson {
    /// The [serial](super::Sheet::serial) of the sheet just after the confirmation.
    pub serial: u64,
    pub corrections: Vec<Correction>,
    /// When it was learned, in seconds since 1970.
    pub time: RangeInclusive<u64>,
}

/// What `lichen check` has against a segment's text.
#[derive(Serialize)]
pub struct Finding {
    pub id: String,
    pub text: String,
    #[serde(flatten)]
    pub problem: Problem,
}

/// The part of a review that depends on where its segments come from. Every method may block.
pub trait Subject: Send + Sync {
    fn languages(&self) -> LanguagePair;

    /// The engine that drafts the segments.
    fn engine(&self) -> Answer<Arc<Engine>>;

    /// An engine to check a translation with, which is had without waiting.
    fn checker(&self) -> Answer<Arc<Engine>>;

    /// Teaches the engine, and leaves in the lesson only what is to be taken back if it is undone.
    fn learn(&self, lesson: &mut Lesson) -> Answer<()>;

    fn unlearn(&self, lesson: &Lesson) -> Answer<()>;

    /// Has confirmed work written where it belongs, and notices changes there. It returns before slow work is done.
    fn synchronize(self: Arc<Self>) {}

    /// Gives segments the work that they had before the change with this serial.
    fn restore(&self, serial: u64, work: Vec<(String, Option<Work>)>) -> Answer<()>;

    /// Adds a term, and returns the translation that it takes the place of.
    fn add_term(&self, source: &str, target: &str) -> Answer<Option<String>>;

    fn take_back_term(&self, source: &str, target: &str, replaced: Option<&str>) -> Answer<()>;

    /// What is wrong with the translations that the files have.
    fn findings(&self) -> Answer<Vec<Finding>>;

    /// What is wrong with the files that are left out of the review.
    fn errors(&self) -> Vec<String> {
        Vec::new()
    }
}
