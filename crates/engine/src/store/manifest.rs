//! `manifest.json`: what an engine holds, and the checksum of each of its files.

use std::collections::BTreeMap;
use std::path::Path;

use lichen_core::{Error, Language, Result};
use serde::{Deserialize, Serialize};

pub const NAME: &str = "manifest.json";
pub const FORMAT: u64 = 1;
/// The field that holds the checksum of the others.
const SEAL: &str = "seal";

/// What `lichen info` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Info {
    pub format: u64,
    pub from: Language,
    pub to: Language,
    pub pairs: usize,
    pub terms: usize,
    pub base: Option<BaseRecord>,
    /// One that Lichen trained, and that the engine holds.
    #[serde(default)]
    pub network: Option<NetworkKind>,
    pub gate: Option<GateKind>,
    /// Whether it takes and gives text that is split at spaces.
    pub tokenized: bool,
    /// The one that did best on the dev set, if they were compared.
    #[serde(default)]
    pub method: Option<crate::Method>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NetworkKind {
    Rnn,
    Transformer,
    FineTuned,
}

/// Where a network comes from. A fine-tuned one has both.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provenance {
    pub base: Option<BaseRecord>,
    pub network: Option<NetworkKind>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BaseRecord {
    /// A hub id, or a folder's absolute path.
    pub name: String,
    pub revision: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GateKind {
    Shipped,
    Refined,
}

/// Files are named from the engine's folder, with `/`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(flatten)]
    pub info: Info,
    pub plural_forms: Option<String>,
    /// Files of pairs, oldest first. The models were counted from the first.
    pub segments: Vec<String>,
    /// The pairs in the others.
    #[serde(default)]
    pub recent: usize,
    /// How many pairs, at the start of the first segment, the build had. Trained weights have seen only those.
    #[serde(default)]
    pub built_pairs: Option<usize>,
    /// The file names of the glossaries that were learned, which are the last in the engine's list.
    #[serde(default)]
    pub learned_glossaries: Option<Vec<String>>,
    /// How many files have been written since the build. It makes each one's name new.
    #[serde(default)]
    pub serial: u64,
    /// Files by their role.
    pub models: BTreeMap<String, String>,
    /// Names whatever a guided engine's tables were counted by. Tables with another key are counted again from the segments.
    pub tables_key: Option<String>,
    /// CRC-32, in hexadecimal.
    pub checksums: BTreeMap<String, String>,
}

pub fn checksum(bytes: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(bytes))
}

pub fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::in_file(path, format_args!("the engine is damaged ({cause}); restore it from a copy, or build it again"))
}

/// The same for any order of fields and any spacing.
fn seal(mut json: serde_json::Value) -> String {
    json.sort_all_objects();
    checksum(json.to_string().as_bytes())
}

impl Manifest {
    pub fn read_bytes(folder: &Path) -> Result<Vec<u8>> {
        let path = folder.join(NAME);
        std::fs::read(&path).map_err(|cause| {
            let found = match () {
                () if path.exists() => return Error::reading(&path, cause),
                () if folder.exists() => "this is not an engine, as it has no manifest.json",
                () => "no such engine",
            };
            Error::in_file(folder, format_args!("{found}; check the path, or make one with `lichen build`"))
        })
    }

    pub fn from_bytes(folder: &Path, bytes: &[u8]) -> Result<Self> {
        let path = folder.join(NAME);
        let mut json: serde_json::Value = serde_json::from_slice(bytes).map_err(|cause| damaged(&path, cause))?;
        match json["format"].as_u64() {
            Some(FORMAT) => {}
            Some(found) if found > FORMAT => {
                let problem =
                    format!("this engine has format {found}, and this Lichen reads format {FORMAT}; upgrade Lichen");
                return Err(Error::in_file(&path, problem));
            }
            _ => return Err(damaged(&path, "it names no known format")),
        }
        let stated = json.as_object_mut().and_then(|fields| fields.remove(SEAL));
        let manifest = Self::deserialize(&json).map_err(|cause| damaged(&path, cause))?;
        match stated {
            Some(stated) if stated != seal(json) => Err(damaged(&path, "its seal does not fit its fields")),
            _ if manifest.segments.is_empty() => Err(damaged(&path, "it lists no segment")),
            _ => Ok(manifest),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut json = serde_json::to_value(self).expect("plain data");
        json[SEAL] = seal(json.clone()).into();
        serde_json::to_vec_pretty(&json).expect("plain data")
    }
}

impl Info {
    pub(crate) fn is_in(folder: &Path) -> bool {
        folder.join(NAME).is_file()
    }

    /// Checks every file of the engine, but needs no base model.
    pub fn read(folder: &Path) -> Result<Self> {
        let snapshot = super::Snapshot::take(folder)?;
        snapshot.manifest.checksums.keys().try_for_each(|name| snapshot.file(name).map(drop))?;
        Ok(snapshot.manifest.info)
    }
}

impl std::fmt::Display for GateKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(if *self == Self::Shipped { "shipped" } else { "refined" })
    }
}

impl std::fmt::Display for NetworkKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Rnn => "an RNN",
            Self::Transformer => "a transformer",
            Self::FineTuned => "the base, fine-tuned",
        })
    }
}
