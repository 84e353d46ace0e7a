//! Reads a project's files and its lock, and finds the state of every unit in every language.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use lichen_core::{Error, Language, LanguagePair, Result};
use lichen_formats::FileFormat;
use rayon::prelude::*;

use crate::Project;
use crate::files::read_if_present;
use crate::lock::{Lock, Records};
use crate::state::State;
use crate::translation::{Parsed, Sides, Translation, Vanished, add_records, known};

/// A project as it is on disk.
pub struct Survey<'a> {
    pub project: &'a Project,
    pub lock: Lock,
    /// The translations that could be read, ordered by language.
    pub translations: Vec<Translation<'a>>,
    /// What is wrong with the others.
    pub errors: Vec<Error>,
}

impl<'a> Survey<'a> {
    /// Only a lock that cannot be read is an error, since without it no draft can be told from a translation.
    pub fn take(project: &'a Project) -> Result<Self> {
        let (lock, files) = rayon::join(|| Lock::read(&project.root), || read_files(project));
        let lock = lock?;
        let none = Records::new();
        let targets = project.files.iter().flat_map(|file| file.targets.iter().map(move |target| (file, target)));
        let read = Vec::from_iter(targets).into_par_iter().map(|(file, (to, path))| {
            let source_path = file.source.as_ref().unwrap_or(path);
            let source = match files[source_path].clone()? {
                Some(source) => source,
                // Without a template there is nothing to start a language's file from.
                None if file.source.is_none() => return Ok(None),
                None => {
                    return Err(Error::in_file(source_path, "this source is missing or empty; correct lichen.toml"));
                }
            };
            let languages = LanguagePair { from: project.settings.source_language.clone(), to: to.clone() };
            let records = lock.records.get(&(file.name.clone(), to.tag())).unwrap_or(&none);
            Translation::new(
                Sides { file, languages, path, source, target: files[path].clone()? },
                known(file.format, records),
            )
            .map(Some)
        });
        let mut translations = Vec::new();
        let mut errors = project.problems.clone();
        for outcome in read.collect::<Vec<_>>() {
            match outcome {
                Ok(translation) => translations.extend(translation),
                // A broken source gives every language the same error.
                Err(error) if errors.contains(&error) => {}
                Err(error) => errors.push(error),
            }
        }
        // The tags that mean the same, such as `de` and `de-DE`, come together, at the place of the first of them.
        let tags = BTreeSet::from_iter(translations.iter().map(|one: &Translation| one.languages.to.tag()));
        let languages = Vec::from_iter(tags.iter().filter_map(|tag| tag.parse::<Language>().ok()));
        translations.sort_by_cached_key(|Translation { languages: LanguagePair { to, .. }, .. }| {
            (languages.iter().position(|other| other.is_equivalent(to)), to.tag())
        });

        let vanished = vanished(project, &lock, &translations);
        translations.par_iter_mut().for_each(|translation| {
            let key = translation.lock_key();
            translation
                .assess(lock.records.get(&key).unwrap_or(&none), vanished.get(&key.1).unwrap_or(&Vanished::new()));
        });
        Ok(Self { project, lock, translations, errors })
    }

    /// Whether a language had no engine at the last sync, and still has no translation to make one from.
    pub fn lacks_engine(&self, translations: &[Translation]) -> bool {
        let mut states = translations.iter().flat_map(|one| &one.assessments).map(|assessment| assessment.state);
        self.lock.without_engine.contains(&translations[0].languages.to.tag())
            && !states.any(|state| matches!(state, State::Translated | State::Corrected))
    }

    /// The translations of each language, which share a memory and an engine.
    pub fn by_language(&self) -> impl Iterator<Item = &[Translation<'a>]> {
        self.translations.chunk_by(|one, other| one.languages.to.is_equivalent(&other.languages.to))
    }
}

/// Each source and each translation, read once. A file that is absent or holds only white space is `None`.
fn read_files(project: &Project) -> HashMap<&PathBuf, Result<Option<Arc<Parsed>>>> {
    let mut formats = BTreeMap::<&PathBuf, FileFormat>::new();
    for file in project.files.iter().filter(|file| !file.targets.is_empty()) {
        formats.extend(
            file.source.iter().chain(file.targets.iter().map(|target| &target.1)).map(|path| (path, file.format)),
        );
    }
    let read = |path: &PathBuf, format| {
        let bytes = read_if_present(&project.root, path)?.filter(|bytes| !bytes.trim_ascii().is_empty());
        bytes.map(|bytes| Parsed::new(&project.root, path, format, bytes).map(Arc::new)).transpose()
    };
    formats.into_par_iter().map(|(path, format)| (path, read(path, format))).collect()
}

/// For each language, the records of the keys and the files that the project has lost.
fn vanished(project: &Project, lock: &Lock, translations: &[Translation]) -> HashMap<String, Vanished> {
    let mut by_language = HashMap::<String, Vanished>::new();
    for translation in translations {
        let key = translation.lock_key();
        if let Some(records) = lock.records.get(&key) {
            translation.add_vanished(records, by_language.entry(key.1).or_default());
        }
    }
    let names: HashSet<&String> = project.files.iter().map(|file| &file.name).collect();
    for ((_, language), records) in lock.records.iter().filter(|((file, _), _)| !names.contains(file)) {
        let vanished = by_language.entry(language.clone()).or_default();
        records.values().for_each(|records| add_records(records, vanished));
    }
    by_language
}
