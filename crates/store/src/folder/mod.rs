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

/// Recent pairs are counted at each opening, and a merge counts all. It is due when they are a tenth, within these bounds.
const FEWEST_TO_MERGE: usize = 200;
const MOST_RECENT: usize = 10_000;

pub struct EngineFolder {
    /// The folder's path.
    pub path: PathBuf,
    models: &'static dyn StoredModels,
    reporter: Reporter,
}

impl EngineFolder {
    pub fn new(path: &Path, models: &'static dyn StoredModels, reporter: &Reporter) -> Self {
        Self { path: path.to_owned(), models, reporter: reporter.clone() }
    }

    /// Whether enough has been learned for a [merge](Self::merge) to pay.
    pub fn is_due(&self) -> Result<bool> {
        let snapshot = Snapshot::take(&self.path)?;
        let pairs = snapshot.manifest.info.pairs;
        let recent = snapshot.manifest.recent;
        Ok(recent >= (pairs / 10).clamp(FEWEST_TO_MERGE, MOST_RECENT) && self.models.can_recount(&snapshot))
    }

    /// Counts the models again, with what has been learned. Nobody waits for it.
    pub fn merge(&self) -> Result<()> {
        crate::recount::merge(&self.path, self.models, &self.reporter)
    }
}
