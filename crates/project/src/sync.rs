//! `lichen sync`: drafts what is new or changed, and decides which drafts go into the files.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use lichen_core::{Error, Reporter, Result, counted};
use lichen_engine::{Llm, is_valid_draft};
use lichen_formats::{Change, Unit};
use rayon::prelude::*;

use crate::Project;
use crate::commit::{Edit, Edits, Rewrite, claim, commit, rewrites};
use crate::draft::{Job, Note, drafts};
use crate::lock::{DraftRecord, DraftState};
use crate::report::{Row, report};
use crate::state::{Assessment, State};
use crate::survey::{Survey, engine_settings};
use crate::translation::Translation;

/// How a sync departs from the usual one.
#[derive(Clone, Copy, Default)]
pub struct SyncOptions<'a> {
    /// Whether drafts under the threshold are written too.
    pub writes_all: bool,
    /// Whether the messages that the source has lost are removed.
    pub prunes: bool,
    /// Whether the drafts that nobody has touched are made again.
    pub redrafts: bool,
    /// Whether the user has asked for these very languages, so that one which cannot be drafted is an error.
    pub names_languages: bool,
    /// Whether the project is left as it is, and the changes are only shown.
    pub is_dry_run: bool,
    /// The language model that revises the drafts. It comes from the command line, and never from the project's files.
    pub llm: Option<&'a Arc<Llm>>,
}

/// What a sync has done.
pub struct Synced {
    /// A line for each language that had work.
    pub summary: Vec<String>,
    /// For a dry run, the changes to the translations as a unified diff.
    pub diff: String,
    /// Markdown for a pull request, with the drafts in the order that they are best reviewed in.
    pub report: String,
    /// What is wrong with the files that were left as they are.
    pub errors: Vec<Error>,
}

/// The notes on the drafts that this run has made, by the places of their translation and their unit.
type Notes = HashMap<(usize, usize), Note>;

/// Brings a project's translations up to date with their sources.
pub fn sync(project: &Project, options: SyncOptions, reporter: &Reporter) -> Result<Synced> {
    let _claim = claim(&project.root, reporter)?;
    let mut survey = Survey::take(project)?;
    if options.prunes {
        survey.forget_history();
    }
    let notes = draft_all(&mut survey, options, reporter);
    let edits = |(at, translation): (usize, &Translation)| -> Edits {
        let edit = |(place, (unit, assessment)): (usize, (&Unit, &Assessment))| {
            let record = writable(project, translation, unit, assessment, options.writes_all)?;
            let note = notes.get(&(at, place)).map(|note| note.text.clone());
            // A source that has been changed back gets a person's own translation back.
            let is_restored = record.replaces.as_ref().is_some_and(|old| {
                old.source == unit.source.texts && old.translation.iter().eq(record.draft.iter().flatten())
            });
            let is_approved = is_restored && assessment.state == State::Outdated;
            let change = Change {
                fallbacks: Vec::new(),
                forms: record.draft.clone(),
                is_approved,
                previous_source: record
                    .replaces
                    .as_ref()
                    .map(|old| old.source.clone())
                    .filter(|old| !is_approved && !old.is_empty()),
                note: note
                    .or_else(|| Some(format!("Lichen: confidence {}%", record.confidence)))
                    .filter(|_| !is_approved),
            };
            let state = if is_approved { DraftState::Approved } else { DraftState::Drafted };
            Some((place, Edit { change, record: DraftRecord { state, ..record.clone() } }))
        };
        translation.assessed().enumerate().filter_map(edit).collect()
    };
    let edits: Vec<Edits> = survey.translations.par_iter().enumerate().map(edits).collect();
    let (mut rewrites, errors) = rewrites(&survey, &edits, options.prunes);
    survey.errors.extend(errors.into_iter().map(|failure| failure.1));
    if !options.is_dry_run {
        for (path, error) in commit(&survey, &rewrites)? {
            rewrites.retain(|rewrite| rewrite.path != path);
            survey.errors.push(error);
        }
    }
    let is_saved = |translation: &Translation| rewrites.iter().any(|rewrite| rewrite.path == translation.path);
    let pruned =
        survey.translations.iter().map(|one| if options.prunes && is_saved(one) { one.obsolete.len() } else { 0 });
    let pruned = Vec::from_iter(pruned);
    let rows = rows(&survey, &edits, &notes, is_saved);
    Ok(Synced {
        summary: summary(&survey, &rows, &pruned),
        diff: if options.is_dry_run { rewrites.iter().map(diff).collect() } else { String::new() },
        report: report(rows),
        errors: survey.errors,
    })
}

/// The waiting draft of a unit, if it may go into its file without a person's approval.
pub fn writable<'a>(
    project: &Project,
    translation: &Translation,
    unit: &Unit,
    assessment: &'a Assessment,
    writes_all: bool,
) -> Option<&'a DraftRecord> {
    let record = assessment.waiting.as_ref()?;
    let is_allowed = match assessment.state {
        State::Stale => translation.has_review_mark && record.problem.is_none(),
        _ => translation.has_review_mark || writes_all || is_fit(project, record),
    };
    (is_allowed && is_valid(unit, record)).then_some(record)
}

/// Whether a draft reaches the project's threshold, and has nothing else against it.
fn is_fit(project: &Project, record: &DraftRecord) -> bool {
    f32::from(record.confidence) >= (100.0 * project.settings.threshold).round() && record.problem.is_none()
}

/// Whether a draft keeps its source's placeholders and tags. One from the lock may have been edited or merged.
pub fn is_valid(unit: &Unit, record: &DraftRecord) -> bool {
    unit.forms.iter().zip(&record.draft).all(|(form, text)| text.as_ref().is_none_or(|text| is_valid_draft(form, text)))
}

/// Gives a waiting draft to each unit that needs one. The languages run side by side.
fn draft_all(survey: &mut Survey, options: SyncOptions, reporter: &Reporter) -> Notes {
    let mut first = 0;
    let mut work = Vec::new();
    for translations in survey.by_language() {
        let jobs = jobs(survey.project, translations, options);
        work.extend((!jobs.is_empty()).then_some((first, translations, jobs)));
        first += translations.len();
    }
    // Asking the hub again for a base that it lacked takes time, so that waits until there is other work.
    let is_urgent = options.names_languages || options.redrafts || options.llm.is_some();
    if work.iter().all(|(_, translations, _)| !is_urgent && survey.lacks_engine(translations)) {
        return Notes::new();
    }
    let task = reporter.task("Drafting", 0);
    let draft = |(first, translations, jobs): (usize, &[Translation], Vec<Job>)| {
        let language = translations[0].languages.to.tag();
        let found = drafts(survey.project, translations, &jobs, options.llm, &task, reporter);
        (language, found.map(|found| found.map(|found| (first, jobs, found))))
    };
    let outcomes: Vec<_> = work.into_iter().par_bridge().map(draft).collect();
    let mut notes = Notes::new();
    for (language, outcome) in outcomes {
        match outcome {
            Ok(None) => {
                let problem = format!(
                    "{language} has no translation to learn from, and no base model could be had for it; translate some \
                     strings first, or name a base in lichen.toml"
                );
                match options.names_languages {
                    true => survey.errors.push(Error::new(problem)),
                    false => reporter.warn(format_args!("Warning: {problem}")),
                }
                survey.lock.without_engine.insert(language, engine_settings(survey.project));
            }
            Ok(Some((first, jobs, found))) => {
                survey.lock.without_engine.remove(&language);
                for (job, (record, note)) in jobs.into_iter().zip(found) {
                    let assessment = &mut survey.translations[first + job.translation].assessments[job.unit];
                    // A draft that is in its file already gives way only to another, and to one that is no worse.
                    let is_needless = |old: &DraftRecord| {
                        let is_worse = record.problem.is_some() || record.confidence < old.confidence;
                        old.source == record.source && (old.draft == record.draft || options.redrafts && is_worse)
                    };
                    // One that was held back gives way, unless it is redrafted, only to one that is better.
                    let is_no_better = |old: &DraftRecord| {
                        let rank = |one: &DraftRecord| (one.problem.is_none(), one.confidence);
                        !options.redrafts && rank(&record) <= rank(old)
                    };
                    if !assessment.record.as_ref().is_some_and(is_needless)
                        && !assessment.waiting.as_ref().is_some_and(is_no_better)
                    {
                        assessment.waiting = Some(record);
                        notes.insert((first + job.translation, job.unit), note);
                    }
                }
            }
            Err(error) if survey.errors.contains(&error) => {}
            Err(error) => survey.errors.push(error),
        }
    }
    notes
}

fn jobs(project: &Project, translations: &[Translation], options: SyncOptions) -> Vec<Job> {
    let redrafts = options.redrafts;
    let mut jobs = Vec::new();
    for (at, translation) in translations.iter().enumerate() {
        for (place, (unit, assessment)) in translation.assessed().enumerate() {
            let mut forms = assessment.wanted_forms(unit);
            if let Some(record) = assessment.record.as_ref().filter(|_| redrafts && assessment.state == State::Drafted)
            {
                forms.iter_mut().zip(&record.draft).for_each(|(is_wanted, draft)| *is_wanted |= draft.is_some());
            }
            // A draft that was held back is what a language model is most wanted for.
            let is_open = |waiting: &DraftRecord| redrafts || options.llm.is_some() && !is_fit(project, waiting);
            if forms.contains(&true) && assessment.waiting.as_ref().is_none_or(is_open) {
                jobs.push(Job { translation: at, unit: place, forms });
            }
        }
    }
    jobs
}

/// The drafts that this run has made or written.
fn rows<'a>(
    survey: &'a Survey,
    edits: &[Edits],
    notes: &Notes,
    is_saved: impl Fn(&Translation) -> bool,
) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for (at, (translation, edits)) in survey.translations.iter().zip(edits).enumerate() {
        let is_saved = is_saved(translation);
        for (place, (unit, assessment)) in translation.assessed().enumerate() {
            let is_edited = edits.contains_key(&place);
            let (is_written, is_blocked) = (is_edited && is_saved, is_edited && !is_saved);
            let record = assessment.waiting.as_ref().filter(|_| is_written || notes.contains_key(&(at, place)));
            rows.extend(record.map(|record| Row {
                translation,
                unit,
                record,
                is_written,
                is_blocked,
                is_instructive: notes.get(&(at, place)).is_some_and(|note| note.is_instructive),
                state: assessment.state,
            }));
        }
    }
    rows
}

fn summary(survey: &Survey, rows: &[Row], pruned: &[usize]) -> Vec<String> {
    let mut pruned = pruned.iter();
    let line = |translations: &[Translation]| {
        let languages = &translations[0].languages;
        let own = || rows.iter().filter(|row| row.translation.languages.to.is_equivalent(&languages.to));
        let written = own().filter(|row| row.is_written).count();
        let stale = own().filter(|row| !row.is_written && row.state == State::Stale).count();
        let waiting = own().count() - written - stale;
        let pruned: usize = pruned.by_ref().take(translations.len()).sum();
        let mut line = format!("{}: wrote {}", languages.to, counted(written, "draft"));
        let more = [(waiting, "waiting for review"), (stale, "waiting beside a stale translation"), (pruned, "pruned")];
        more.iter().filter(|(count, _)| *count > 0).for_each(|(count, what)| _ = write!(line, ", {count} {what}"));
        (written + waiting + stale + pruned > 0).then_some(line)
    };
    survey.by_language().filter_map(line).collect()
}

fn diff(rewrite: &Rewrite) -> String {
    let text = |bytes| encoding_rs::UTF_8.decode(bytes).0;
    let old = text(rewrite.old.as_ref().map_or(&[], |old| &old.bytes));
    let name = rewrite.path.to_string_lossy().replace('\\', "/");
    let old_name = if rewrite.old.is_some() { format!("a/{name}") } else { "/dev/null".to_owned() };
    let new = text(&rewrite.new.bytes);
    similar::TextDiff::from_lines(&*old, &*new).unified_diff().header(&old_name, &format!("b/{name}")).to_string()
}

/// Records a project's present sources and translations in its lock, so that the next change to a source is noticed.
/// It returns what is wrong with any files.
pub fn start_lock(project: &Project, reporter: &Reporter) -> Result<Vec<Error>> {
    let _claim = claim(&project.root, reporter)?;
    let survey = Survey::take(project)?;
    commit(&survey, &[]).map(|_| survey.errors)
}
