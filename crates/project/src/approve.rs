//! `lichen approve`: makes drafts count as people's translations.

use lichen_core::{Error, Reporter, Result, counted};
use lichen_formats::{Change, Unit};

use crate::Project;
use crate::commit::{Edit, Edits, claim, commit, rewrites};
use crate::lock::{Checksum, DraftRecord};
use crate::state::{Assessment, State};
use crate::survey::Survey;
use crate::sync::is_valid;
use crate::translation::Translation;

/// What an approval has done.
pub struct Approved {
    /// A line for each language that had drafts.
    pub summary: Vec<String>,
    /// What is wrong with the files and the drafts that were left as they are.
    pub errors: Vec<Error>,
}

/// Approves the drafts under `keys`, or all of Lichen's if there are none. A waiting draft goes into its file.
///
/// With `keeps_stale`, it approves the stale translations and any named copies as they stand instead, and drops their waiting drafts.
pub fn approve(project: &Project, keys: &[String], keeps_stale: bool, reporter: &Reporter) -> Result<Approved> {
    let _claim = claim(&project.root, reporter)?;
    let mut survey = Survey::take(project)?;
    let is_named = |translation: &Translation, unit: &Unit, key: &String| {
        let in_file = key.strip_suffix(&unit.key).and_then(|file| file.strip_suffix(':'));
        *key == unit.key || in_file.is_some_and(|file| file == translation.file.name || translation.path == file)
    };
    for key in keys {
        if !survey.translations.iter().any(|one| one.units.iter().any(|unit| is_named(one, unit, key))) {
            let unknown = format_args!("no message has the key {key:?}; take the key from lichen.lock or the report");
            return Err(survey.errors.pop().unwrap_or_else(|| Error::new(unknown)));
        }
    }
    let mut errors = Vec::new();
    let mut edits_of = |translation: &Translation| {
        let mut edits = Edits::new();
        for (place, (unit, assessment)) in translation.assessed().enumerate() {
            let is_chosen = keys.iter().any(|key| is_named(translation, unit, key));
            if !is_chosen && !keys.is_empty() {
                continue;
            }
            let forms = match assessment.waiting.as_ref().filter(|_| !keeps_stale) {
                Some(record) if record.problem.is_some() && !is_chosen => continue,
                Some(record) if is_valid(unit, record) => record.draft.clone(),
                Some(_) if is_chosen => {
                    let problem =
                        format_args!("the draft of {:?} breaks a placeholder or a tag; translate it here", unit.key);
                    errors.push(Error::in_file(translation.path, problem));
                    continue;
                }
                None if stands(unit, assessment, is_chosen, keeps_stale) => vec![None; unit.forms.len()],
                _ => continue,
            };
            let record = DraftRecord::approved(Checksum::of(&unit.source), Checksum::of(&unit.translation));
            edits.insert(place, Edit { change: Change { forms, is_approved: true, ..Change::default() }, record });
        }
        edits
    };
    let edits = Vec::from_iter(survey.translations.iter().map(&mut edits_of));
    let (mut rewrites, failures) = rewrites(&survey, &edits, false);
    errors.extend(failures.into_iter().map(|failure| failure.1));
    for (path, error) in commit(&survey, &rewrites)? {
        rewrites.retain(|rewrite| rewrite.path != path);
        errors.push(error);
    }
    let mut edits = edits.iter();
    let line = |translations: &[Translation]| {
        let is_written = |one: &Translation| rewrites.iter().any(|rewrite| rewrite.path == one.path);
        let own = translations.iter().zip(edits.by_ref()).filter(|(translation, _)| is_written(translation));
        let count: usize = own.map(|(_, edits)| edits.len()).sum();
        (count > 0).then(|| format!("{}: approved {}", translations[0].languages.to, counted(count, "message")))
    };
    let summary = survey.by_language().filter_map(line).collect();
    Ok(Approved { summary, errors: [survey.errors, errors].concat() })
}

/// Whether the text that the file has is approved as it stands. One that somebody else has marked must be named.
fn stands(unit: &Unit, assessment: &Assessment, is_named: bool, keeps_stale: bool) -> bool {
    match assessment.state {
        State::Stale | State::Outdated => keeps_stale,
        State::Drafted => !keeps_stale,
        State::Corrected => unit.is_unreviewed,
        State::Unreviewed => is_named,
        State::Missing => is_named && keeps_stale && !unit.translation.is_empty(),
        State::Translated | State::Unpaired => false,
    }
}
