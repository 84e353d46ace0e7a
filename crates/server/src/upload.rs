//! A file that a client has sent.

use std::path::{MAIN_SEPARATOR, PathBuf};

use axum::body::Bytes;
use lichen_core::Error;
use lichen_formats::Input;
use tempfile::TempDir;

use crate::failure::{Answer, Failure};

/// A name's end is kept, since that gives the format.
const LONGEST_NAME: usize = 200;

#[derive(Clone)]
pub struct Upload {
    /// It is safe as the last part of a path.
    pub name: String,
    pub bytes: Bytes,
}

/// An upload on disk, where the readers of memories want it. It is removed when this is dropped.
pub struct Saved {
    pub path: PathBuf,
    folder: TempDir,
}

impl Upload {
    pub fn new(name: &str, bytes: Bytes) -> Self {
        let last = name.rsplit(['/', '\\', ':']).next().unwrap_or_default().replace(char::is_control, "");
        let name = last[last.ceil_char_boundary(last.len().saturating_sub(LONGEST_NAME))..].trim();
        Self { name: if name.trim_matches('.').is_empty() { "upload" } else { name }.to_owned(), bytes }
    }

    /// The upload as something that the readers of files to translate take.
    pub fn input(&self) -> Input<'_> {
        Input::Bytes { name: &self.name, bytes: &self.bytes }
    }

    /// Writes the upload to disk, for the readers of memories and glossaries, which stream from a path.
    pub fn save(&self) -> Answer<Saved> {
        let failed =
            |cause| Error::writing_temporary(&cause, format!("cannot keep the upload: {cause}; check TMPDIR's room"));
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("lichen-").tempdir().map_err(failed)?;
        let path = folder.path().join(&self.name);
        std::fs::write(&path, &self.bytes).map_err(failed)?;
        Ok(Saved { path, folder })
    }
}

impl Saved {
    /// What a reader found wrong with it, under the name that the client knows.
    pub fn blame(&self, error: Error) -> Failure {
        error.map_message(|line| line.replace(&format!("{}{MAIN_SEPARATOR}", self.folder.path().display()), "")).into()
    }
}
