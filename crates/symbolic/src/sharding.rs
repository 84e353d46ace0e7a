//! Has other processes do the work on a corpus, a shard each.

use std::fmt;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use lichen_core::{Error, Result};
use lichen_mapped::{Array, MappedFile};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
/// An answer begins with this, and a shard with the driver's version. That holds in every release, so that a worker of
/// another can refuse the shard.
pub(crate) const ANSWER: &str = concat!("answer of ", env!("CARGO_PKG_VERSION"));

/// Has [`answer`](crate::worker::answer) called on each shard, anywhere, and returns the files of the answers in the same order. A shard is made
/// only when it is asked for, so they need never be in memory together.
pub type Workers = dyn Fn(&mut dyn Iterator<Item = Vec<u8>>) -> Result<Vec<PathBuf>> + Send + Sync;

/// How a build is spread over workers.
#[derive(Clone)]
pub struct Sharding {
    /// The fewest parts to cut a phrase system's corpus into.
    pub shards: usize,
    /// The function that has the parts worked on.
    pub workers: Arc<Workers>,
}

/// What a worker is to do with a shard.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Work {
    /// Link the words of its pairs, for a phrase system.
    Alignment,
    /// Count its pairs into a segment of the tables that guide a network.
    Segment,
    /// Index its aligned pairs as a segment of a phrase table.
    PhraseTable,
}

impl Sharding {
    /// The answer to each shard. Their arrays stay in the answers' files, which the next call may replace.
    pub fn run<A: DeserializeOwned>(
        &self,
        work: Work,
        shards: impl ExactSizeIterator<Item = impl Serialize>,
    ) -> Result<Vec<A>> {
        let count = shards.len();
        let files =
            (self.workers)(&mut shards.map(|shard| postcard::to_stdvec(&(VERSION, work, shard)).expect("plain data")))?;
        let read = |path: &PathBuf| {
            let file = File::open(path).and_then(|file| MappedFile::new(&file));
            let bytes = Array::from(file.map_err(|cause| Error::reading(path, cause))?);
            lichen_mapped::read::<String>(&bytes).ok().filter(|first| first == ANSWER).ok_or_else(mismatch)?;
            let (_, answer): (String, A) = lichen_mapped::read(&bytes).map_err(|_| mismatch())?;
            bytes.release();
            Ok(answer)
        };
        if files.len() == count { files.iter().map(read).collect() } else { Err(mismatch()) }
    }
}

pub(crate) fn mismatch() -> Error {
    Error::internal(format_args!(
        "a worker's Lichen differs from the driver's; install version {VERSION} on every node"
    ))
}

impl fmt::Debug for Sharding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} shards", self.shards)
    }
}
