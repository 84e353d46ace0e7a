//! Gets a whole model from the cache, or else from the hub into the cache.

use std::path::PathBuf;

use lichen_core::Reporter;

use super::cache::ModelCache;
use super::client::Client;
use super::contents::{CONFIG, Purpose};
use super::failure::{Failure, Outcome};
use super::settings::Settings;
use super::{Base, contents};

const NOT_FOUND: u16 = 404;

pub(super) struct Hub {
    pub settings: Settings,
    pub reporter: Reporter,
    pub purpose: Purpose,
}

/// A cached folder with all that Lichen needs of one commit.
pub(super) struct Snapshot {
    pub commit: String,
    pub folder: PathBuf,
}

impl Snapshot {
    pub fn into_base(self, name: &str, why: &str) -> Base {
        Base { name: name.into(), revision: Some(self.commit), reason: format!("{name}, {why}"), folder: self.folder }
    }
}

impl Hub {
    pub fn from_environment(reporter: &Reporter) -> Self {
        Self { settings: Settings::from_environment(), reporter: reporter.clone(), purpose: Purpose::Translation }
    }

    pub fn cache(&self, model: &str) -> ModelCache {
        ModelCache::new(&self.settings.cache, model)
    }

    /// A model's snapshot, if the cache has all of it. Without a `commit`, it is the one that the main branch had when
    /// it was downloaded: the hub is not asked for a newer.
    pub fn cached(&self, model: &str, commit: Option<&str>) -> Option<Snapshot> {
        let cache = self.cache(model);
        let commit = commit.map(str::to_owned).or_else(|| cache.main_commit())?;
        let folder = cache.snapshot(&commit);
        let is_there = |name: &str| Ok(folder.join(name).is_file());
        contents::gather_tokenizer(&folder, self.purpose, is_there).ok()?;
        contents::gather_weights(&folder, is_there).ok()?;
        Some(Snapshot { commit, folder })
    }

    pub fn get(&self, model: &str, commit: Option<&str>) -> Outcome<Snapshot> {
        match self.cached(model, commit) {
            Some(snapshot) => Ok(snapshot),
            None if self.settings.offline => Err(Failure::Offline),
            None => self.download(model, commit),
        }
    }

    fn download(&self, model: &str, pinned: Option<&str>) -> Outcome<Snapshot> {
        let client = Client::new(&self.settings, &self.reporter);
        let cache = self.cache(model);
        // Every file comes from this one commit, even if the branch moves meanwhile.
        let commit = client.describe(model, pinned.unwrap_or("main"), CONFIG)?.commit;
        let folder = cache.snapshot(&commit);
        let provide = |name: &str| {
            if folder.join(name).is_file() {
                return Ok(true);
            }
            let file = match client.describe(model, &commit, name) {
                Err(Failure::Absent(NOT_FOUND)) => return Ok(false),
                described => described.map_err(|failure| failure.of_existing_model(name))?,
            };
            cache.store(&commit, name, &file.etag, |partial| client.fetch(&file, partial)).map(|()| true)
        };
        contents::gather_tokenizer(&folder, self.purpose, provide)?;
        contents::check_vocabulary(&folder)?;
        // The weights come last, so a snapshot with weights also has whichever optional files exist.
        contents::gather_weights(&folder, provide)?;
        if pinned.is_none() {
            cache.set_main_commit(&commit)?;
        }
        Ok(Snapshot { commit, folder })
    }
}
