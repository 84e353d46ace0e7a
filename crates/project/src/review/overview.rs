//! Every language's counts and translations, which are read again only where something has changed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use lichen_core::{Error, Language, Result};
use rayon::prelude::*;

use super::ProjectReview;
use super::queue::message_name;
use super::stamps::Stamps;
use crate::lock::Lock;
use crate::state::State;
use crate::status::count;
use crate::survey::Survey;
use crate::{LanguageStatus, Project, SyncOptions};

/// How far one language is.
pub struct Summary {
    /// The counts that `lichen status` gives.
    pub counts: LanguageStatus,
    /// What is wrong with the files that could not be counted.
    pub errors: Vec<Error>,
    /// A value that changes when the language's files or records do.
    pub fingerprint: u64,
    translations: HashMap<String, Box<[String]>>,
}

impl Summary {
    /// People's translation, in all its forms, of the message that a segment of any language is a part of.
    pub fn translation_of(&self, id: &str) -> Option<&[String]> {
        self.translations.get(id.split_once('.')?.0).map(|forms| &**forms)
    }
}

impl ProjectReview {
    /// Gives `found` a summary of each language whose fingerprint is not the `known` one, as soon as it is made.
    pub fn summarize(
        &self,
        known: impl Fn(&Language) -> Option<u64> + Sync,
        found: impl Fn(&Language, Summary) + Sync,
    ) -> Result<()> {
        let whole = Project::open(&self.root, &[])?;
        let mut lock = Lock::read(&self.root)?;
        let parts = Vec::from_iter(whole.languages().into_iter().map(|language| (lock.split_off(&language), language)));
        parts.into_iter().par_bridge().for_each(|(lock, language)| {
            let project = whole.only(&language);
            let mut hasher = DefaultHasher::new();
            (Stamps::of_texts(&project), &lock.records).hash(&mut hasher);
            let fingerprint = hasher.finish();
            if known(&language) != Some(fingerprint) {
                found(&language, summary(Survey::with_lock(&project, lock), fingerprint));
            }
        });
        Ok(())
    }
}

fn summary(Survey { project, translations: all, errors, .. }: Survey, fingerprint: u64) -> Summary {
    let counts = if all.is_empty() { LanguageStatus::default() } else { count(project, &all, SyncOptions::default()) };
    let mut translations = HashMap::new();
    for translation in &all {
        let made = translation.assessed().filter(|one| matches!(one.1.state, State::Translated | State::Corrected));
        translations.extend(made.map(|(unit, _)| (message_name(translation, unit), unit.translation.texts[..].into())));
    }
    Summary { counts, errors, fingerprint, translations }
}
