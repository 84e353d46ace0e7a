//! Counts a stored engine's models again from other pairs. Tuned weights and trained networks stay as they are.

use std::path::Path;

use lichen_core::{Error, Reporter, Result, catch_abort, counted};
use lichen_memory::{Entry, Memory};

use crate::change::{Change, MERGING, lock_file};
use crate::files::{ModelPart, memory_files};
use crate::manifest::FORMAT;
use crate::snapshot::Snapshot;

/// The fewest counted pairs whose alignment a merge keeps. Fewer are quick to align again, and gain from the new pairs.
const MIN_KEPT: usize = 50_000;

/// What the store needs of the models in an engine's folder, whose files it cannot read itself.
pub trait StoredModels: Sync {
    /// The files that take the place of a snapshot's, when its models are counted from `memory`. Unless `kept` is zero, the
    /// memory begins with so many pairs, which are just those that the snapshot's models were counted from.
    fn recount(&self, snapshot: &Snapshot, memory: &Memory, kept: usize, reporter: &Reporter) -> Result<Recounted>;

    /// Whether the models were counted from the engine's pairs. An imported phrase table was not.
    fn can_recount(&self, snapshot: &Snapshot) -> bool;

    /// Whether the models have weights that were trained on the build's pairs, and so cannot forget one.
    fn are_trained(&self, snapshot: &Snapshot) -> bool;
}

/// Models that have been counted again.
#[derive(Default)]
pub struct Recounted {
    /// The models' new files.
    pub parts: Vec<ModelPart>,
    /// The key of the network's tables, if there is a network.
    pub tables_key: Option<String>,
}

pub(crate) struct Recount {
    memory: Memory,
    counts: Recounted,
}

impl Recount {
    /// Counts the models from `entries`, of which the last `added` are new. If there is no such number, some are gone.
    pub fn of(
        snapshot: &Snapshot,
        entries: impl Iterator<Item = Entry>,
        added: Option<usize>,
        models: &dyn StoredModels,
        reporter: &Reporter,
    ) -> Result<Self> {
        let memory = snapshot.memory_of(entries)?;
        let kept = added.map_or(0, |added| memory.len() - added);
        let kept = if kept >= MIN_KEPT { kept } else { 0 };
        reporter.notice(match kept {
            0 => format!("Counting the models again from {}", counted(memory.len(), "pair")),
            _ => format!("Merging {} into the models", counted(memory.len() - kept, "pair")),
        });
        Ok(Self { counts: models.recount(snapshot, &memory, kept, reporter)?, memory })
    }

    /// Stores the new counts. `recent` are the pairs that were not counted.
    pub fn commit(self, mut change: Change, recent: &[Entry]) -> Result<()> {
        let (pairs, parts) = memory_files(&self.memory);
        change.set_counted(pairs)?;
        change.set_recent(1, recent)?;
        parts.iter().chain(&self.counts.parts).try_for_each(|part| change.set_model(part))?;
        change.manifest.info.format = FORMAT;
        change.manifest.info.pairs = self.memory.len() + recent.len();
        change.manifest.recent = recent.len();
        change.manifest.tables_key = self.counts.tables_key;
        change.commit()
    }
}

/// Stores an engine that an older Lichen wrote in today's format, so that it opens at once from then on. It is one commit
/// like any other. An engine that cannot be written stays as it is, and works as well.
pub fn migrate(snapshot: &Snapshot, memory: &Memory, counts: impl FnOnce() -> Recounted, reporter: &Reporter) {
    let migrated = catch_abort(|| {
        let change = Change::begin(&snapshot.folder)?;
        if change.before.fingerprints().counts != snapshot.fingerprints().counts {
            return Ok(false);
        }
        let recent = change.before.recent()?;
        Recount { memory: memory.clone(), counts: counts() }.commit(change, &recent).map(|()| true)
    });
    match migrated {
        Ok(true) => reporter.notice(format_args!("Stored {} for this version of Lichen", snapshot.folder.display())),
        Ok(false) => {}
        Err(error) => tracing::info!(%error, "an engine was not migrated"),
    }
}

/// Counts the recent pairs in with the rest. Other writers go on meanwhile, and a second merge does nothing.
pub(crate) fn merge(folder: &Path, models: &dyn StoredModels, reporter: &Reporter) -> Result<()> {
    let snapshot = Snapshot::take(folder)?;
    let lock = lock_file(folder, MERGING).map_err(|cause| Error::writing(&folder.join(MERGING), cause))?;
    if snapshot.manifest.recent == 0 || !models.can_recount(&snapshot) || lock.try_lock().is_err() {
        return Ok(());
    }
    let merged = snapshot.recent()?;
    let entries = snapshot.stream_counted()?.chain(merged.iter().cloned());
    let recount = Recount::of(&snapshot, entries, Some(merged.len()), models, reporter)?;
    let change = Change::begin(folder)?;
    let recent = change.before.recent()?;
    match recent
        .strip_prefix(&merged[..])
        .filter(|_| change.before.fingerprints().counts == snapshot.fingerprints().counts)
    {
        Some(since) => recount.commit(change, since),
        // What has been forgotten meanwhile must not come back.
        None => Ok(()),
    }
}
