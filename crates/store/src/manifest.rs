//! `manifest.json`: what an engine holds, and the checksum of each of its files.

use lichen_memory::Formality;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use lichen_core::{Error, Language, LanguagePair, Record, Result};
use lichen_decoding::Method;
use lichen_hub::BaseRecord;
use lichen_mapped::Array;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

pub const NAME: &str = "manifest.json";
/// The version of the engine folder's layout that this Lichen writes. It reads the earlier ones too.
pub const FORMAT: u64 = 2;
/// What is added to a file's name for that of its blocks' checksums.
pub const SUMS: &str = ".sums";
/// The field that holds the checksum of the others.
const SEAL: &str = "seal";

/// An engine's description, as `lichen info` prints it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Info {
    /// The version of the folder's layout.
    pub format: u64,
    /// The source language.
    pub from: Language,
    /// The target language.
    pub to: Language,
    /// The number of pairs in the memory.
    pub pairs: usize,
    /// The number of pairs in the background.
    #[serde(default)]
    pub background: usize,
    /// The number of terms in the glossary.
    pub terms: usize,
    /// The pretrained model that the engine builds on, if any.
    pub base: Option<BaseRecord>,
    /// The kind of network that Lichen trained for the engine, if it holds one.
    #[serde(default)]
    pub network: Option<NetworkKind>,
    /// The gate that weighs the memory against the network, if there is one.
    pub gate: Option<GateKind>,
    /// Whether the engine takes and gives text that is split at spaces.
    pub tokenized: bool,
    /// The form of address that the build was asked for, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formality: Option<Formality>,
    /// What is added to the log odds of a guided draft's confidence, if the build calibrated that.
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "in_thousandths")]
    pub confidence_offset: Option<f32>,
    /// The method that `auto` stands for, if the build chose one.
    #[serde(default)]
    pub method: Option<Method>,
    /// The number of held-out pairs on which the methods were compared, if they were and the build recorded it.
    #[serde(default)]
    pub compared_on: Option<usize>,
    /// How a stored engine was built, if a command built it and recorded that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<Record>,
}

/// A number with many digits may be read back as its neighbour, which would break the manifest's seal.
fn in_thousandths<S: serde::Serializer>(value: &Option<f32>, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    value.map(|value| (f64::from(value) * 1000.0).round() / 1000.0).serialize(serializer)
}

/// The kinds of network that Lichen trains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkKind {
    /// A recurrent encoder and decoder, trained from scratch.
    Rnn,
    /// A transformer, trained from scratch.
    Transformer,
    /// The base model, trained further on the memory.
    FineTuned,
}

/// Where a network comes from. A fine-tuned network has both fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provenance {
    /// The pretrained model that the network began as, if any.
    pub base: Option<BaseRecord>,
    /// The kind of network, if Lichen trained it.
    pub network: Option<NetworkKind>,
}

impl Provenance {
    /// The base, if it is used as it is and so lies outside the engine's folder.
    pub fn external_base(&self) -> Option<&BaseRecord> {
        self.base.as_ref().filter(|_| self.network.is_none())
    }
}

/// How far an engine's gate was trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GateKind {
    /// The general gate, unchanged.
    Shipped,
    /// The general gate, trained further on the engine's memory.
    Refined,
}

/// An engine's description and the list of its files. Files are named from the engine's folder, with `/`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    /// The engine's description.
    #[serde(flatten)]
    pub info: Info,
    /// The `Plural-Forms` rule of the engine's memory, if that had one.
    pub plural_forms: Option<String>,
    /// Files of pairs, oldest first. The models were counted from the first.
    pub(crate) segments: Vec<String>,
    /// The number of pairs in the segments after the first.
    #[serde(default)]
    pub(crate) recent: usize,
    /// How many pairs, at the start of the first segment, the build had. Trained weights have seen only those.
    #[serde(default)]
    pub(crate) built_pairs: Option<usize>,
    /// The file names of the glossaries that were learned, which are the last in the engine's list.
    #[serde(default)]
    pub(crate) learned_glossaries: Option<Vec<String>>,
    /// How many files have been written since the build. It makes each one's name new.
    #[serde(default)]
    pub(crate) serial: u64,
    /// The files of `models/`, by their role.
    pub models: BTreeMap<String, String>,
    /// Names whatever a guided engine's tables were counted by. Tables with another key are counted again from the segments.
    pub tables_key: Option<String>,
    /// Every file's CRC-32, in hexadecimal.
    pub(crate) checksums: BTreeMap<String, String>,
    /// The files' XXH3 hashes, which Lichen 0.1.0 did not record. All files that end in their own CRC-32, as language
    /// models do, have the same CRC-32, so only the hash tells them apart.
    #[serde(default)]
    pub(crate) hashes: BTreeMap<String, String>,
}

/// The CRC-32 of some bytes, in hexadecimal.
pub fn checksum(bytes: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(bytes))
}

/// The error for a file of an engine that is missing or is not as it was written.
pub fn damaged(path: &Path, cause: impl fmt::Display) -> Error {
    Error::in_engine(path, format_args!("the engine is damaged ({cause}); restore it from a copy, or build it again"))
}

/// The checksum of a manifest's fields, which is the same for any order of them and any spacing.
fn seal(mut json: serde_json::Value) -> String {
    json.sort_all_objects();
    checksum(json.to_string().as_bytes())
}

impl Manifest {
    /// The bytes of the manifest in an engine's folder. They change with every commit.
    pub fn read_bytes(folder: &Path) -> Result<Vec<u8>> {
        let path = folder.join(NAME);
        std::fs::read(&path).map_err(|cause| {
            let found = match () {
                () if path.exists() => return Error::reading(&path, cause),
                () if folder.exists() => "this is not an engine, as it has no manifest.json",
                () => "no such engine",
            };
            let message = format!("{}: {found}; check the path, or make one with `lichen build`", folder.display());
            Error::Read { path, kind: cause.kind(), message }
        })
    }

    pub(crate) fn from_bytes(folder: &Path, bytes: &[u8]) -> Result<Self> {
        let path = folder.join(NAME);
        let mut json: serde_json::Value = serde_json::from_slice(bytes).map_err(|cause| damaged(&path, cause))?;
        match json["format"].as_u64() {
            Some(1..=FORMAT) => {}
            Some(found) if found > FORMAT => {
                let message = format!(
                    "{}: this engine has format {found}, and this Lichen reads format {FORMAT}; upgrade Lichen",
                    path.display()
                );
                return Err(Error::NewerEngine { format: found, message });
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

    /// Writes a file to disk and lists it, with the checksums of its blocks beside it if it is large.
    pub(crate) fn write_file(
        &mut self,
        name: &str,
        contents: &[Array<u8>],
        create: &dyn Fn(&str) -> io::Result<File>,
    ) -> io::Result<()> {
        let mut output = Digest::new(BufWriter::new(create(name)?));
        contents.iter().try_for_each(|part| part.copy_to(&mut output))?;
        self.checksums.insert(name.to_owned(), output.checksum());
        self.hashes.insert(name.to_owned(), output.hash());
        output.inner.into_inner()?.sync_all()?;
        match output.blocks.finish().filter(|_| !name.ends_with(SUMS)) {
            Some(sums) => self.write_file(&format!("{name}{SUMS}"), &[sums.into()], create),
            None => Ok(()),
        }
    }

    pub(crate) fn unlist_file(&mut self, name: &str) {
        for name in [name, &format!("{name}{SUMS}")] {
            self.checksums.remove(name);
            self.hashes.remove(name);
        }
    }

    /// Whether these are the bytes that were recorded for the file.
    pub(crate) fn matches(&self, name: &str, bytes: &Array<u8>) -> bool {
        let mut digest = Digest::new(io::sink());
        bytes.copy_to(&mut digest).is_ok()
            && self.checksums.get(name) == Some(&digest.checksum())
            && self.hashes.get(name).is_none_or(|recorded| *recorded == digest.hash())
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut json = serde_json::to_value(self).expect("plain data");
        json[SEAL] = seal(json.clone()).into();
        serde_json::to_vec_pretty(&json).expect("plain data")
    }

    pub(crate) fn write_to(&self, mut file: File) -> io::Result<()> {
        file.write_all(&self.to_bytes())?;
        file.sync_all()
    }
}

impl Info {
    /// Where the engine's network comes from, if it has one.
    pub fn provenance(&self) -> Option<Provenance> {
        (self.base.is_some() || self.network.is_some())
            .then(|| Provenance { base: self.base.clone(), network: self.network })
    }

    /// The source and the target language.
    pub fn languages(&self) -> LanguagePair {
        LanguagePair { from: self.from.clone(), to: self.to.clone() }
    }

    /// Whether a folder has an engine's manifest.
    pub fn is_in(folder: &Path) -> bool {
        folder.join(NAME).is_file()
    }
}

impl fmt::Display for GateKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Shipped { "shipped" } else { "refined" })
    }
}

impl fmt::Display for NetworkKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Rnn => "an RNN",
            Self::Transformer => "a transformer",
            Self::FineTuned => "the base, fine-tuned",
        })
    }
}

#[test]
fn the_seal_holds_for_any_offset_of_confidence() {
    let fields = r#"{"format": 2, "from": "en", "to": "de", "pairs": 0, "terms": 0, "tokenized": false,
        "segments": ["one"], "models": {}, "checksums": {}}"#;
    let mut manifest: Manifest = serde_json::from_str(fields).unwrap();
    for step in -300..300 {
        manifest.info.confidence_offset = Some(step as f32 / 97.0);
        assert!(Manifest::from_bytes(Path::new(""), &manifest.to_bytes()).is_ok(), "{step}");
    }
}
