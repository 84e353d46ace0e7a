//! One model's part of the hub cache, laid out as Python's `huggingface_hub` does, so that the two share downloads.
//!
//! ```text
//! models--OWNER--NAME/refs/main                  a commit
//!                     snapshots/COMMIT/FILE      a link to a blob
//!                     blobs/ETAG                 the contents, or ETAG.incomplete while they arrive
//! .locks/models--OWNER--NAME/ETAG.lock
//! ```

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use lichen_core::{Error, Result, replace_file};

pub(super) struct ModelCache {
    pub root: PathBuf,
    locks: PathBuf,
}

impl ModelCache {
    pub fn new(cache: &Path, model: &str) -> Self {
        let name = format!("models--{}", model.replace('/', "--"));
        Self { root: cache.join(&name), locks: cache.join(".locks").join(name) }
    }

    pub fn main_commit(&self) -> Option<String> {
        let commit = fs::read_to_string(self.root.join("refs/main")).ok()?;
        Some(commit.trim().to_owned()).filter(|commit| is_plain_name(commit))
    }

    pub fn set_main_commit(&self, commit: &str) -> Result<()> {
        let refs = self.root.join("refs");
        // The temporary file lies outside `refs`, where Python's tools would take it for a branch.
        let write = |()| replace_file(&refs.join("main"), &self.root, |file| file.write_all(commit.as_bytes()));
        fs::create_dir_all(&refs).and_then(write).map_err(|cause| unwritable(&refs, cause))
    }

    pub fn snapshot(&self, commit: &str) -> PathBuf {
        self.root.join("snapshots").join(commit)
    }

    /// Puts a file into a snapshot. Unless its blob is there already, `fill` completes the partial file that it is given.
    pub fn store<E: From<Error>>(
        &self,
        commit: &str,
        name: &str,
        etag: &str,
        fill: impl FnOnce(&Path) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let blobs = self.root.join("blobs");
        let snapshot = self.snapshot(commit);
        for folder in [&blobs, &snapshot, &self.locks] {
            fs::create_dir_all(folder).map_err(|cause| unwritable(folder, cause))?;
        }
        let lock_path = self.locks.join(format!("{etag}.lock"));
        let lock = File::create(&lock_path).map_err(|cause| unwritable(&lock_path, cause))?;
        // Some network file systems have no locks. Two downloads at once would then fail their checksum.
        let _ = lock.lock();
        let blob = blobs.join(etag);
        let entry = snapshot.join(name);
        if entry.exists() {
            return Ok(());
        }
        if !blob.exists() {
            let partial = blobs.join(format!("{etag}.incomplete"));
            fill(&partial)?;
            fs::rename(&partial, &blob).map_err(|cause| unwritable(&blob, cause))?;
        }
        // A link whose blob was deleted may still be there.
        let _ = fs::remove_file(&entry);
        let linked = link(&Path::new("../../blobs").join(etag), &entry).or_else(|_| fs::rename(&blob, &entry));
        Ok(linked.map_err(|cause| unwritable(&entry, cause))?)
    }
}

/// The folder for the packed weights that Lichen makes of a snapshot. It is deleted with the model, and Python's tools
/// ignore it.
pub fn packed_folder(snapshot: &Path, commit: &str) -> PathBuf {
    snapshot.join("../../.lichen-packed").join(commit)
}

/// Whether a name that came from outside is safe as one part of a path or an address.
pub(super) fn is_plain_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    !name.is_empty() && !name.starts_with('.') && name.bytes().all(is_allowed)
}

pub(super) fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::writing_with(
        path,
        &cause,
        format_args!("cannot write it: {cause}; set HF_HOME to a writable folder with room"),
    )
}

#[cfg(unix)]
fn link(target: &Path, entry: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, entry)
}

#[cfg(not(unix))]
fn link(_target: &Path, _entry: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
