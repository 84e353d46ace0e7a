//! Which files a project has: `lichen.toml`, and the conventions by which `lichen init` writes it.

mod config;
mod entry;
mod init;
mod listing;
mod naming;
mod pattern;
mod root;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lichen_core::{Error, Language, Result};
use lichen_formats::FileFormat;
use lichen_memory::Formality;

use self::config::Config;
pub(crate) use self::config::{FILE_NAME, TERMS_NAME};
pub use self::init::init;
use self::listing::Listing;
use self::root::Root;
use crate::lock::Lock;

/// A repository, as its `lichen.toml` describes it.
pub struct Project {
    /// The absolute path of the folder that holds `lichen.toml`.
    pub root: PathBuf,
    /// The settings that apply to every file.
    pub settings: Settings,
    /// The files to translate, ordered by name.
    pub files: Vec<SourceFile>,
    /// The mistakes that concern one file and need not stop the others, for the caller to report. They are that a file
    /// which holds every language cannot be read, and that a new language has no template to start from.
    pub problems: Vec<Error>,
}

/// The settings in `lichen.toml` that apply to every file.
#[derive(Clone)]
pub struct Settings {
    /// The language of the source files.
    pub source_language: Language,
    /// The least confidence at which a draft is written into a file that has no mark for review.
    pub threshold: f32,
    /// The pretrained model: `auto`, `best`, a hub id or the absolute path of a folder. `None` for phrases alone.
    pub base: Option<String>,
    /// The absolute paths of files of terms, oldest first.
    pub glossaries: Vec<PathBuf>,
    /// The absolute paths of translation memories besides the project's own translations, oldest first.
    pub memories: Vec<PathBuf>,
    /// Files and folders of other projects' translations.
    pub backgrounds: Vec<PathBuf>,
    /// The form of address for drafts, in place of the one that each language's translations show.
    pub formality: Option<Formality>,
}

/// One file to translate, with its translations. Every path is relative to the project's root, and stays inside it.
pub struct SourceFile {
    /// The file's name in the lock: its path with `/`, or its translations' pattern if it has no source.
    pub name: String,
    /// The format of the source and of its translations.
    pub format: FileFormat,
    /// The source file. `None` for bilingual files with no template, each of which is its own source.
    pub source: Option<PathBuf>,
    /// Each language that the file is translated into, with the path of that translation, which need not exist yet. A
    /// file that holds every language has its own path here. A language is as this file's path spells it, so one file's
    /// `de-DE` may be [equivalent](Language::is_equivalent) to another's `de`. With no source, every path exists.
    pub targets: Vec<(Language, PathBuf)>,
}

impl Project {
    /// Reads the `lichen.toml` in `folder` or in the nearest folder above it, and finds the files that it describes.
    ///
    /// If `languages` names any, only those are among the files' targets. One that no file has yet is added to all.
    pub fn open(folder: &Path, languages: &[Language]) -> Result<Self> {
        let start = Root::new(folder)?;
        let Some(found) = start.path.ancestors().find(|folder| folder.join(FILE_NAME).symlink_metadata().is_ok())
        else {
            return Err(Error::in_file(&start.path, "there is no lichen.toml here or above; run `lichen init`"));
        };
        let root = Root::new(found)?;
        let config = Config::read(&root)?;
        let mut listing = Listing::new(&root, &config)?;
        if !languages.is_empty() {
            let lock = Lock::read(&root.path)?;
            listing
                .limit_to(languages, |file, language| lock.records.contains_key(&(file.to_owned(), language.tag())))?;
        }
        let mut files = Vec::from_iter(listing.files.into_iter().map(|listed| listed.file));
        files.sort_by(|one, other| one.name.cmp(&other.name));
        for file in &mut files {
            file.targets.sort_by_cached_key(|(language, _)| language.to_string());
        }
        let problems = listing.problems;
        Ok(Self { root: root.path, settings: config.settings, files, problems })
    }

    /// The languages that are translated into, in the order of their tags. Of tags that mean the same, the first stands for all.
    pub(crate) fn languages(&self) -> Vec<Language> {
        let targets = self.files.iter().flat_map(|file| &file.targets);
        let mut all = Vec::<Language>::new();
        for language in BTreeMap::from_iter(targets.map(|target| (target.0.tag(), &target.0))).into_values() {
            if !all.iter().any(|known| known.is_equivalent(language)) {
                all.push(language.clone());
            }
        }
        all
    }

    /// The project with only the translations into one language.
    pub(crate) fn only(&self, language: &Language) -> Self {
        let narrowed = |SourceFile { name, format, source, targets }: &SourceFile| {
            let targets = targets.iter().filter(|target| target.0.is_equivalent(language)).cloned().collect();
            SourceFile { name: name.clone(), format: *format, source: source.clone(), targets }
        };
        let files = self.files.iter().map(narrowed).collect();
        Self { root: self.root.clone(), settings: self.settings.clone(), files, problems: self.problems.clone() }
    }
}
