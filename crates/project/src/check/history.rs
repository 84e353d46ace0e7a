//! The pairs that a file had at a revision of Git, so that a pull request is told only of its own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use lichen_core::{Error, Result};

use super::reading::CheckedFile;

/// One commit of the repository that a folder is in.
pub struct History {
    root: PathBuf,
    commit: String,
}

impl History {
    pub fn new(root: &Path, revision: &str) -> Result<Self> {
        let found = git(root, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]);
        let problem =
            format_args!("Git knows no revision {revision:?} here; run in a repository, and fetch the revision first");
        let commit = String::from_utf8_lossy(&found.ok_or_else(|| Error::new(problem))?).trim().to_owned();
        Ok(Self { root: root.to_owned(), commit })
    }

    /// Each source and its translation. A file that was not there, or could not be read, had none.
    pub fn pairs(&self, file: &CheckedFile) -> HashSet<[String; 2]> {
        let read = |path: &Path| {
            let whole = self.root.join(path);
            git(whole.parent()?, &["cat-file", "blob", &format!("{}:./{}", self.commit, whole.file_name()?.to_str()?)])
        };
        let old = file.as_it_was(&self.root, &read);
        let texts = old.iter().flat_map(CheckedFile::translated);
        texts.map(|(_, text)| [text.request.text, text.translation].map(str::to_owned)).collect()
    }
}

fn git(folder: &Path, arguments: &[&str]) -> Option<Vec<u8>> {
    let done = Command::new("git").current_dir(folder).args(arguments).stdin(Stdio::null()).output().ok()?;
    done.status.success().then_some(done.stdout)
}
