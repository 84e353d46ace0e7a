//! Reads a project's files and its lock, and finds the state of every unit in every language.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lichen_core::{Error, Language, LanguagePair, Result};
use lichen_formats::{FileFormat, UnitText};
use rayon::prelude::*;

use crate::files::read_if_present;
use crate::lock::{Checksum, KeyRecords, Lock, Records};
use crate::siblings::skip_translated_elsewhere;
use crate::state::State;
use crate::translation::{Parsed, Sides, Translation, Vanished, add_records, known};
use crate::{Project, Settings};

type Files<'a> = HashMap<&'a PathBuf, Result<Option<Arc<Parsed>>>>;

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
        Ok(Self::of(project, lock?, files))
    }

    /// A survey of a project that has [only](Project::only) one language. It lacks the others' records, so it is not to be
    /// committed.
    pub fn of_language(project: &'a Project, language: &Language) -> Result<Self> {
        let (lock, files) = rayon::join(|| Lock::read_only(&project.root, Some(language)), || read_files(project));
        Ok(Self::of(project, lock?, files))
    }

    /// A survey with a lock that has been read already.
    pub fn with_lock(project: &'a Project, lock: Lock) -> Self {
        Self::of(project, lock, read_files(project))
    }

    fn of(project: &'a Project, mut lock: Lock, files: Files) -> Self {
        follow_renames(project, &files, &mut lock);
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
            skip_translated_elsewhere(&project.root, translation);
            let key = translation.lock_key();
            translation
                .assess(lock.records.get(&key).unwrap_or(&none), vanished.get(&key.1).unwrap_or(&Vanished::new()));
        });
        Self { project, lock, translations, errors }
    }

    /// Drops the records of earlier texts, and those of the files that the project has lost. A language that was not
    /// read whole keeps the latter, as they may belong to a file that has moved.
    pub fn forget_history(&mut self) {
        let assessments = self.translations.iter_mut().flat_map(|one| &mut one.assessments);
        assessments.for_each(|assessment| assessment.history = KeyRecords::default());
        let read = self.translations.iter().filter(|_| self.errors.is_empty());
        let languages: HashSet<String> = read.map(|one| one.languages.to.tag()).collect();
        let names: HashSet<&String> = self.project.files.iter().map(|file| &file.name).collect();
        self.lock.headings.retain(|language| !languages.contains(language));
        self.lock.records.retain(|(file, language), _| names.contains(file) || !languages.contains(language));
    }

    /// Whether a language had no engine at the last sync, and still has no translation to make one from.
    pub fn lacks_engine(&self, translations: &[Translation]) -> bool {
        let mut states = translations.iter().flat_map(|one| &one.assessments).map(|assessment| assessment.state);
        self.lock.without_engine.get(&translations[0].languages.to.tag()) == Some(&engine_settings(self.project))
            && !states.any(|state| matches!(state, State::Translated | State::Corrected))
    }

    /// The translations of each language, which share a memory and an engine.
    pub fn by_language(&self) -> impl Iterator<Item = &[Translation<'a>]> {
        self.translations.chunk_by(|one, other| one.languages.to.is_equivalent(&other.languages.to))
    }
}

/// A checksum of the settings that decide whether a language has an engine.
pub fn engine_settings(project: &Project) -> Checksum {
    let Settings { base, memories, backgrounds, .. } = &project.settings;
    let paths = base.iter().map(Path::new).chain(memories.iter().chain(backgrounds).map(PathBuf::as_path));
    let name = |path: &Path| path.strip_prefix(&project.root).unwrap_or(path).to_string_lossy().replace('\\', "/");
    Checksum::of(&UnitText { texts: paths.map(name).collect(), ..UnitText::default() })
}

/// Gives a translation that the lock does not know the records of its earlier name: those of its file under a tag that
/// means the same, or those of a lost file, most of whose keys its source has.
fn follow_renames(project: &Project, files: &Files, lock: &mut Lock) {
    let names: HashSet<&String> = project.files.iter().map(|file| &file.name).collect();
    for file in &project.files {
        for (to, path) in &file.targets {
            let own = (file.name.clone(), to.tag());
            if lock.records.contains_key(&own) {
                continue;
            }
            let is_same = |tag: &String| tag.parse().is_ok_and(|old: Language| old.is_equivalent(to));
            let is_target = |tag: &String| file.targets.iter().any(|target| target.0.tag() == *tag);
            let mut of_file =
                lock.records.range((file.name.clone(), String::new())..).take_while(|one| one.0.0 == file.name);
            let retagged = of_file.find(|((_, tag), _)| is_same(tag) && !is_target(tag));
            let moved = || {
                let mut lost =
                    lock.records.iter().filter(|((name, tag), _)| !names.contains(name) && is_same(tag)).peekable();
                lost.peek()?;
                let source = files[file.source.as_ref().unwrap_or(path)].as_ref().ok()?.as_ref()?;
                let languages = LanguagePair { from: project.settings.source_language.clone(), to: to.clone() };
                let units = source.file.units(None, &languages).ok()?.units;
                let shared = |records: &Records| units.iter().filter(|unit| records.contains_key(&unit.key)).count();
                lost.filter(|(_, records)| 2 * shared(records) > records.len())
                    .max_by_key(|(_, records)| shared(records))
            };
            if let Some(old) = retagged.or_else(moved).map(|(old, _)| old.clone()) {
                let records = lock.records.remove(&old).unwrap_or_default();
                lock.records.insert(own, records);
            }
        }
    }
}

/// Each source and each translation, read once. A file that is absent or holds only white space is `None`.
fn read_files(project: &Project) -> Files<'_> {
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
