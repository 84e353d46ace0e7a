//! The engine on disk.

mod destination;
mod manifest;

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use lichen_core::{Error, Result};
use lichen_neural::Precision;

pub use self::destination::Destination;
pub use self::manifest::{BaseRecord, GateKind, Info, checksum};
use self::manifest::{FORMAT, Manifest, damaged};
use crate::engine::Models;
use crate::guided::Guided;
use crate::memory::{Entry, Memory};
use crate::message::Habits;
use crate::phrase::PhraseSystem;
use crate::{Console, Engine};

const SEGMENT: &str = "segments/000001.jsonl";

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
        let (base, gate, tokenized) = match &self.models {
            Models::Guided(guided) => (Some(guided.base.clone()), Some(guided.gate_kind), false),
            Models::Phrases(system) => (None, None, system.is_tokenized()),
        };
        let (from, to, pairs) = (self.from.clone(), self.to.clone(), self.memory.entries().len());
        Info { format: FORMAT, from, to, pairs, terms: 0, base, gate, tokenized }
    }

    pub fn save(&self, destination: Destination) -> Result<()> {
        let (parts, tables_key) = match &self.models {
            Models::Guided(guided) => (guided.parts(), Some(guided.model.tables_key())),
            Models::Phrases(system) => (system.parts(), None),
        };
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
        let (Info { from, to, base, gate: gate_kind, .. }, parts) =
            (manifest.info.clone(), Parts { folder, manifest: &manifest });
        let read_memory =
            || read_segments(folder, &manifest).map(|entries| (Habits::of(&entries), Memory::new(entries)));
        let ((habits, memory), models) = match base.zip(gate_kind) {
            Some((base, gate_kind)) => {
                let open_model = || Guided::open_model(&base, [&from, &to], precision, console);
                let ((memory, stored), model) = rayon::join(|| (read_memory(), Guided::open_parts(&parts)), open_model);
                let ((habits, memory), (gate, tables), model) = (memory?, stored?, model?);
                // These tables are only a cache.
                let tables = tables.filter(|_| manifest.tables_key == Some(model.tables_key()));
                let tables = tables.unwrap_or_else(|| model.tables(&model.examples(memory.entries(), habits)));
                ((habits, memory), Models::Guided(Box::new(Guided { base, model, tables, gate, gate_kind })))
            }
            None => {
                let (memory, system) = rayon::join(read_memory, || PhraseSystem::open(&parts));
                (memory?, Models::Phrases(Box::new(system?)))
            }
        };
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
