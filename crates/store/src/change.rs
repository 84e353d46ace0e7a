//! Changes an engine whole or not at all: new files are written beside the old, and then the manifest is replaced.

use std::fs::File;

use std::path::Path;
use std::{fs, io};

use lichen_core::{Error, Result};
use lichen_mapped::Array;
use lichen_memory::{Entry, json_lines};

use crate::files::{ModelPart, sync_folder};
use crate::manifest;
use crate::manifest::Manifest;
use crate::permissions::copy_permissions;
use crate::snapshot::Snapshot;

/// The file that a writer locks.
pub const WRITING: &str = "lock";
/// The file that a merge locks, so that only one runs at a time.
pub const MERGING: &str = "lock.merge";
/// The file to which a manifest is written before it replaces the old one.
pub const NEXT_MANIFEST: &str = "manifest.next";

/// The number of segments at which the next change joins all the recent ones into one.
const MOST_SEGMENTS: usize = 16;

/// A change to an engine, which takes effect when it is committed. While it lasts, other writers wait. The system frees
/// the lock of a writer that is killed.
pub struct Change {
    pub before: Snapshot,
    pub manifest: Manifest,
    /// The files that the manifest on disk lists.
    listed: Vec<String>,
    _lock: File,
}

pub fn lock_file(folder: &Path, name: &str) -> io::Result<File> {
    File::options().create(true).write(true).truncate(false).open(folder.join(name))
}

/// Waits until no other writer is at work on the engine.
pub(crate) fn lock_for_writing(folder: &Path) -> io::Result<File> {
    loop {
        let lock = lock_file(folder, WRITING)?;
        lock.lock()?;
        // A rebuild may have replaced the folder meanwhile, and the old folder's lock guards nothing.
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            if lock_file(folder, WRITING)?.metadata()?.ino() != lock.metadata()?.ino() {
                continue;
            }
        }
        return Ok(lock);
    }
}

/// Creates a file that has the manifest's permissions, so an engine that was made private stays so.
fn create_like_manifest(folder: &Path, name: &str) -> io::Result<File> {
    let file = File::create(folder.join(name))?;
    copy_permissions(&folder.join(manifest::NAME), &folder.join(name))?;
    Ok(file)
}

impl Change {
    pub fn begin(folder: &Path) -> Result<Self> {
        // So that no lock is left in a folder that is not an engine's.
        Manifest::from_bytes(folder, &Manifest::read_bytes(folder)?)?;
        let _lock = lock_for_writing(folder).map_err(|cause| Error::writing(&folder.join(WRITING), cause))?;
        let before = Snapshot::take(folder)?;
        let manifest = before.manifest.clone();
        let listed = before.manifest.checksums.keys().cloned().collect();
        Ok(Self { before, manifest, listed, _lock })
    }

    /// Adds pairs to the recent ones.
    pub fn append(&mut self, entries: &[Entry]) -> Result<()> {
        match self.manifest.segments.len() {
            segments @ ..MOST_SEGMENTS => self.set_recent(segments, entries)?,
            _ => self.set_recent(1, &[&self.before.recent()?, entries].concat())?,
        }
        self.manifest.info.pairs += entries.len();
        self.manifest.recent += entries.len();
        Ok(())
    }

    /// Replaces all the segments with one of counted pairs.
    pub fn set_counted(&mut self, text: Array<u8>) -> Result<()> {
        self.manifest.segments.split_off(0).iter().for_each(|name| self.manifest.unlist_file(name));
        let name = self.write("segments", ".jsonl", &[text])?;
        self.manifest.segments.push(name);
        Ok(())
    }

    /// Replaces the segments from number `first` on with one that holds these pairs.
    pub fn set_recent(&mut self, first: usize, entries: &[Entry]) -> Result<()> {
        self.manifest.segments.split_off(first).iter().for_each(|name| self.manifest.unlist_file(name));
        if !entries.is_empty() {
            let name = self.write("segments", ".jsonl", &[json_lines(entries).into()])?;
            self.manifest.segments.push(name);
        }
        Ok(())
    }

    pub fn set_model(&mut self, ModelPart { role, name, contents }: &ModelPart) -> Result<()> {
        let name = self.write("models", &format!("-{name}"), contents)?;
        self.manifest.models.insert(role.clone(), name).iter().for_each(|old| self.manifest.unlist_file(old));
        Ok(())
    }

    fn write(&mut self, folder: &str, ending: &str, contents: &[Array<u8>]) -> Result<String> {
        self.manifest.serial += 1;
        // A build's segment is number one.
        let name = format!("{folder}/{:06}{ending}", self.manifest.serial + 1);
        let engine = &self.before.folder;
        let written = self.manifest.write_file(&name, contents, &|name| create_like_manifest(engine, name));
        written.map_err(|cause| self.failure(cause))?;
        sync_folder(&self.before.folder.join(folder));
        Ok(name)
    }

    pub fn commit(mut self) -> Result<()> {
        let folder = &self.before.folder;
        let replaced = create_like_manifest(folder, NEXT_MANIFEST)
            .and_then(|file| self.manifest.write_to(file))
            .and_then(|()| fs::rename(folder.join(NEXT_MANIFEST), folder.join(manifest::NAME)));
        replaced.map_err(|cause| self.failure(cause))?;
        sync_folder(folder);
        tracing::info!(?folder, pairs = self.manifest.info.pairs, recent = self.manifest.recent, "committed a change");
        self.listed = self.manifest.checksums.keys().cloned().collect();
        self.sweep()
    }

    /// Removes all of the engine's files. The manifest goes first, so that no half of an engine is ever opened.
    pub fn delete(mut self) -> Result<()> {
        let folder = self.before.folder.clone();
        fs::remove_file(folder.join(manifest::NAME)).map_err(|cause| self.failure(cause))?;
        for name in self.listed.drain(..) {
            fs::remove_file(folder.join(&name)).map_err(|cause| Error::writing(&folder.join(name), cause))?;
        }
        drop(self);
        [WRITING, MERGING].iter().for_each(|name| _ = fs::remove_file(folder.join(name)));
        [folder.join("segments"), folder.join("models"), folder].iter().for_each(|empty| _ = fs::remove_dir(empty));
        Ok(())
    }

    fn failure(&self, cause: io::Error) -> Error {
        let remedy = "the engine is as it was, so make room or allow writing, and try again";
        Error::writing_with(&self.before.folder, &cause, format_args!("cannot write to it: {cause}; {remedy}"))
    }

    /// Removes what has been replaced, and what a writer that failed or was killed left behind.
    pub fn sweep(&self) -> Result<()> {
        let _ = fs::remove_file(self.before.folder.join(NEXT_MANIFEST));
        for (folder, kinds) in
            [("segments", &["jsonl", "sums"][..]), ("models", &["bin", "json", "jsonl", "lm", "safetensors", "sums"])]
        {
            for entry in fs::read_dir(self.before.folder.join(folder)).into_iter().flatten().flatten() {
                let path = entry.path();
                let name = format!("{folder}/{}", entry.file_name().display());
                if path.extension().is_some_and(|kind| kinds.iter().any(|ours| kind == *ours))
                    && !self.listed.contains(&name)
                {
                    let remedy = "the engine no longer needs it, so remove it yourself";
                    fs::remove_file(&path).map_err(|cause| {
                        Error::writing_with(&path, &cause, format_args!("cannot remove it: {cause}; {remedy}"))
                    })?;
                }
            }
        }
        Ok(())
    }
}

impl Drop for Change {
    fn drop(&mut self) {
        let _ = self.sweep();
    }
}
