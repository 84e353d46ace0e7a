//! Keeps replies and trials in the user's cache folder, each in a file that is named by a hash of what was asked.
//!
//! The cache is only a saving. It can be deleted at any time, and a run that cannot write it still works.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lichen_core::replace_file;
use ring::digest::{SHA256, digest};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The cache of one model on one server.
pub struct Cache {
    /// The folder of all models' caches, if the user has a home.
    root: Option<PathBuf>,
    name: String,
}

impl Cache {
    pub fn new(url: &str, model: &str) -> Self {
        let variable = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let caches = variable.or_else(|| Some(std::env::home_dir()?.join(".cache")));
        Self { root: caches.map(|caches| caches.join("lichen/llm")), name: hash(&[url, model]) }
    }

    /// What is stored under a key. A damaged file is as good as none.
    pub fn get<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        serde_json::from_slice(&fs::read(self.root.as_ref()?.join(&self.name).join(hash(key))).ok()?).ok()
    }

    pub fn put(&self, key: &impl Serialize, value: &impl Serialize) {
        let write = |root: &PathBuf| {
            let folder = root.join(&self.name);
            create_private(&folder)?;
            replace_file(&folder.join(hash(key)), &folder, |file| file.write_all(&serde_json::to_vec(value)?))
        };
        if let Some(Err(error)) = self.root.as_ref().map(write) {
            tracing::warn!(%error, "could not cache a language model's answer");
        }
    }
}

/// Creates a folder that only its owner may enter, since the replies are the user's text.
fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// A hash for which no client of a server can find a second text.
fn hash(key: &impl Serialize) -> String {
    let bytes = serde_json::to_vec(key).expect("plain data");
    digest(&SHA256, &bytes).as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
