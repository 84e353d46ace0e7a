//! Teaches a stored engine, and makes it forget. Each change is on disk when its call returns.

mod forget;
mod inheritance;
mod learn;
mod refeed;
mod terms;

use std::path::{Path, PathBuf};

use lichen_core::{Reporter, Result};

pub use self::forget::Forgotten;
pub(crate) use self::inheritance::Inheritance;
pub use self::learn::{Correction, Learned};
use crate::recount::StoredModels;
use crate::snapshot::Snapshot;

/// The fewest recent pairs for which a merge is due. They are counted each time the engine opens, while a merge counts
/// all pairs, so one is due when they are a tenth of all, within this bound and [`MOST_RECENT`].
const FEWEST_TO_MERGE: usize = 200;
const MOST_RECENT: usize = 10_000;

/// A stored engine, which can learn and forget without its models being loaded.
pub struct EngineFolder {
    /// The folder's path.
    pub path: PathBuf,
    models: &'static dyn StoredModels,
    reporter: Reporter,
}

impl EngineFolder {
    /// The engine at `path`. Nothing is read until a method is called.
    pub fn new(path: &Path, models: &'static dyn StoredModels, reporter: &Reporter) -> Self {
        Self { path: path.to_owned(), models, reporter: reporter.clone() }
    }

    /// Whether enough has been learned for a [merge](Self::merge) to pay.
    pub fn is_merge_due(&self) -> Result<bool> {
        let snapshot = Snapshot::take(&self.path)?;
        let threshold = (snapshot.manifest.info.pairs / 10).clamp(FEWEST_TO_MERGE, MOST_RECENT);
        Ok(snapshot.manifest.recent >= threshold && self.models.can_recount(&snapshot))
    }

    /// Counts the models again, with what has been learned. Readers and other writers go on meanwhile.
    pub fn merge(&self) -> Result<()> {
        crate::recount::merge(&self.path, self.models, &self.reporter)
    }
}
