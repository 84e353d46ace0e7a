//! `lichen status`: how far each language is.

use std::fmt::{self, Display};

use lichen_core::{Error, Result};
use serde::Serialize;

use crate::Project;
use crate::draft::BROKEN;
use crate::state::State;
use crate::survey::Survey;
use crate::sync::{SyncOptions, writable};
use crate::translation::Translation;

/// The counts of a whole project.
#[derive(Serialize)]
pub struct Status {
    /// The counts of each language, in the order of their tags.
    pub languages: Vec<LanguageStatus>,
    /// Whether a sync would draft, write or remove anything.
    pub has_work: bool,
    /// What is wrong with the files that could not be counted.
    #[serde(serialize_with = "messages")]
    pub errors: Vec<Error>,
}

/// The messages of one language. Each is translated, drafted, stale, missing or unpaired.
#[derive(Default, Serialize)]
pub struct LanguageStatus {
    /// The language's tag.
    pub language: String,
    /// The messages that people have translated or approved.
    pub translated: usize,
    /// The messages that have a draft, in the file or in the lock, or the format's mark for review.
    pub drafted: usize,
    /// The messages whose source has changed since they were translated.
    pub stale: usize,
    /// The messages that lack a translation, or one of its plural forms.
    pub missing: usize,
    /// The messages at whose place the translation has another structure than its source, as parts of a page may.
    pub unpaired: usize,
    /// How many of the drafted and the stale messages have a draft that waits in the lock.
    pub waiting: usize,
    /// The messages of the language's files that the source does not have.
    pub obsolete: usize,
    /// The messages that a sync would draft, write or remove.
    pub work: usize,
}

/// Counts a project's messages, and changes nothing. `options` are those of the sync whose work is counted.
pub fn status(project: &Project, options: SyncOptions) -> Result<Status> {
    let survey = Survey::take(project)?;
    let count = |translations| {
        let counts = count(project, translations, options);
        LanguageStatus { work: if survey.lacks_engine(translations) { 0 } else { counts.work }, ..counts }
    };
    let languages = Vec::from_iter(survey.by_language().map(count));
    Ok(Status { has_work: languages.iter().any(|language| language.work > 0), languages, errors: survey.errors })
}

pub(crate) fn count(project: &Project, translations: &[Translation], options: SyncOptions) -> LanguageStatus {
    let mut counts = LanguageStatus { language: translations[0].languages.to.tag(), ..LanguageStatus::default() };
    for translation in translations {
        counts.obsolete += translation.obsolete.len();
        for (unit, assessment) in translation.assessed().filter(|(unit, _)| !unit.source.is_empty()) {
            let is_open = assessment.is_open(unit);
            let is_waiting =
                assessment.waiting.as_ref().is_some_and(|record| record.problem.as_deref() != Some(BROKEN));
            *match assessment.state {
                State::Stale | State::Outdated => &mut counts.stale,
                State::Unpaired => &mut counts.unpaired,
                _ if is_waiting => &mut counts.drafted,
                _ if is_open => &mut counts.missing,
                State::Drafted | State::Unreviewed => &mut counts.drafted,
                _ => &mut counts.translated,
            } += 1;
            counts.waiting += usize::from(is_waiting);
            let is_due = writable(project, translation, unit, assessment, options.writes_all).is_some();
            counts.work += usize::from(is_due || is_open && assessment.waiting.is_none());
        }
    }
    counts.work += if options.prunes { counts.obsolete } else { 0 };
    counts
}

fn messages<S: serde::Serializer>(errors: &[Error], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(errors.iter().map(Error::to_string))
}

impl Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.languages.iter().map(|one| one.language.len()).fold("language".len(), usize::max);
        write!(formatter, "{:width$}  translated  drafted  stale  missing", "language")?;
        for LanguageStatus { language, translated, drafted, stale, missing, unpaired, waiting, .. } in &self.languages {
            write!(formatter, "\n{language:width$}  {translated:10}  {drafted:7}  {stale:5}  {missing:7}")?;
            if *waiting > 0 {
                write!(formatter, "  ({waiting} waiting in the lock)")?;
            }
            if *unpaired > 0 {
                write!(formatter, "  ({unpaired} unpaired)")?;
            }
        }
        Ok(())
    }
}
