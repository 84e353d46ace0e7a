//! Lists a project's source files and their translations, in the languages that a run is for.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use lichen_core::{Error, Language, Nearness, Result};
use lichen_formats::{Input, Translatable};

use super::SourceFile;
use super::config::{Config, FILE_NAME};
use super::entry::{Entry, Spelled, share_languages};
use super::root::Root;

/// The files that a `lichen.toml` describes.
pub(super) struct Listing<'a> {
    root: &'a Root,
    config: &'a Config,
    /// The source files, in the order of their entries.
    pub files: Vec<Listed<'a>>,
    /// What is wrong with single files, and need not stop the others.
    pub problems: Vec<Error>,
    /// The line of the entry that each source and each translation belongs to, by the file's real path.
    owners: HashMap<PathBuf, usize>,
    /// The real path of each source file, which no translation may be written to.
    real_sources: HashSet<PathBuf>,
}

/// A source file, with the entry that names it.
pub(super) struct Listed<'a> {
    pub entry: &'a Entry,
    pub file: SourceFile,
    wildcards: Vec<String>,
}

impl<'a> Listing<'a> {
    /// Finds every file, in every language that is not excluded.
    pub fn new(root: &'a Root, config: &'a Config) -> Result<Self> {
        let mut listing = Self {
            root,
            config,
            files: Vec::new(),
            problems: Vec::new(),
            owners: HashMap::new(),
            real_sources: HashSet::new(),
        };
        let mut translations = Vec::new();
        for entry in &config.entries {
            let mut members = entry.members(root);
            if members.is_empty() {
                let pattern = entry.source.as_ref().or(entry.target.as_ref()).map_or("", |pattern| &pattern.text);
                return Err(listing.error(entry, format!("no file fits {pattern:?}; correct it, or remove the entry")));
            }
            // With no template there is nothing to make a missing file from.
            if entry.source.is_some() {
                share_languages(&mut members);
            }
            for member in members {
                if listing.add_source(entry, member.name, member.wildcards)? {
                    translations.extend(member.translations.into_iter().map(|one| (listing.files.len() - 1, one)));
                }
            }
        }
        translations.retain(|(_, one)| !one.language.is_equivalent(&config.settings.source_language));
        listing.add_translations(translations)?;
        for excluded in &config.excluded {
            let found = listing.meant_by(excluded);
            for (listed, found) in listing.files.iter_mut().zip(found) {
                listed.file.targets.retain(|(language, _)| !found.contains(language));
            }
        }
        Ok(listing)
    }

    /// Keeps only the `wanted` languages. One that no file has is started in all, and any other in the files for which
    /// `was_started` says that an earlier run meant to.
    pub fn limit_to(&mut self, wanted: &[Language], was_started: impl Fn(&str, &Language) -> bool) -> Result<()> {
        let mut kept = vec![Vec::new(); self.files.len()];
        for language in wanted {
            if language.is_equivalent(&self.config.settings.source_language) {
                return Err(Error::new(format_args!("{language} is the source language; name one to translate into")));
            }
            let found = self.meant_by(language).concat();
            if !found.iter().any(|found| found.is_equivalent(language)) && self.is_excluded(language) {
                let remedy = format!("take it out of exclude_languages in {FILE_NAME}");
                return Err(Error::new(format_args!("{language} is excluded; {remedy}")));
            }
            let is_due = |(listed, own): (&Listed, Vec<_>)| {
                found.is_empty() || own.is_empty() && was_started(&listed.file.name, language)
            };
            self.start(language, &Vec::from_iter(self.files.iter().zip(self.meant_by(language)).map(is_due)))?;
            kept.iter_mut().zip(self.meant_by(language)).for_each(|(kept, found)| kept.extend(found));
        }
        for (listed, kept) in self.files.iter_mut().zip(kept) {
            listed.file.targets.retain(|(language, _)| kept.contains(language));
        }
        Ok(())
    }

    /// Adds a source file, and returns whether it did. A link to another source file is left out.
    fn add_source(&mut self, entry: &'a Entry, name: String, wildcards: Vec<String>) -> Result<bool> {
        let mut file = SourceFile { name, format: entry.format, source: None, targets: Vec::new() };
        if entry.source.is_none() {
            // No file has this name, which still holds its placeholder, but two entries must not share it.
            self.claim(entry, &file.name, PathBuf::from(&file.name))?;
        } else {
            let real = self.resolve(entry, &file.name)?;
            if entry.target.is_some() {
                self.claim(entry, &file.name, PathBuf::from(&file.name))?;
                self.real_sources.insert(real);
                file.source = Some(PathBuf::from(&file.name));
            } else if self.claim(entry, &file.name, real.clone())? {
                file.targets = self.languages_in(entry, &real).into_iter().map(|one| (one, real.clone())).collect();
                file.source = Some(real);
            } else {
                return Ok(false);
            }
        }
        self.files.push(Listed { entry, file, wildcards });
        Ok(true)
    }

    /// The target languages of a file that holds every language.
    fn languages_in(&mut self, entry: &Entry, path: &Path) -> Vec<Language> {
        let read = Translatable::read(Input::File(&self.root.path.join(path)), entry.format);
        let read = read.map_err(|error| self.problems.push(error)).ok().flatten();
        let mut languages = read.map_or_else(Vec::new, |file| file.languages().targets);
        languages.retain(|language| !language.is_equivalent(&self.config.settings.source_language));
        languages
    }

    /// Adds translations, each to the file at its place in `files`.
    fn add_translations(&mut self, translations: Vec<(usize, Spelled)>) -> Result<()> {
        let mut resolved = Vec::new();
        for (place, Spelled { language, spelling }) in translations {
            let Listed { entry, wildcards, .. } = &self.files[place];
            let Some(target) = &entry.target else { continue };
            let path = target.fill(wildcards, &spelling);
            resolved.push((place, language, self.resolve(entry, &path)?, path));
        }
        // A link such as `values-he` to `values-iw` must come second, so that it is the one that is left out.
        resolved.sort_by_key(|(_, _, real, path)| real != Path::new(path));
        for (place, language, real, path) in resolved {
            if self.claim(self.files[place].entry, &path, real.clone())? && !self.real_sources.contains(&real) {
                self.files[place].file.targets.push((language, real));
            }
        }
        Ok(())
    }

    /// Adds a language to each file for which `is_due` holds.
    fn start(&mut self, language: &Language, is_due: &[bool]) -> Result<()> {
        let mut translations = Vec::new();
        for (place, Listed { entry, file, .. }) in self.files.iter_mut().enumerate().filter(|file| is_due[file.0]) {
            match (&file.source, &entry.target) {
                (Some(source), None) if language.english_name().is_some() => {
                    file.targets.push((language.clone(), source.clone()));
                }
                (Some(_), _) => translations.push((place, entry.spell(language).ok_or_else(|| unknown(language))?)),
                (None, _) => {
                    let remedy = "give the entry a template as its source, or make the language's file first";
                    let problem =
                        format!("{language} cannot be started for {}, which has no source; {remedy}", file.name);
                    self.problems.push(Error::at_line(&self.config.path, entry.line, problem));
                }
            }
        }
        self.add_translations(translations)
    }

    fn is_excluded(&self, language: &Language) -> bool {
        let is_bare = language.subtags().is_empty();
        let is_meant = |excluded: &Language| is_bare && excluded.nearness(language) > Some(Nearness::OtherScript);
        self.config.excluded.iter().any(|excluded| excluded.is_equivalent(language) || is_meant(excluded))
    }

    /// For each file, those of its languages that someone means by `wanted`.
    ///
    /// That is the tag itself, or else one that means the same, as `de-DE` does for `de`. If no file has either, a bare
    /// code means the project's only variety of its language, as `pt` may mean `pt-PT`.
    fn meant_by(&self, wanted: &Language) -> Vec<Vec<Language>> {
        let of_file = |listed: &'_ Listed| -> Vec<Language> {
            let languages = listed.file.targets.iter().map(|(language, _)| language);
            languages.filter(|language| language.nearness(wanted) > Some(Nearness::OtherScript)).cloned().collect()
        };
        let mut varieties = Vec::from_iter(self.files.iter().map(of_file));
        let first = varieties.iter().flatten().next().cloned();
        let is_only = |first: &Language| varieties.iter().flatten().all(|other| other.is_equivalent(first));
        let meant = first.filter(|first| wanted.subtags().is_empty() && is_only(first)).unwrap_or(wanted.clone());
        for languages in &mut varieties {
            let has_exact = languages.contains(wanted);
            languages.retain(|language| if has_exact { language == wanted } else { language.is_equivalent(&meant) });
        }
        varieties
    }

    /// Records that a file belongs to an entry. It returns `false` for a link to a file that belongs to one already.
    fn claim(&mut self, entry: &Entry, path: &str, real: PathBuf) -> Result<bool> {
        match self.owners.get(&real) {
            None => Ok(self.owners.insert(real, entry.line).is_none()),
            Some(_) if real != Path::new(path) => Ok(false),
            Some(line) => {
                let problem = format!("{path} is also a file of the entry at line {line}; make a pattern narrower");
                Err(self.error(entry, problem))
            }
        }
    }

    fn resolve(&self, entry: &Entry, path: &str) -> Result<PathBuf> {
        self.root.resolve(path).map_err(|problem| self.error(entry, problem))
    }

    fn error(&self, entry: &Entry, problem: String) -> Error {
        Error::at_line(&self.config.path, entry.line, problem)
    }
}

fn unknown(language: &Language) -> Error {
    let remedy = match language.maximized().region.filter(|_| language.subtags().is_empty()) {
        Some(region) if language.english_name().is_some() => format!("give its region too, as in {language}-{region}"),
        _ => "give a code such as de or pt-BR".to_owned(),
    };
    Error::new(format_args!("{language} would not be taken for a language in a file's name; {remedy}"))
}
