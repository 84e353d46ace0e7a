//! Tells whether a project's files have changed, without reading them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::Project;
use crate::layout::FILE_NAME;
use crate::lock::LOCK_NAME;

/// The length and the time of the last change of some files, with `None` for one that is absent.
#[derive(Clone, Hash, PartialEq)]
pub struct Stamps(BTreeMap<PathBuf, Option<(u64, Option<SystemTime>)>>);

impl Stamps {
    /// The stamps of a project's sources and translations.
    pub fn of_texts(project: &Project) -> Self {
        let paths =
            project.files.iter().flat_map(|file| file.source.iter().chain(file.targets.iter().map(|one| &one.1)));
        Self::of(paths.map(|path| project.root.join(path)))
    }

    /// Those, and the stamps of the settings, the lock, and the sources' folders, in which a new source would appear.
    pub fn of_all(project: &Project) -> Self {
        let folders = project.files.iter().filter_map(|file| file.source.as_ref()?.parent());
        let more = folders.chain([FILE_NAME, LOCK_NAME].map(Path::new)).map(|path| project.root.join(path));
        Self::of(Self::of_texts(project).0.into_keys().chain(more))
    }

    fn of(paths: impl Iterator<Item = PathBuf>) -> Self {
        let stamp = |path: &Path| path.metadata().ok().map(|found| (found.len(), found.modified().ok()));
        Self(paths.map(|path| (path.clone(), stamp(&path))).collect())
    }

    pub fn are_outdated(&self) -> bool {
        Self::of(self.0.keys().cloned()) != *self
    }
}
