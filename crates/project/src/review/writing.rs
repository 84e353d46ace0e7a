//! Writes confirmed translations into a project's files and its lock, and takes such a change back.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use lichen_core::{Error, Result};
use lichen_engine::Request;
use lichen_formats::{Change, FileFormat, Form, Unit};

use super::ProjectReview;
use super::queue::{Queue, checksums, default_form, fallback, message_name};
use crate::commit::{Edit, Edits, claim, commit, rewrites, write_lock};
use crate::files::{read_if_present, remove, replace};
use crate::lock::{DraftRecord, Lock, Records, joined};
use crate::state::Assessment;
use crate::survey::Survey;
use crate::translation::{Parsed, Translation};

/// What one writing has done.
#[derive(Default)]
pub struct Written {
    /// The segments whose texts were written.
    pub segments: HashSet<String>,
    /// The segments whose files could not be written, each with the reason.
    pub failures: Vec<(String, Error)>,
    files: Vec<WrittenFile>,
    /// The lock's earlier records of the messages that were written, by file and language.
    records: Vec<((String, String), Records)>,
}

struct WrittenFile {
    path: PathBuf,
    format: FileFormat,
    old: Option<Vec<u8>>,
    new: Vec<u8>,
}

impl ProjectReview {
    /// Writes texts, given by their segments' ids, as people's translations. A message is written whole, so each of its open
    /// forms must have a text. One that has changed on disk since `queue` was read is left alone.
    pub fn write(&self, queue: &Queue, texts: &HashMap<String, String>) -> Result<Written> {
        let _claim = claim(&self.root, &self.reporter)?;
        let project = self.project_for(&queue.languages.to)?;
        let survey = Survey::take(&project)?;
        let names: HashSet<&str> = texts.keys().filter_map(|id| id.split('.').next()).collect();
        let edits_of = |translation: &Translation| -> Edits {
            let edit = |(place, (unit, assessment)): (usize, (&Unit, &Assessment))| {
                let name = Some(message_name(translation, unit)).filter(|name| names.contains(&**name))?;
                queue.messages.get(&name).filter(|read| read.checksums == checksums(unit))?;
                Some((place, edit(unit, assessment, |form| texts.get(&format!("{name}.{form}")))?))
            };
            translation.assessed().enumerate().filter_map(edit).collect()
        };
        let edits = Vec::from_iter(survey.translations.iter().map(edits_of));
        let (rewrites, mut failures) = rewrites(&survey, &edits, false);
        // A survey takes a blank file for none.
        let unread = rewrites.iter().filter(|rewrite| rewrite.old.is_none());
        let blank = |path: &PathBuf| Some((path.clone(), read_if_present(&self.root, path).ok()??));
        let mut blanks = HashMap::<_, _>::from_iter(unread.filter_map(|rewrite| blank(rewrite.path)));
        if !rewrites.is_empty() {
            failures.extend(commit(&survey, &rewrites)?);
        }
        let mut written = Written::default();
        for (translation, edits) in survey.translations.iter().zip(&edits).filter(|(_, edits)| !edits.is_empty()) {
            let units = || edits.keys().map(|&place| &translation.units[place]);
            let forms = units().flat_map(|unit| queue.forms_of(&format!("{}.", message_name(translation, unit))));
            let ids = forms.map(|segment| segment.id.clone()).filter(|id| texts.contains_key(id));
            if let Some((_, error)) = failures.iter().find(|failure| failure.0 == translation.path) {
                written.failures.extend(ids.map(|id| (id, error.clone())));
                continue;
            }
            written.segments.extend(ids);
            let mut before = translation.records();
            let own = units().map(|unit| (unit.key.clone(), before.remove(&unit.key).unwrap_or_default()));
            written.records.push((translation.lock_key(), own.collect()));
        }
        for rewrite in rewrites.iter().filter(|rewrite| failures.iter().all(|failure| failure.0 != rewrite.path)) {
            written.files.push(WrittenFile {
                path: rewrite.path.clone(),
                format: rewrite.new.file.format(),
                old: rewrite.old.as_ref().map(|old| old.bytes.clone()).or(blanks.remove(rewrite.path)),
                new: rewrite.new.bytes.clone(),
            });
        }
        Ok(written)
    }

    /// Undoes a writing, and keeps whatever has changed in other lines of its files since.
    pub fn revert(&self, written: &Written) -> Result<()> {
        let _claim = claim(&self.root, &self.reporter)?;
        let contents = written.files.iter().map(|file| self.reverted(file)).collect::<Result<Vec<_>>>()?;
        let mut lock = Lock::read(&self.root)?;
        // As in a commit, the lock knows the drafts of both the old and the new files for as long as either may be there.
        for (name, old) in &written.records {
            let records = lock.records.remove(name).unwrap_or_default();
            lock.records.insert(name.clone(), joined(records, old));
        }
        write_lock(&self.root, &lock)?;
        for (WrittenFile { path, .. }, [present, wanted]) in written.files.iter().zip(contents) {
            match wanted {
                Some(wanted) => replace(&self.root, path, present.as_deref(), &wanted)?,
                None => remove(&self.root, path)?,
            }
        }
        for (name, old) in &written.records {
            lock.records.entry(name.clone()).or_default().extend(old.clone());
        }
        write_lock(&self.root, &lock)
    }

    /// A file's present bytes, and those that it would have without one writing.
    fn reverted(&self, WrittenFile { path, format, old, new }: &WrittenFile) -> Result<[Option<Vec<u8>>; 2]> {
        let present = read_if_present(&self.root, path)?;
        if present.as_ref() == Some(new) {
            return Ok([present, old.clone()]);
        }
        let merged =
            present.as_ref().zip(old.as_ref()).and_then(|(present, old)| diffy::merge_bytes(new, present, old).ok());
        let parsed = merged.and_then(|merged| Parsed::new(&self.root, path, *format, merged).ok());
        let changed = || Error::in_file(path, "it has been changed at this place since; edit the text instead");
        Ok([present, Some(parsed.ok_or_else(changed)?.bytes)])
    }
}

/// The edit that approves a unit with the confirmed texts of its forms, unless a form that needs a text has none.
fn edit<'a>(unit: &Unit, assessment: &Assessment, text_of: impl Fn(usize) -> Option<&'a String>) -> Option<Edit> {
    let wanted = assessment.wanted_forms(unit);
    let is_done_without = |at: usize| !wanted[at] && unit.forms[at].pair.is_none() && unit.forms[at].has_words();
    let form = |(at, form): (usize, &Form)| match text_of(at) {
        // A text that stays the same keeps its spelling in the file.
        Some(text) if form.pair.as_ref().is_some_and(|pair| pair.target == *text) && !form.is_missing => Some(None),
        Some(text) => Some(Some(text.clone())),
        // A string is written whole, and a form with no text would get the source's.
        None if is_done_without(at) => {
            Some(default_form(unit, at).and_then(&text_of).cloned().or_else(|| fallback(unit, at)))
        }
        None if !wanted[at] => Some(None),
        None => (!form.has_words()).then(|| Some(Request::of_form(form).text.to_owned())),
    };
    let forms = unit.forms.iter().enumerate().map(form).collect::<Option<_>>()?;
    let [source, translation] = checksums(unit);
    let fallbacks = (0..unit.forms.len()).filter(|&at| is_done_without(at) && text_of(at).is_none()).collect();
    let change = Change { forms, fallbacks, is_approved: true, ..Change::default() };
    Some(Edit { change, record: DraftRecord::approved(source, translation) })
}
