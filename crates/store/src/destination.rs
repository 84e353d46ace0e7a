//! Writes an engine's folder whole or not at all, and keeps what an engine that it replaces has learned.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use lichen_core::{Error, LanguagePair, Reporter, Result};
use lichen_memory::Entry;

use crate::change::{MERGING, NEXT_MANIFEST, WRITING, lock_for_writing};
use crate::files::{Contents, sync_folder};
use crate::folder::{EngineFolder, Inheritance};
use crate::manifest;
use crate::permissions::{copy_all_permissions, copy_permissions};
use crate::recount::StoredModels;
use crate::snapshot::Snapshot;

/// What becomes of an engine that is at the destination already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// The engine stays, and the build is refused.
    Refuse,
    /// The new engine replaces it, and keeps what it has learned.
    Rebuild,
    /// The new engine replaces it, and keeps only its folder's permissions.
    Discard,
}

/// Where an engine will go. Claim it before building, so that a refusal costs no work.
pub struct Destination {
    path: PathBuf,
    existing: Existing,
    reporter: Reporter,
    /// What the build has taken over from the old engine.
    inherited: OnceLock<Inheritance>,
}

impl Destination {
    /// Checks that an engine can be written at `path`. An empty folder may be filled, but a folder with anything but an
    /// engine in it is never replaced.
    pub fn claim(path: &Path, existing: Existing, reporter: &Reporter) -> Result<Self> {
        let resolved = path.canonicalize().or_else(|_| std::path::absolute(path));
        let resolved = resolved.map_err(|cause| Error::writing(path, cause))?;
        let destination = Self { path: resolved, existing, reporter: reporter.clone(), inherited: OnceLock::new() };
        destination.holds_engine()?;
        tempfile::tempfile_in(destination.parent()).map_err(|cause| Error::writing(path, cause.kind()))?;
        Ok(destination)
    }

    /// The absolute path of the engine's folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The pairs of a build's files, together with those that the old engine has learned.
    pub fn with_learned(
        &self,
        entries: impl Iterator<Item = Entry>,
        languages: &LanguagePair,
    ) -> Result<impl Iterator<Item = Entry>> {
        let inheritance = self.inheritance(languages)?;
        Ok(self.inherited.get_or_init(|| inheritance).joined_to(entries))
    }

    fn inheritance(&self, languages: &LanguagePair) -> Result<Inheritance> {
        if self.existing != Existing::Rebuild || !self.holds_engine()? {
            return Ok(Inheritance::default());
        }
        let LanguagePair { from, to } = languages;
        let unreadable = |error: Error| {
            error.map_message(|cause| cause + ". To replace it and lose what it has learned, add --fresh")
        };
        let old = Snapshot::take_texts(&self.path).map_err(unreadable)?;
        let info = &old.manifest.info;
        if !info.from.is_equivalent(from) || !info.to.is_equivalent(to) {
            let problem = format_args!(
                "the engine there is from {} to {}, not from {from} to {to}; choose another name, or add --fresh to \
                 replace it and lose what it has learned",
                info.from, info.to
            );
            return Err(Error::in_file(&self.path, problem));
        }
        Inheritance::of(&old).map_err(unreadable)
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
        match (is_engine, self.existing) {
            _ if names.is_empty() => Ok(false),
            (true, Existing::Refuse) => {
                refuse("an engine is there already; add --force to build it again, or choose another name")
            }
            (true, _) => Ok(true),
            (false, _) => refuse("this folder exists, and holds files that are not an engine's; choose another name"),
        }
    }

    /// Writes the files of an engine beside the destination, and then moves them into place.
    pub fn publish(self, contents: Contents, models: &'static dyn StoredModels) -> Result<()> {
        let languages = &contents.memory.languages;
        let failed = |cause: io::Error| Error::writing(&self.path, cause);
        let mut builder = tempfile::Builder::new();
        // Nobody else may read the pairs before their files have their permissions.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let staging = builder.prefix(".lichen-").tempdir_in(self.parent()).map_err(failed)?;
        let new = staging.path().join("new");
        contents.write(&new).map_err(failed)?;

        let replacing = self.holds_engine()?;
        // From here on the old engine cannot change, so nothing that it learns is lost.
        let lock = replacing.then(|| lock_for_writing(&self.path)).transpose().map_err(failed)?;
        let built_with = self.inherited.get_or_init(Inheritance::default);
        self.inheritance(languages)?.pass_to(&EngineFolder::new(&new, models, &self.reporter), built_with)?;
        if replacing {
            copy_all_permissions(&self.path, &new, &self.path.join(manifest::NAME)).map_err(failed)?;
            // Windows moves no folder while a file in it is open.
            let _lock = lock.filter(|_| cfg!(unix));
            replace(&self.path, &new, staging).map_err(failed)?;
        } else {
            if self.path.exists() {
                copy_permissions(&self.path, &new).map_err(failed)?;
            }
            fs::rename(&new, &self.path).map_err(failed)?;
        }
        sync_folder(self.parent());
        Ok(())
    }
}

/// Puts `new`, which lies in `staging`, in the place of the folder `old`.
fn replace(old: &Path, new: &Path, staging: tempfile::TempDir) -> io::Result<()> {
    // An exchange leaves no moment without an engine, but not every file system has it.
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    let aside = staging.path().join("old");
    fs::rename(old, &aside)?;
    fs::rename(new, old).map_err(|cause| match fs::rename(&aside, old) {
        Ok(()) => cause,
        Err(_) => io::Error::other(format!("{cause}, and the old engine is in {}", staging.keep().display())),
    })
}
