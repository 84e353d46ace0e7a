//! The engine on disk.

mod destination;
mod manifest;
mod networks;

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use lichen_core::{Error, Result};
use lichen_neural::Precision;

pub use self::destination::Destination;
pub use self::manifest::{BaseRecord, GateKind, Info, NetworkKind, Provenance, checksum, damaged};
use self::manifest::{FORMAT, Manifest};
use crate::engine::Models;
use crate::glossary::Glossary;
use crate::guided::{Guided, NETWORK};
use crate::memory::{Entry, Memory};
use crate::message::Habits;
use crate::model::Model;
use crate::pairs::sentences;
use crate::phrase::{Hybrid, PhraseSystem};
use crate::{Console, Engine};

const SEGMENT: &str = "segments/000001.jsonl";
const GLOSSARY: &str = "glossary";

/// A file of `models/`, to be written.
pub struct Part<'a> {
    role: String,
    name: String,
    bytes: Cow<'a, [u8]>,
}

/// The files of `models/`, to be read by their roles.
pub struct Parts<'a> {
    folder: &'a Path,
    manifest: &'a Manifest,
}

impl<'a> Part<'a> {
    pub fn new(role: &str, name: &str, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { role: role.to_owned(), name: format!("models/{name}"), bytes: bytes.into() }
    }
}

impl Parts<'_> {
    pub fn has(&self, role: &str) -> bool {
        self.manifest.models.contains_key(role)
    }

    pub fn load(&self, role: &str) -> Result<Vec<u8>> {
        let name = self.manifest.models.get(role).ok_or_else(|| self.damaged(format_args!("it lists no {role}")))?;
        self.manifest.load(self.folder, name)
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        damaged(self.folder, cause)
    }
}

impl Engine {
    pub fn info(&self) -> Info {
        let guided = self.models.guided.as_ref();
        let Provenance { base, network } = guided.map(|guided| guided.model.provenance.clone()).unwrap_or_default();
        let (gate, method) = (guided.and_then(|guided| Some(guided.gate.as_ref()?.1)), self.models.chosen);
        let (from, to, pairs) = (self.from.clone(), self.to.clone(), self.memory.entries().len());
        Info {
            format: FORMAT,
            from,
            to,
            pairs,
            terms: self.models.glossary.len(),
            base,
            network,
            gate,
            tokenized: self.is_tokenized(),
            method,
        }
    }

    pub fn save(&self, destination: Destination) -> Result<()> {
        let Models { guided, phrases, hybrid, .. } = &self.models;
        let mut parts = guided.as_ref().map_or(Ok(Vec::new()), Guided::parts)?;
        parts.extend(phrases.iter().flat_map(PhraseSystem::parts));
        parts.extend(hybrid.as_ref().map_or(Ok(Vec::new()), Hybrid::parts)?);
        let terms = || {
            Part::new(GLOSSARY, "glossary.json", serde_json::to_vec(self.models.glossary.files()).expect("plain data"))
        };
        parts.extend((!self.models.glossary.is_empty()).then(terms));
        let tables_key = guided.as_ref().map(|guided| guided.model.tables_key());
        let lines = self.memory.entries().iter().map(|entry| serde_json::to_string(entry).expect("plain data") + "\n");
        let segment: String = lines.collect();
        let mut files = vec![(SEGMENT, segment.as_bytes())];
        files.extend(parts.iter().map(|part| (&part.name[..], &part.bytes[..])));
        let manifest = Manifest {
            info: self.info(),
            plural_forms: self.plural_forms.as_ref().map(ToString::to_string),
            segments: vec![SEGMENT.to_owned()],
            models: parts.iter().map(|part| (part.role.clone(), part.name.clone())).collect(),
            tables_key,
            checksums: files.iter().map(|(name, bytes)| (name.to_string(), checksum(bytes))).collect(),
        };
        let manifest = serde_json::to_vec_pretty(&manifest).expect("plain data");
        files.push((manifest::NAME, &manifest));
        destination.publish(&files)
    }

    pub fn open(folder: &Path, precision: Precision, console: Console) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        let Info { from, to, base, network, gate: gate_kind, tokenized, method: chosen, .. } = manifest.info.clone();
        let (parts, has_network) = (Parts { folder, manifest: &manifest }, base.is_some() || network.is_some());
        let read_memory =
            || read_segments(folder, &manifest).map(|entries| (Habits::of(&entries), Memory::new(entries)));
        let open_model = || Model::reopen(&parts, NETWORK, Provenance { base, network }, precision, console);
        let open_counts = || {
            let phrases = (!has_network || PhraseSystem::is_among(&parts)).then(|| PhraseSystem::open(&parts));
            (has_network.then(|| Guided::open_parts(&parts)), phrases)
        };
        let ((memory, (stored, phrases)), model) =
            rayon::join(|| rayon::join(read_memory, open_counts), || has_network.then(open_model));
        let ((habits, memory), stored, phrases) = (memory?, stored.transpose()?, phrases.transpose()?);
        let guided = model.transpose()?.zip(stored).map(|(model, (gate, tables))| {
            // These tables are only a cache.
            let tables = tables.filter(|_| manifest.tables_key == Some(model.tables_key()));
            let tables = tables
                .unwrap_or_else(|| model.tables(&model.examples(&sentences(memory.entries(), habits, tokenized))));
            Guided { model, tables, gate: gate.zip(gate_kind) }
        });
        let read_terms = || serde_json::from_slice(&parts.load(GLOSSARY)?).map_err(|cause| parts.damaged(cause));
        let glossary =
            Glossary::new(parts.has(GLOSSARY).then(read_terms).transpose()?.unwrap_or_default(), [&from, &to]);
        let models = Models { guided, phrases, hybrid: Hybrid::open(&parts, precision, console)?, glossary, chosen };
        let plural_forms = manifest.plural_forms.and_then(|rule| rule.parse().ok());
        Ok(Self { from, to, memory, habits, plural_forms, models })
    }
}

fn read_segments(folder: &Path, manifest: &Manifest) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for name in &manifest.segments {
        for entry in serde_json::Deserializer::from_slice(&manifest.load(folder, name)?).into_iter() {
            entries.push(entry.map_err(|cause| damaged(&folder.join(name), cause))?);
        }
    }
    Ok(entries)
}
