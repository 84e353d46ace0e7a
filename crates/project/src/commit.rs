//! Writes changes to a project's files and to its lock, in an order that is safe if the run stops at any moment.
//!
//! The lock is written first, with the records of both the old and the new files. Whichever of the two a file is when
//! the run stops, the lock knows its drafts. Then come the files, and last the lock without the old records.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lichen_core::{Error, Reporter, Result};
use lichen_formats::{Change, Changes, UnitText};
use rayon::prelude::*;

use crate::files::{read_if_present, replace};
use crate::layout::FILE_NAME;
use crate::lock::{Checksum, DraftRecord, DraftState, LOCK_NAME, Lock, Records, joined};
use crate::state::State;
use crate::survey::Survey;
use crate::translation::{Parsed, Sides, Translation, Vanished};

/// What is to happen to one unit.
pub struct Edit {
    pub change: Change,
    /// The unit's record afterwards, which gets the checksum of the text as it is written.
    pub record: DraftRecord,
}

/// The edits to one translation, by the places of their units.
pub type Edits = BTreeMap<usize, Edit>;

/// A file's new content, with the records that go with it.
pub struct Rewrite<'a> {
    pub path: &'a PathBuf,
    pub old: Option<Arc<Parsed>>,
    pub new: Arc<Parsed>,
    records: Vec<((String, String), Records)>,
}

/// Keeps other runs out of a project for as long as the returned file is open.
pub fn claim(root: &Path, reporter: &Reporter) -> Result<File> {
    let path = root.join(FILE_NAME);
    let file = File::open(&path).map_err(|cause| Error::reading(&path, cause))?;
    // A file system that has no locks still gets the check that no file has changed meanwhile.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        reporter.notice("Waiting for another run of Lichen in this project");
        file.lock().map_err(|cause| Error::reading(&path, cause))?;
    }
    Ok(file)
}

/// The files that the edits change. `edits` has an item for each of the survey's translations. A file that cannot be
/// made is left out, and its error is returned after its path.
pub fn rewrites<'a>(
    survey: &Survey<'a>,
    edits: &[Edits],
    prunes: bool,
) -> (Vec<Rewrite<'a>>, Vec<(&'a PathBuf, Error)>) {
    let mut by_path = BTreeMap::<&PathBuf, Vec<_>>::new();
    for (translation, edits) in survey.translations.iter().zip(edits) {
        if !edits.is_empty() || prunes && !translation.obsolete.is_empty() {
            by_path.entry(translation.path).or_default().push((translation, edits));
        }
    }
    let rewrite = |(path, parts): (&'a PathBuf, Vec<(&Translation<'a>, &Edits)>)| {
        let old = parts[0].0.target.clone();
        let mut current = old.clone();
        let mut records = Vec::new();
        // A file that holds several languages is changed for one after the other.
        for (translation, edits) in parts {
            let after =
                edited(&survey.project.root, translation, current, edits, prunes).map_err(|error| (path, error))?;
            records.push((after.lock_key(), after.records()));
            current = after.target;
        }
        Ok(Rewrite { path, old, new: current.expect("an edited translation has a file"), records })
    };
    let outcomes: Vec<std::result::Result<Rewrite, _>> = by_path.into_par_iter().map(rewrite).collect();
    let errors = outcomes.iter().filter_map(|outcome| outcome.as_ref().err().cloned()).collect();
    (outcomes.into_iter().flatten().collect(), errors)
}

/// A translation after its edits, read back from its new bytes as the next run will read it.
fn edited<'a>(
    root: &Path,
    before: &Translation<'a>,
    current: Option<Arc<Parsed>>,
    edits: &Edits,
    prunes: bool,
) -> Result<Translation<'a>> {
    let &Translation { file, path, ref languages, .. } = before;
    let is_own_source = file.source.as_ref().is_none_or(|source| source == path);
    let source = current.as_ref().filter(|_| is_own_source).unwrap_or(&before.source);
    let units = edits.iter().map(|(&place, edit)| (place, edit.change.clone())).collect();
    let changes = Changes { units, prunes, known: before.known.clone() };
    let bytes = source.file.written(current.as_ref().map(|current| &current.file), languages, &changes)?;
    let target = Arc::new(Parsed::new(root, path, file.format, bytes)?);
    let source = if is_own_source { &target } else { source }.clone();

    let mut records = before.records();
    let edits: HashMap<&str, &Edit> = edits.iter().map(|(&place, edit)| (&*before.units[place].key, edit)).collect();
    let mut known = before.known.clone();
    for unit in before.units.iter().filter(|_| !file.format.has_keys()) {
        let drafts = edits.get(&*unit.key).map(|edit| Vec::from_iter(edit.change.forms.iter().flatten()));
        match drafts.filter(|drafts| !drafts.is_empty()) {
            Some(drafts) => known.add_draft(&unit.key, drafts.into_iter().map(String::as_str)),
            None if unit.translation.is_empty() => {}
            None => known.insert(&unit.key, unit.translation.checksum()),
        }
    }

    let sides = Sides { file, languages: languages.clone(), path, source, target: Some(target) };
    let mut after = Translation::new(sides, known)?;
    let old: HashMap<&str, _> = before.units.iter().map(|unit| (&*unit.key, &unit.translation)).collect();
    let made = before.assessed().filter(|one| matches!(one.1.state, State::Translated | State::Corrected));
    let translated: HashSet<&str> = made.map(|(unit, _)| &*unit.key).collect();
    let mut found = 0;
    for unit in &after.units {
        let is_sound = match edits.get(&*unit.key) {
            Some(Edit { record, change }) => {
                // A string is written whole, in its source's shape, and a person's may have more branches than that.
                let count = |text: &UnitText| text.texts.iter().filter(|text| !text.trim().is_empty()).count();
                if translated.contains(&*unit.key)
                    && change.is_approved
                    && old.get(&*unit.key).is_some_and(|old| count(old) > count(&unit.translation))
                {
                    let problem = format_args!(
                        "{:?} has forms that its source lacks, which would be lost; edit it there",
                        unit.key
                    );
                    return Err(Error::in_file(path, problem));
                }
                let record = DraftRecord { translation: Some(Checksum::of(&unit.translation)), ..record.clone() };
                let record = match record.state {
                    DraftState::Approved => DraftRecord { draft: Vec::new(), replaces: None, ..record },
                    _ => record,
                };
                records.entry(unit.key.clone()).or_default().drafts.insert(record);
                found += 1;
                !unit.translation.is_empty()
            }
            None => old.get(&*unit.key).is_none_or(|old| old.is_empty() || **old == unit.translation),
        };
        if !is_sound {
            let problem = format_args!(
                "the text of {:?} would not read back as it should, so the file is left as it is; please report this",
                unit.key
            );
            return Err(Error::in_file(path, problem));
        }
    }
    if found < edits.len() {
        return Err(Error::in_file(
            path,
            "a draft would not read back, so the file is left as it is; please report this",
        ));
    }
    after.assess(&records, &Vanished::new());
    Ok(after)
}

/// Writes the files and the lock. A file that cannot be written keeps its old records, and its error is returned after
/// its path.
pub fn commit<'a>(survey: &Survey, rewrites: &[Rewrite<'a>]) -> Result<Vec<(&'a PathBuf, Error)>> {
    let root = &survey.project.root;
    let mut records: BTreeMap<_, _> =
        survey.translations.par_iter().map(|one| (one.lock_key(), one.records())).collect();
    for (key, old) in &survey.lock.records {
        records.entry(key.clone()).or_insert_with(|| old.clone());
    }
    let mut lock =
        Lock { records, without_engine: survey.lock.without_engine.clone(), headings: survey.lock.headings.clone() };
    if !rewrites.is_empty() {
        let mut both = lock.clone();
        for (key, records) in rewrites.iter().flat_map(|rewrite| &rewrite.records) {
            both.records.insert(key.clone(), joined(records.clone(), &lock.records[key]));
        }
        write_lock(root, &both)?;
    }
    let write = |rewrite: &Rewrite| {
        let blank = || read_if_present(root, rewrite.path).map(|old| old.filter(|old| old.trim_ascii().is_empty()));
        let old = rewrite.old.as_ref().map_or_else(blank, |old| Ok(Some(old.bytes.clone())))?;
        if old.as_ref() == Some(&rewrite.new.bytes) {
            return Ok(());
        }
        replace(root, rewrite.path, old.as_deref(), &rewrite.new.bytes)
    };
    let mut failures = Vec::new();
    for (rewrite, outcome) in rewrites.iter().zip(rewrites.par_iter().map(write).collect::<Vec<_>>()) {
        match outcome {
            Ok(()) => lock.records.extend(rewrite.records.iter().cloned()),
            Err(error) => failures.push((rewrite.path, error)),
        }
    }
    write_lock(root, &lock).map(|()| failures)
}

pub fn write_lock(root: &Path, lock: &Lock) -> Result<()> {
    let path = Path::new(LOCK_NAME);
    let old = read_if_present(root, path)?;
    let text = lock.text();
    // Git may have given the file other line ends.
    let is_same = old.as_ref().is_some_and(|old| String::from_utf8_lossy(old).lines().eq(text.lines()));
    if is_same { Ok(()) } else { replace(root, path, old.as_deref(), text.as_bytes()) }
}
