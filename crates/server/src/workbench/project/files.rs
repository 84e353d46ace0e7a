//! Keeps one language's sheet and the project's files in step.
//!
//! A confirmation is safe in the sheet's journal before anything here runs. So a large file is written after the translator has
//! gone on, and a server that is killed meanwhile writes it when it starts again.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use lichen_core::{Error, Result};
use lichen_project::{ProjectReview, Queue, Written};

use super::engine::LanguageEngine;
use crate::locked;
use crate::workbench::review::{MOST_ACTIONS, Sheet, Work};

/// A writing is tried again if the file changed meanwhile, or if it brought back an obsolete translation in place of the text.
const TRIES: usize = 3;

pub struct Files {
    project: ProjectReview,
    sheet: Arc<Mutex<Sheet>>,
    engine: Arc<LanguageEngine>,
    pub queue: Queue,
    /// The last writings, the newest last.
    writings: VecDeque<Writing>,
    /// The serial of the last writing that is no longer remembered.
    forgotten: u64,
}

struct Writing {
    /// The sheet's serial when the work was taken from it.
    serial: u64,
    /// The work that was written, each with the text that its file then had as its `over`.
    work: HashMap<String, Work>,
    written: Written,
}

impl Files {
    pub fn new(project: ProjectReview, sheet: Arc<Mutex<Sheet>>, engine: Arc<LanguageEngine>, queue: Queue) -> Self {
        Self { project, sheet, engine, queue, writings: VecDeque::new(), forgotten: 0 }
    }

    /// Reads what others have changed, and then writes every message whose forms are all confirmed.
    pub fn synchronize(&mut self) -> Result<()> {
        for tries_left in (0..TRIES).rev() {
            if self.queue.is_outdated() {
                self.queue = self.project.queue(&self.queue.languages.to)?;
                if locked(&self.sheet).replace_segments(self.queue.segments.clone())? {
                    self.engine.note_outside_change();
                }
            }
            let (serial, work) = self.complete_work();
            if work.is_empty() {
                break;
            }
            if let Err(error) = self.write(serial, work.clone(), tries_left == 0) {
                let mut sheet = locked(&self.sheet);
                work.keys().for_each(|id| sheet.set_failure(id, Some(error.to_string())));
            }
        }
        Ok(())
    }

    fn complete_work(&self) -> (u64, HashMap<String, Work>) {
        let sheet = locked(&self.sheet);
        let mut work = sheet.writable_work();
        let ready = HashSet::<String>::from_iter(work.keys().cloned());
        work.retain(|id, _| {
            self.queue.forms_of(id).iter().all(|form| form.target.is_confirmed || ready.contains(&form.id))
        });
        (sheet.serial, work)
    }

    fn write(&mut self, serial: u64, mut work: HashMap<String, Work>, is_last_try: bool) -> Result<()> {
        let texts = work.iter().map(|(id, work)| (id.clone(), work.text.clone())).collect();
        let written = self.project.write(&self.queue, &texts)?;
        self.queue = self.project.queue(&self.queue.languages.to)?;
        let mut sheet = locked(&self.sheet);
        sheet.replace_segments(self.queue.segments.clone())?;
        for (id, error) in written.failures.iter().filter(|_| is_last_try) {
            sheet.set_failure(id, Some(error.to_string()));
        }
        work.retain(|id, _| written.segments.contains(id));
        // Work is left where the file spells the text otherwise, or where the translator has typed on.
        let settled = |(id, done): (&String, &Work)| {
            let (left, in_file) = (sheet.work(id)?, &sheet.segment(id)?.target.text);
            let is_done = left == done && (is_last_try || in_file.split_whitespace().eq(done.text.split_whitespace()));
            Some((id.clone(), (!is_done).then(|| Work { over: in_file.clone(), ..left.clone() })))
        };
        let changes = work.iter().filter_map(settled).collect();
        sheet.record(changes)?;
        for (id, work) in &mut work {
            work.over = sheet.segment(id).map(|segment| segment.target.text.clone()).unwrap_or_default();
        }
        drop(sheet);
        if !work.is_empty() {
            self.engine.note_written(serial);
            if self.writings.len() == MOST_ACTIONS {
                self.forgotten = self.writings.pop_front().map_or(0, |oldest| oldest.serial);
            }
            self.writings.push_back(Writing { serial, work, written });
        }
        Ok(())
    }

    /// Gives segments the work that they had before the change with this serial, and their files the texts that they had. Later
    /// writings are undone too, and what else they wrote is written again.
    pub fn restore(&mut self, serial: u64, restored: Vec<(String, Option<Work>)>) -> Result<()> {
        if serial <= self.forgotten {
            return Err(Error::new("this change is too old to undo; edit the text instead"));
        }
        let is_concerned =
            |one: &Writing| one.serial >= serial && restored.iter().any(|own| one.work.contains_key(&own.0));
        let first = self.writings.iter().position(is_concerned).unwrap_or(self.writings.len());
        let mut again = HashMap::new();
        again.extend(self.writings.range(first..).flat_map(|writing| writing.work.clone()));
        let mut sheet = locked(&self.sheet);
        // A text that somebody has changed on disk since is not to be written over.
        again.retain(|id, work| {
            sheet.work(id).is_none() && sheet.segment(id).is_some_and(|one| one.target.text == work.over)
        });
        // They are back in the journal before they leave the files, in case of a crash.
        sheet.record(again.iter().map(|(id, work)| (id.clone(), Some(work.clone()))).collect())?;
        drop(sheet);
        let mut touched = HashSet::new();
        let mut reverted = Ok(());
        while reverted.is_ok() && self.writings.len() > first {
            reverted = self.project.revert(&self.writings[self.writings.len() - 1].written);
            touched.extend(
                self.writings.pop_back_if(|_| reverted.is_ok()).into_iter().flat_map(|one| one.work.into_keys()),
            );
        }
        self.queue = self.project.queue(&self.queue.languages.to)?;
        let mut sheet = locked(&self.sheet);
        sheet.replace_segments(self.queue.segments.clone())?;
        sheet.record(if reverted.is_ok() { restored } else { Vec::new() })?;
        let rebased = |id: String| {
            let work = Work { over: sheet.segment(&id)?.target.text.clone(), ..sheet.work(&id)?.clone() };
            Some((id, Some(work)))
        };
        let changes = touched.into_iter().filter_map(rebased).collect();
        sheet.record(changes)?;
        drop(sheet);
        self.synchronize().and(reverted)
    }
}
