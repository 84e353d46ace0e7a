//! The engine on disk.

mod change;
mod destination;
mod manifest;
mod networks;
mod permissions;
mod recount;
mod snapshot;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use lichen_core::Result;
use lichen_neural::Precision;

pub use self::change::Change;
pub use self::destination::{Destination, Existing};
use self::manifest::FORMAT;
pub use self::manifest::{BaseRecord, GateKind, Info, Manifest, NetworkKind, Provenance, checksum, damaged};
pub use self::recount::{Recount, merge};
pub use self::snapshot::Snapshot;
use crate::engine::Models;
use crate::glossary::Glossary;
use crate::guided::{Guided, NETWORK};
use crate::memory::{Entry, Memory};
use crate::message::Habits;
use crate::methods::Choice;
use crate::model::Model;
use crate::pairs::sentences;
use crate::phrase::{Hybrid, PhraseSystem};
use crate::{Console, Engine};

const GLOSSARY: &str = "glossary";
const GLOSSARY_FILE: &str = "glossary.json";

/// A file of `models/`, to be written.
pub struct Part<'a> {
    role: String,
    name: String,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Part<'a> {
    pub fn new(role: &str, name: &str, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { role: role.to_owned(), name: name.to_owned(), bytes: bytes.into() }
    }

    pub fn of_glossary(glossary: &Glossary) -> Self {
        Self::new(GLOSSARY, GLOSSARY_FILE, serde_json::to_vec(glossary.files()).expect("plain data"))
    }

    pub fn into_owned(self) -> Part<'static> {
        Part { role: self.role, name: self.name, bytes: self.bytes.into_owned().into() }
    }
}

fn segment(entries: &[Entry]) -> Vec<u8> {
    entries.iter().map(|entry| serde_json::to_string(entry).expect("plain data") + "\n").collect::<String>().into()
}

impl Engine {
    pub fn info(&self) -> Info {
        let guided = self.models.guided.as_ref();
        let Provenance { base, network } = guided.map(|guided| guided.model.provenance.clone()).unwrap_or_default();
        Info {
            format: FORMAT,
            from: self.from.clone(),
            to: self.to.clone(),
            pairs: self.memory.len(),
            terms: self.models.glossary.len(),
            base,
            network,
            gate: guided.and_then(|guided| Some(guided.gate.as_ref()?.1)),
            tokenized: self.is_tokenized(),
            method: self.models.chosen.map(|choice| choice.method),
            compared_on: self.models.chosen.and_then(|choice| choice.compared_on),
        }
    }

    pub fn save(&self, destination: Destination) -> Result<()> {
        let Models { guided, phrases, hybrid, .. } = self.counted.as_ref().unwrap_or(&self.models);
        let mut parts = guided.as_ref().map_or(Ok(Vec::new()), Guided::parts)?;
        parts.extend(phrases.iter().flat_map(|system| system.parts()));
        parts.extend(hybrid.as_deref().map_or(Ok(Vec::new()), Hybrid::parts)?);
        parts.extend((!self.models.glossary.is_empty()).then(|| Part::of_glossary(&self.models.glossary)));
        let recent = self.memory.recent();
        let layers = [self.memory.counted()].into_iter().chain((!recent.is_empty()).then_some(recent));
        let mut files: Vec<(String, Cow<[u8]>)> = (1..)
            .zip(layers)
            .map(|(number, all)| (format!("segments/{number:06}.jsonl"), segment(all).into()))
            .collect();
        let segments: Vec<_> = files.iter().map(|file| file.0.clone()).collect();
        let mut models: Vec<_> = Vec::new();
        for Part { role, name, bytes } in parts {
            models.push((role, format!("models/{name}")));
            files.push((format!("models/{name}"), bytes));
        }
        let mut manifest = Manifest {
            info: self.info(),
            plural_forms: self.plural_forms.as_ref().map(ToString::to_string),
            recent: recent.len(),
            built_pairs: Some(self.memory.counted().len()),
            learned_glossaries: Some(Vec::new()),
            serial: segments.len() as u64 - 1,
            segments,
            models: models.into_iter().collect(),
            tables_key: guided.as_ref().map(|guided| guided.model.tables_key()),
            checksums: Default::default(),
            hashes: Default::default(),
        };
        files.iter().for_each(|(name, bytes)| manifest.list_file(name, bytes));
        files.push((manifest::NAME.to_owned(), manifest.to_bytes().into()));
        destination.publish(
            &Vec::from_iter(files.iter().map(|(name, bytes)| (&name[..], &bytes[..]))),
            &self.from,
            &self.to,
        )
    }

    pub fn open(folder: &Path, precision: Precision, console: Console) -> Result<Self> {
        Self::of(&Snapshot::take(folder)?, precision, console)
    }

    pub(crate) fn of(parts: &Snapshot, precision: Precision, console: Console) -> Result<Self> {
        let manifest = &parts.manifest;
        let Info { from, to, base, network, gate: gate_kind, tokenized, .. } = manifest.info.clone();
        let chosen = manifest.info.method.map(|method| Choice { method, compared_on: manifest.info.compared_on });
        let has_network = base.is_some() || network.is_some();
        let read_memory = || parts.counted().map(|entries| (Habits::of(entries.iter()), Memory::new(entries)));
        let open_model = || Model::reopen(parts, NETWORK, Provenance { base, network }, precision, console);
        let open_counts = || {
            let phrases = (!has_network || PhraseSystem::is_among(parts)).then(|| PhraseSystem::open(parts));
            (has_network.then(|| Guided::open_parts(parts)), phrases)
        };
        let ((memory, (stored, phrases)), model) =
            rayon::join(|| rayon::join(read_memory, open_counts), || has_network.then(open_model));
        let (habits, memory) = memory?;
        let stored = stored.transpose()?;
        let phrases = phrases.transpose()?.map(Arc::new);
        let guided = model.transpose()?.zip(stored).map(|(model, (gate, tables))| {
            // These tables are only a cache.
            let tables = tables.filter(|_| manifest.tables_key == Some(model.tables_key()));
            let tables = tables
                .unwrap_or_else(|| model.tables(&model.examples(&sentences(memory.counted(), habits, tokenized))));
            Guided::new(model, tables, gate.zip(gate_kind))
        });
        let hybrid = Hybrid::open(parts, precision, console)?.map(Arc::new);
        let models = Models { guided, phrases, hybrid, glossary: parts.glossary()?.into(), chosen };
        Self { memory, habits, ..Self::new(from, to, models) }.with_recent(parts)
    }
}
