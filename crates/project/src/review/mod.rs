//! `lichen review`: a project as one queue of segments for each language, and the writing of what a translator confirms.

mod overview;
mod queue;
mod stamps;
mod writing;

use std::path::{Path, PathBuf};

use lichen_core::{Error, Language, LanguagePair, Reporter, Result};
use lichen_engine::{DEFAULT_THRESHOLD, Engine};
use lichen_formats::TermList;

pub use self::overview::Summary;
pub use self::queue::Queue;
pub use self::writing::Written;
use crate::check::{CheckOptions, Finding, check};
use crate::commit::claim;
use crate::files::{read_if_present, remove, replace};
use crate::layout::TERMS_NAME;
use crate::survey::Survey;
use crate::{Project, engines, memory};

/// A project under review. It holds nothing of the project's files, and each method reads them as they are.
#[derive(Clone)]
pub struct ProjectReview {
    /// The absolute path of the folder that holds `lichen.toml`.
    pub root: PathBuf,
    backgrounds: Vec<PathBuf>,
    reporter: Reporter,
}

impl ProjectReview {
    /// The review of the project that `folder` is in. `backgrounds` are used besides those of `lichen.toml`.
    pub fn open(folder: &Path, backgrounds: Vec<PathBuf>, reporter: &Reporter) -> Result<Self> {
        Ok(Self { root: Project::open(folder, &[])?.root, backgrounds, reporter: reporter.clone() })
    }

    /// The folder, outside the repository, for the work that is not confirmed yet.
    pub fn work_folder(&self) -> Result<PathBuf> {
        let variable = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let homeless = || Error::new("there is no home folder to keep your work in; set XDG_STATE_HOME to a folder");
        let state = variable.or_else(|| Some(std::env::home_dir()?.join(".local/state"))).ok_or_else(homeless)?;
        let name = twox_hash::XxHash3_64::oneshot(self.root.to_string_lossy().as_bytes());
        Ok(state.join(format!("lichen/reviews/{name:016x}")))
    }

    /// The source language, and each language that is translated into.
    pub fn languages(&self) -> Result<(Language, Vec<Language>)> {
        let project = Project::open(&self.root, &[])?;
        Ok((project.settings.source_language.clone(), project.languages()))
    }

    fn project_for(&self, language: &Language) -> Result<Project> {
        let mut project = Project::open(&self.root, &[])?.only(language);
        project.settings.backgrounds.extend(self.backgrounds.iter().cloned());
        Ok(project)
    }

    /// An engine that has only the project's terms. It is ready at once, and can check a translation.
    pub fn checker(&self, languages: &LanguagePair) -> Result<Engine> {
        let glossaries = self.project_for(&languages.to)?.settings.glossaries;
        engines::with_terms(Engine::empty(languages), &glossaries, Reporter::silent())
    }

    /// The engine that a sync would draft a language with, or else its [checker](Self::checker).
    pub fn engine(&self, languages: &LanguagePair) -> Result<Engine> {
        let project = self.project_for(&languages.to)?;
        let translations = Survey::of_language(&project, &languages.to)?.translations;
        let Some(first) = translations.first() else { return self.checker(languages) };
        let entries = memory::entries(&project.settings, &translations, &self.reporter)?;
        let engine = engines::engine(&project, &first.languages, entries, &self.reporter)?;
        Ok(engine.map_or_else(|| self.checker(languages), Ok)?.with_formality(project.settings.formality))
    }

    /// What `lichen check` finds in one language.
    pub fn findings(&self, language: &Language) -> Result<Vec<Finding>> {
        let to = Some(language.clone());
        let options =
            CheckOptions { to, threshold: DEFAULT_THRESHOLD, no_suggestions: true, ..CheckOptions::default() };
        Ok(check(&self.root, &options, Reporter::silent())?.findings)
    }

    /// Gives a term one translation, or none, in the project's own list, and returns the one that it had there.
    pub fn set_term(&self, languages: &LanguagePair, source: &str, target: Option<&str>) -> Result<Option<String>> {
        let _claim = claim(&self.root, &self.reporter)?;
        let path = Path::new(TERMS_NAME);
        let old = read_if_present(&self.root, path)?;
        let text = old.as_deref().map(|bytes| encoding_rs::UTF_8.decode(bytes).0);
        let mut list = TermList::new(path, text.as_deref(), languages)?;
        let replaced = list.set(languages, source, target);
        match list.text() {
            Some(text) => replace(&self.root, path, old.as_deref(), text.as_bytes())?,
            None => remove(&self.root, path)?,
        }
        Ok(replaced)
    }
}
