//! The project of `lichen review`: how far each of its languages is, and the review of one.

mod engine;
mod files;
mod language;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use lichen_core::{Language, Result};
use lichen_project::{ProjectReview, Summary};
use serde_json::{Value, json};

pub use self::language::LanguageReview;
use crate::failure::{Answer, Failure};
use crate::locked;

pub struct Project {
    pub review: ProjectReview,
    work_folder: PathBuf,
    known: Mutex<Known>,
    /// It is held by the one thread that summarizes.
    summarizing: Arc<tokio::sync::Mutex<()>>,
}

/// What was last found in the project.
struct Known {
    from: Language,
    languages: Vec<Language>,
    summaries: HashMap<String, Summary>,
    /// Why the project could not be read.
    error: Option<String>,
}

impl Project {
    pub fn open(review: ProjectReview) -> Result<Arc<Self>> {
        let (from, languages) = review.languages()?;
        let known = Known { from, languages, summaries: HashMap::new(), error: None }.into();
        let own = Arc::new(Self { work_folder: review.work_folder()?, review, known, summarizing: Arc::default() });
        own.summarize();
        Ok(own)
    }

    pub fn name(&self) -> String {
        self.review.root.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn languages(&self) -> Vec<Language> {
        locked(&self.known).languages.clone()
    }

    /// The language that has this tag. No other text of a request ever becomes a part of a path.
    pub fn language(&self, tag: &str) -> Answer<Language> {
        let unknown = || Failure::not_found("the project has no such language; choose one from its list");
        self.languages().into_iter().find(|language| language.tag() == tag).ok_or_else(unknown)
    }

    pub fn work_folder(&self, language: &Language) -> PathBuf {
        self.work_folder.join(language.tag())
    }

    /// Starts reading the languages that have changed, unless that is under way.
    pub fn summarize(self: &Arc<Self>) {
        let Ok(turn) = self.summarizing.clone().try_lock_owned() else { return };
        let own = self.clone();
        std::thread::spawn(move || {
            let known = |language: &Language| Some(locked(&own.known).summaries.get(&language.tag())?.fingerprint);
            let found = |language: &Language, summary| _ = locked(&own.known).summaries.insert(language.tag(), summary);
            let summarize = || {
                let (from, languages) = own.review.languages()?;
                let mut state = locked(&own.known);
                (state.from, state.languages) = (from, languages);
                drop(state);
                Ok(own.review.summarize(known, found)?)
            };
            let outcome = crate::work::in_own_pool(rayon::current_num_threads(), summarize);
            locked(&own.known).error = outcome.err().map(|failure| failure.message);
            drop(turn);
        });
    }

    /// The first screen's content. A language that has not been read yet has no counts.
    pub fn overview(&self) -> Value {
        let Known { from, languages, summaries, error } = &*locked(&self.known);
        let mut errors = Vec::from_iter(error.clone());
        errors.extend(summaries.values().flat_map(|summary| &summary.errors).map(ToString::to_string));
        errors.sort();
        errors.dedup();
        let row = |language: &Language| json!({"tag": language.tag(), "counts": summaries.get(&language.tag()).map(|summary| &summary.counts)});
        json!({"name": self.name(), "from": from.tag(), "languages": Value::from_iter(languages.iter().map(row)), "errors": errors})
    }

    /// A message in each language that has a translation of it, given one of its segments.
    pub fn translations_of(&self, id: &str) -> Vec<(String, Vec<String>)> {
        let Known { languages, summaries, .. } = &*locked(&self.known);
        let found = |tag: String| Some((summaries.get(&tag)?.translation_of(id)?.to_vec(), tag));
        languages.iter().map(Language::tag).filter_map(found).map(|(forms, tag)| (tag, forms)).collect()
    }
}
