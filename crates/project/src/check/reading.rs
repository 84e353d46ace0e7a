//! Reads the files that are to be checked, whether they are a project's, bilingual files, or memories.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lichen_core::{Error, Language, LanguagePair, Result, counted, read_file};
use lichen_engine::{FindingKind, Problem, Request, Translated};
use lichen_formats::{FileFormat, Input, Pair, Translatable, Unit, read_memory};

use super::CheckOptions;
use crate::layout::FILE_NAME;
use crate::survey::Survey;
use crate::translation::{Parsed, Translation};
use crate::{Project, Settings};

/// All that a check reads.
pub struct Source {
    /// The folder from which the files' paths lead.
    pub root: PathBuf,
    /// The project's settings, if the files are a project's.
    pub settings: Option<Settings>,
    pub files: Vec<CheckedFile>,
    /// The files that could not be read.
    pub errors: Vec<(PathBuf, Error)>,
}

/// One file's translations into one language.
pub struct CheckedFile {
    pub path: PathBuf,
    pub languages: LanguagePair,
    pub units: Vec<Unit>,
    /// The line of each unit in the translation's file.
    pub lines: Vec<usize>,
    /// Whether the file's findings are reported. A project's other files only show what is usual.
    pub is_wanted: bool,
    /// For a memory, whose units have only their keys, the pair of each unit.
    pairs: Vec<Pair>,
    /// The source's path, and the format of both files. A memory has neither.
    source: Option<(PathBuf, FileFormat)>,
}

/// The files that the options name. If the folder's project has them all, or if none is named, that project is read.
pub fn sources(folder: &Path, options: &CheckOptions) -> Result<Source> {
    let has_project = folder.ancestors().any(|above| above.join(FILE_NAME).exists());
    if options.files.is_empty() || has_project {
        let project = Project::open(folder, &[])?;
        let real = |path: PathBuf| path.canonicalize().ok();
        let named = Vec::from_iter(options.files.iter().map(|path| real(folder.join(path))));
        let targets = Vec::from_iter(
            project.files.iter().flat_map(|file| &file.targets).map(|one| real(project.root.join(&one.1))),
        );
        if named.iter().all(|path| path.is_some() && targets.contains(path)) {
            let is_wanted = |path: &Path| named.is_empty() || named.contains(&real(project.root.join(path)));
            return of_project(&project, options.to.as_ref(), is_wanted);
        }
    }
    let mut source = Source { root: folder.to_owned(), settings: None, files: Vec::new(), errors: Vec::new() };
    for path in &options.files {
        match of_file(path, options) {
            Ok(files) => source.files.extend(files),
            Err(error) => source.errors.push((path.clone(), error)),
        }
    }
    Ok(source)
}

fn of_project(project: &Project, to: Option<&Language>, is_wanted: impl Fn(&Path) -> bool) -> Result<Source> {
    let narrowed = to.map(|to| project.only(to));
    let Survey { translations, errors, .. } = match narrowed.as_ref().zip(to) {
        Some((project, to)) => Survey::of_language(project, to)?,
        None => Survey::take(project)?,
    };
    if let Some(to) = to.filter(|_| translations.is_empty() && errors.is_empty()) {
        return Err(Error::new(format_args!("the project has no {to}; name one of its languages, or leave out --to")));
    }
    let file = |Translation { file, languages, path, target, units, .. }: Translation| {
        let lines = lines(&units, &*target?, &languages);
        let source = Some((file.source.clone().unwrap_or(path.clone()), file.format));
        Some(CheckedFile {
            path: path.clone(),
            languages,
            units,
            lines,
            is_wanted: is_wanted(path),
            pairs: Vec::new(),
            source,
        })
    };
    let placed = |error: Error| match &error {
        Error::InvalidFile { path, .. } | Error::Read { path, .. } => (path.clone(), error),
        _ => (PathBuf::from(FILE_NAME), error),
    };
    // Another language's broken file is not what was asked about, but a broken source is.
    let is_target = |path: &PathBuf, is_asked: bool| {
        let mut targets = project.files.iter().flat_map(|file| &file.targets);
        targets
            .any(|one| one.1 == *path && is_asked == (is_wanted(path) && to.is_none_or(|to| to.is_equivalent(&one.0))))
    };
    Ok(Source {
        root: project.root.clone(),
        settings: Some(project.settings.clone()),
        files: translations.into_iter().filter_map(file).collect(),
        errors: errors
            .into_iter()
            .map(placed)
            .filter(|(path, _)| is_target(path, true) || !is_target(path, false))
            .collect(),
    })
}

fn of_file(path: &Path, options: &CheckOptions) -> Result<Vec<CheckedFile>> {
    let bytes = read_file(path)?;
    let english = || "en".parse().expect("a valid tag");
    let format = FileFormat::named_by(path);
    if format.is_some_and(|format| !format.is_bilingual()) {
        return Err(Error::in_file(
            path,
            "it does not hold its sources; run lichen init, so that lichen.toml pairs it with them",
        ));
    }
    let unnamed = || Error::in_file(path, "it does not say what language its translations are in; add --to");
    let Some(format) = format else {
        let languages = LanguagePair {
            from: options.from.clone().unwrap_or_else(english),
            to: options.to.clone().ok_or_else(unnamed)?,
        };
        let pairs = Vec::from_iter(read_memory(path, &languages)?.0.into_iter().flat_map(|file| file.into_pairs()));
        let lines = lines_by_search(&String::from_utf8_lossy(&bytes), pairs.iter().map(|pair| &*pair.target));
        let units = pairs
            .iter()
            .map(|pair| Unit { key: pair.context.clone().unwrap_or_default(), ..Unit::default() })
            .collect();
        return Ok(vec![CheckedFile {
            path: path.to_owned(),
            languages,
            units,
            lines,
            is_wanted: true,
            pairs,
            source: None,
        }]);
    };
    let file = Translatable::read(Input::File(path), format)?.ok_or_else(unnamed)?;
    let named = file.languages();
    // A table's source is only a guess from its columns, which --to overrules.
    let source = named.source.filter(|source| options.to.as_ref().is_none_or(|to| !to.is_equivalent(source)));
    let from = options.from.clone().or(source).unwrap_or_else(english);
    let mut targets = options.to.clone().map_or(named.targets, |to| vec![to]);
    targets.retain(|to| !to.is_equivalent(&from));
    let of_language = |to: &Language| {
        let languages = LanguagePair { from: from.clone(), to: to.clone() };
        let units = file.units(Some(&file), &languages)?.units;
        let lines = units.iter().map(|unit| unit.line).collect();
        let source = Some((path.to_owned(), format));
        Ok(CheckedFile { path: path.to_owned(), languages, units, lines, is_wanted: true, pairs: Vec::new(), source })
    };
    if targets.is_empty() { Err(unnamed()) } else { targets.iter().map(of_language).collect() }
}

/// Each unit's line in its translation's file, which is read as if it were a source. The blocks of a page have no keys that
/// two languages share, so those are sought by their text.
fn lines(units: &[Unit], target: &Parsed, languages: &LanguagePair) -> Vec<usize> {
    let own = target.file.units(None, languages).map(|found| found.units).unwrap_or_default();
    let by_key: HashMap<&str, usize> = own.iter().map(|unit| (&*unit.key, unit.line)).collect();
    let by_text: HashMap<&[String], usize> = own.iter().map(|unit| (&*unit.source.texts, unit.line)).collect();
    units
        .iter()
        .map(|unit| by_key.get(&*unit.key).or(by_text.get(&*unit.translation.texts)).copied().unwrap_or(1))
        .collect()
}

/// The first line that has the start of each text. A memory's readers keep no places.
fn lines_by_search<'a>(file: &str, texts: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let start = |text: &str| {
        String::from_iter(text.chars().take_while(|one| !"<>&\"\t\n".contains(*one)).take(60)).trim().to_owned()
    };
    let mut places = HashMap::new();
    for (number, line) in (1..).zip(file.lines()) {
        line.split(['>', '\t', '"']).for_each(|field| _ = places.entry(start(field)).or_insert(number));
    }
    texts.map(|text| places.get(&start(text)).copied().unwrap_or(1)).collect()
}

impl CheckedFile {
    /// Each text that has a translation, after the place of its unit. One that is marked for review is known to need it.
    pub fn translated(&self) -> impl Iterator<Item = (usize, Translated<'_>)> {
        let units = self.units.iter().enumerate().filter(|(_, unit)| !unit.is_unreviewed);
        let of_forms = units.flat_map(|(place, unit)| {
            unit.forms.iter().filter(|form| form.has_words()).filter_map(move |form| {
                let request = Request { max_length: unit.max_length, ..Request::of_form(form) };
                Some((place, Translated { request, translation: &form.pair.as_ref()?.target }))
            })
        });
        let of_pairs =
            self.pairs.iter().map(|pair| Translated { request: Request::new(&pair.source), translation: &pair.target });
        of_forms.chain(of_pairs.enumerate())
    }

    /// The problem of a plural message that has some of its language's forms and lacks others.
    pub fn missing_forms(&self, unit: usize) -> Option<Problem> {
        let is_plural = |form| Request::of_form(form).plural_form.is_some();
        let missing = self.units[unit].forms.iter().filter(|form| form.is_missing && is_plural(form)).count();
        (missing > 0)
            .then(|| Problem::error(FindingKind::Plural, format!("it lacks {}", counted(missing, "plural form"))))
    }

    /// The same file, given the bytes that it and its source once had.
    pub fn as_it_was(&self, root: &Path, read: &dyn Fn(&Path) -> Option<Vec<u8>>) -> Option<Self> {
        let mut old = Self {
            path: self.path.clone(),
            languages: self.languages.clone(),
            units: Vec::new(),
            lines: Vec::new(),
            is_wanted: false,
            pairs: Vec::new(),
            source: None,
        };
        if let Some((source, format)) = &self.source {
            let parsed = |path| Parsed::new(root, path, *format, read(path)?).ok();
            old.units = parsed(source)?.file.units(Some(&parsed(&self.path)?.file), &self.languages).ok()?.units;
        } else {
            let folder = tempfile::tempdir().ok()?;
            let path = folder.path().join(self.path.file_name()?);
            std::fs::write(&path, read(&self.path)?).ok()?;
            old.pairs =
                read_memory(&path, &self.languages).ok()?.0.into_iter().flat_map(|file| file.into_pairs()).collect();
        }
        Some(old)
    }
}
