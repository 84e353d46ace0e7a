//! The record of how a model or an engine was made, from which the run can be repeated.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

/// A process runs one command, so the readers and writers deep inside it need not be handed its record.
static CURRENT: Mutex<Option<Record>> = Mutex::new(None);

/// A command that made a model or an engine, and the files that it read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The version of Lichen, which fixes the defaults of the options that were not given.
    #[serde(default)]
    pub version: String,
    /// The command's name, such as `lm train`.
    pub command: String,
    /// For a build, the Unix time that its pairs are stamped with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<u64>,
    /// The seed, and each option or argument that was given, but for those that name outputs.
    pub options: BTreeMap<String, Setting>,
    /// Each file that was read, by its path.
    #[serde(default)]
    pub data: BTreeMap<String, Fingerprint>,
}

/// The value of one option.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Setting {
    /// An option that takes no value.
    Switch(bool),
    /// A whole number.
    Integer(i64),
    /// A fraction that a person has typed. Lichen writes one as text, which keeps its digits.
    Fraction(f64),
    /// Any other single value.
    Text(String),
    /// Several values.
    List(Vec<String>),
}

/// What tells one version of a file from another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The file's size.
    pub bytes: u64,
    /// Its 64-bit XXH3 hash, in hexadecimal.
    pub xxh3: String,
}

impl Fingerprint {
    /// Reads a whole file.
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let mut hasher = XxHash3_64::new();
        let mut bytes = 0;
        while let block @ [_, ..] = file.fill_buf()? {
            let len = block.len();
            hasher.write(block);
            bytes += len as u64;
            file.consume(len);
        }
        Ok(Self { bytes, xxh3: format!("{:016x}", hasher.finish()) })
    }
}

impl Record {
    /// Makes this the record of the running command.
    pub fn begin(self) {
        *current() = Some(self);
    }

    /// The running command's record, if it keeps one.
    pub fn current() -> Option<Self> {
        current().clone()
    }

    /// The Unix time that a new pair is stamped with: the running command's, if its record has one, and else the present.
    pub fn time() -> u64 {
        let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        current().as_ref().and_then(|record| record.time).unwrap_or_else(now)
    }

    /// Adds a file to any record that is being kept. A pipe is left out, since it can be read only once.
    pub fn note_input(path: &Path) {
        let name = path.to_string_lossy();
        let is_new = current().as_ref().is_some_and(|record| !record.data.contains_key(&*name));
        // Whatever keeps the file from being read is reported by its reader.
        if is_new
            && path.is_file()
            && let Ok(fingerprint) = Fingerprint::of(path)
            && let Some(record) = &mut *current()
        {
            record.data.insert(name.into_owned(), fingerprint);
        }
    }
}

fn current() -> MutexGuard<'static, Option<Record>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}
