//! Counts a stored engine's models again from other pairs. Tuned weights and trained networks stay as they are.

use std::path::Path;

use lichen_core::{Error, Result, counted};
use lichen_neural::Precision;

use super::change::{MERGING, lock_file};
use super::{Change, Part, Provenance, Snapshot};
use crate::Console;
use crate::guided::{NETWORK, tables_part};
use crate::memory::Entry;
use crate::message::Habits;
use crate::model::Model;
use crate::pairs::sentences;
use crate::phrase::PhraseSystem;

pub struct Recount {
    entries: Vec<Entry>,
    parts: Vec<Part<'static>>,
    tables_key: Option<String>,
}

impl Recount {
    pub fn of(snapshot: &Snapshot, entries: Vec<Entry>, console: Console) -> Result<Self> {
        console.notice(format_args!("Counting the models again from {}", counted(entries.len(), "pair")));
        let info = &snapshot.manifest.info;
        let mut parts = Vec::new();
        let mut tables_key = None;
        let texts = sentences(&entries, Habits::of(entries.iter()), info.tokenized);
        if info.base.is_some() || info.network.is_some() {
            let provenance = Provenance { base: info.base.clone(), network: info.network };
            let model = Model::reopen(snapshot, NETWORK, provenance, Precision::Int8, console)?;
            parts.push(tables_part(&model.tables(&model.examples(if info.gate.is_some() { &texts } else { &[] }))));
            tables_key = Some(model.tables_key());
        }
        if PhraseSystem::is_among(snapshot) {
            parts.extend(PhraseSystem::recounted(snapshot, &texts, console)?);
        }
        drop(texts);
        Ok(Self { entries, parts, tables_key })
    }

    /// `recent` are the pairs that it did not count.
    pub fn commit(self, mut change: Change, recent: &[Entry]) -> Result<()> {
        change.set_segment(0, &self.entries)?;
        change.set_segment(1, recent)?;
        self.parts.iter().try_for_each(|part| change.set_model(part))?;
        let manifest = &mut change.manifest;
        manifest.info.pairs = self.entries.len() + recent.len();
        manifest.recent = recent.len();
        manifest.tables_key = self.tables_key;
        change.commit()
    }
}

/// Counts the recent pairs in with the rest. Other writers go on meanwhile, and a second merge does nothing.
pub fn merge(folder: &Path, console: Console) -> Result<()> {
    let snapshot = Snapshot::take(folder)?;
    let lock = lock_file(folder, MERGING).map_err(|cause| Error::writing(&folder.join(MERGING), cause))?;
    if snapshot.manifest.recent == 0 || PhraseSystem::is_imported(&snapshot) || lock.try_lock().is_err() {
        return Ok(());
    }
    let mut entries = snapshot.counted()?;
    let merged = snapshot.recent()?;
    entries.extend_from_slice(&merged);
    let recount = Recount::of(&snapshot, entries, console)?;
    let change = Change::begin(folder)?;
    let recent = change.before.recent()?;
    match recent.strip_prefix(&merged[..]).filter(|_| change.before.fingerprints()[1] == snapshot.fingerprints()[1]) {
        Some(since) => recount.commit(change, since),
        // What has been forgotten meanwhile must not come back.
        None => Ok(()),
    }
}
