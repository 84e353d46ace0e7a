//! `lichen check`: reviews the translations that some files have, and changes none of them.

mod accepted;
mod history;
mod reading;
mod report;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lichen_core::{Error, Language, LanguagePair, Reporter, Result};
use lichen_engine::{BaseRequest, Checker, FindingKind, Problem, Translated};
use serde::Serialize;

use self::history::History;
use self::reading::{CheckedFile, Source, sources};
pub use self::report::{as_json_lines, as_sarif, as_text};

/// The most findings of one language that get a suggested translation, the surest first.
const MAX_SUGGESTIONS: usize = 100;
/// A pair with a problem of this score teaches no suggestion.
const UNSOUND: f32 = 0.5;
/// The most translations of one language, since the counts of their words are held in memory.
const MAX_TRANSLATIONS: usize = 500_000;

/// What is to be checked, and how.
#[derive(Default)]
pub struct CheckOptions {
    /// The files. With none, all those of the project are checked.
    pub files: Vec<PathBuf>,
    /// The source language, for files that are in no project and do not name theirs. It is English by default.
    pub from: Option<Language>,
    /// The one target language to check, if not all.
    pub to: Option<Language>,
    /// The pretrained encoder that helps to judge meaning.
    pub base: Option<BaseRequest>,
    /// Files of terms, besides the project's.
    pub glossaries: Vec<PathBuf>,
    /// A revision of Git. A pair that the file had then is not reported.
    pub since: Option<String>,
    /// The least score of a doubt that is reported.
    pub threshold: f32,
    /// Whether no translation is to be suggested, which saves time.
    pub no_suggestions: bool,
}

/// A problem, and where it is.
#[derive(Serialize)]
pub struct Finding {
    /// What names the finding in the list of accepted ones. It changes if the source or the translation does.
    pub id: String,
    /// The translation's file, from the project's root or else as it was given.
    pub file: PathBuf,
    /// The line of that file on which the message begins, from 1.
    pub line: usize,
    /// The translation's language, unless the file could not be read.
    pub language: Option<String>,
    /// The message's key.
    pub key: String,
    /// The source.
    pub source: String,
    /// The translation.
    pub translation: String,
    /// What is wrong.
    #[serde(flatten)]
    pub problem: Problem,
    /// A translation from the project's other pairs, if they have all the source's words.
    pub suggestion: Option<String>,
}

/// The outcome of a check.
#[derive(Default)]
pub struct Checked {
    /// The findings, the errors first and then the surest.
    pub findings: Vec<Finding>,
    /// The number of translations that were checked.
    pub translations: usize,
    /// The number of findings that were left out because they are accepted.
    pub accepted: usize,
}

/// Checks some files, or the project that `folder` is in.
pub fn check(folder: &Path, options: &CheckOptions, reporter: &Reporter) -> Result<Checked> {
    let Source { root, settings, files, errors } = sources(folder, options)?;
    let accepted = accepted::read(&root)?;
    let history = options.since.as_deref().map(|revision| History::new(&root, revision)).transpose()?;
    let (mut glossaries, formality) =
        settings.map(|settings| (settings.glossaries, settings.formality)).unwrap_or_default();
    glossaries.extend_from_slice(&options.glossaries);
    let checker = Checker::new(options.base.as_ref(), glossaries, formality, reporter)?;
    let mut checked = Checked { findings: errors.into_iter().map(unreadable).collect(), ..Checked::default() };
    let mut waiting = Vec::from_iter(&files);
    while let Some(languages) = waiting.first().map(|file| &file.languages) {
        let is_same = |LanguagePair { from, to }: &LanguagePair| {
            from.is_equivalent(&languages.from) && to.is_equivalent(&languages.to)
        };
        let own = Vec::from_iter(waiting.extract_if(.., |file| is_same(&file.languages)));
        if own.iter().any(|file| file.is_wanted) {
            check_language(&own, &checker, history.as_ref(), &accepted, options, &mut checked, reporter)?;
        }
    }
    checked
        .findings
        .sort_by(|a, b| b.problem.is_error.cmp(&a.problem.is_error).then(b.problem.score.total_cmp(&a.problem.score)));
    Ok(checked)
}

/// Checks the files of one language together, since each shows what is usual in the others.
fn check_language(
    files: &[&CheckedFile],
    checker: &Checker,
    history: Option<&History>,
    accepted: &HashSet<String>,
    options: &CheckOptions,
    checked: &mut Checked,
    reporter: &Reporter,
) -> Result<()> {
    let languages = &files[0].languages;
    let (places, all): (Vec<_>, Vec<Translated>) = files
        .iter()
        .enumerate()
        .flat_map(|(file, one)| one.translated().map(move |(unit, text)| ((file, unit), text)))
        .unzip();
    if all.len() > MAX_TRANSLATIONS {
        return Err(Error::new(format_args!(
            "{} has over {MAX_TRANSLATIONS} translations; check fewer files at a time",
            languages.to
        )));
    }
    let mut problems = checker.problems(languages, &all, reporter)?;
    let is_sound = |at: &usize| problems[*at].iter().all(|problem| problem.score < UNSOUND);
    let sound = Vec::from_iter((0..all.len()).filter(is_sound).map(|at| &all[at]));
    let old = Vec::from_iter(
        files
            .iter()
            .map(|file| history.filter(|_| file.is_wanted).map(|history| history.pairs(file)).unwrap_or_default()),
    );
    let mut found = Vec::new();
    for (at, (&(file, unit), Translated { request, translation })) in places.iter().zip(&all).enumerate() {
        if !files[file].is_wanted || old[file].contains(&[request.text, translation].map(str::to_owned)) {
            continue;
        }
        checked.translations += 1;
        if at == 0 || places[at - 1] != (file, unit) {
            problems[at].extend(files[file].missing_forms(unit));
        }
        for problem in problems[at].drain(..).filter(|problem| problem.is_error || problem.score >= options.threshold) {
            let id = accepted::id(problem.kind, request.text, translation);
            if accepted.contains(&id) {
                checked.accepted += 1;
                continue;
            }
            let file = files[file];
            let finding = Finding {
                id,
                file: file.path.clone(),
                line: file.lines[unit],
                language: Some(file.languages.to.tag()),
                key: file.units[unit].key.clone(),
                source: request.text.to_owned(),
                translation: (*translation).to_owned(),
                problem,
                suggestion: None,
            };
            found.push((finding, *request));
        }
    }
    found.sort_by(|a, b| b.0.problem.score.total_cmp(&a.0.problem.score));
    let wanted = found.iter().take(if options.no_suggestions { 0 } else { MAX_SUGGESTIONS });
    let suggestions = checker.suggestions(languages, &sound, &Vec::from_iter(wanted.map(|one| one.1)))?;
    for ((finding, _), suggestion) in found.iter_mut().zip(suggestions) {
        finding.suggestion =
            suggestion.filter(|text| *text != finding.translation && finding.problem.kind != FindingKind::Plural);
    }
    checked.findings.extend(found.into_iter().map(|one| one.0));
    Ok(())
}

fn unreadable((file, error): (PathBuf, Error)) -> Finding {
    let line = if let Error::InvalidFile { line: Some(line), .. } = error { line } else { 1 };
    Finding {
        id: String::new(),
        file,
        line,
        language: None,
        key: String::new(),
        source: String::new(),
        translation: String::new(),
        problem: Problem::error(FindingKind::Unreadable, error.to_string()),
        suggestion: None,
    }
}
