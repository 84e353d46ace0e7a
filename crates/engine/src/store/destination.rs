//! Writes an engine's folder whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lichen_core::{Error, Result};

use super::change::{MERGING, NEXT_MANIFEST, WRITING, lock_file, sync_folder, write_whole};
use super::manifest;

/// Where an engine will go. Claim it before building, so that a refusal costs no work.
pub struct Destination {
    path: PathBuf,
    replace: bool,
}

impl Destination {
    /// An empty folder may be filled. `replace` allows an engine to be replaced, and nothing else.
    pub fn claim(path: &Path, replace: bool) -> Result<Self> {
        let resolved = path.canonicalize().or_else(|_| std::path::absolute(path));
        let destination = Self { path: resolved.map_err(|cause| Error::writing(path, cause))?, replace };
        destination.holds_engine()?;
        tempfile::tempfile_in(destination.parent()).map_err(|cause| Error::writing(path, cause.kind()))?;
        Ok(destination)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn parent(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn holds_engine(&self) -> Result<bool> {
        if self.path.symlink_metadata().is_err() {
            return Ok(false);
        }
        let refuse = |problem| Err(Error::in_file(&self.path, problem));
        let Ok(listing) = fs::read_dir(&self.path) else { return refuse("this exists already; choose another name") };
        let names: Vec<_> = listing.flatten().map(|entry| entry.file_name()).collect();
        let is_ours = |name: &std::ffi::OsString| {
            [manifest::NAME, NEXT_MANIFEST, WRITING, MERGING, "segments", "models"].iter().any(|ours| name == ours)
        };
        let is_engine = names.iter().all(is_ours)
            && self.path.join(manifest::NAME).is_file()
            && self.path.join("segments").is_dir();
        match (is_engine, self.replace) {
            _ if names.is_empty() => Ok(false),
            (true, true) => Ok(true),
            (true, false) => refuse("an engine is there already; add --force to replace it, or choose another name"),
            (false, _) => refuse("this folder exists, and holds files that are not an engine's; choose another name"),
        }
    }

    pub(super) fn publish(self, files: &[(&str, &[u8])]) -> Result<()> {
        let replacing = self.holds_engine()?;
        self.swap_in(files, replacing).map_err(|cause| Error::writing(&self.path, cause))
    }

    fn swap_in(&self, files: &[(&str, &[u8])], replacing: bool) -> io::Result<()> {
        let staging = tempfile::Builder::new().prefix(".lichen-").tempdir_in(self.parent())?;
        let (new, old) = (staging.path().join("new"), staging.path().join("old"));
        for (name, bytes) in files {
            let path = new.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&new))?;
            write_whole(&path, bytes)?;
            sync_folder(path.parent().unwrap_or(&new));
        }
        // A writer must finish with the old engine first. Windows moves no folder while a file in it is open.
        let lock = (replacing && cfg!(unix)).then(|| lock_file(&self.path, WRITING)).transpose()?;
        lock.iter().try_for_each(fs::File::lock)?;
        if replacing {
            fs::rename(&self.path, &old)?;
        }
        if let Err(cause) = fs::rename(&new, &self.path) {
            if replacing && fs::rename(&old, &self.path).is_err() {
                return Err(io::Error::other(format!(
                    "{cause}, and the old engine is in {}",
                    staging.keep().display()
                )));
            }
            return Err(cause);
        }
        sync_folder(self.parent());
        Ok(())
    }
}
