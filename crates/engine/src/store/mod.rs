//! The engine on disk. Its pairs and its gate are what must last; the tables can always be counted again.

mod destination;
mod manifest;

use std::path::Path;

use lichen_core::Result;
use lichen_neural::Precision;
use lichen_neural::gate::Gate;
use lichen_neural::tokenizer::Side;

pub use self::destination::Destination;
pub use self::manifest::{BaseRecord, GateKind, Info};
use self::manifest::{FORMAT, Manifest, checksum, damaged};
use crate::memory::{Entry, Memory};
use crate::message::Habits;
use crate::model::Model;
use crate::{Console, Engine, base};

/// Goes up whenever the tables' layout changes, or the way that text becomes pieces.
const TABLES_VERSION: u32 = 1;

const SEGMENT: &str = "segments/000001.jsonl";
const GATE: &str = "models/gate.safetensors";
const TABLES: &str = "models/tables.bin";

impl Engine {
    pub fn info(&self) -> Info {
        let (from, to, pairs) = (self.from.clone(), self.to.clone(), self.memory.entries().len());
        Info { format: FORMAT, from, to, pairs, terms: 0, base: Some(self.base.clone()), gate: self.gate_kind }
    }

    pub fn save(&self, destination: Destination) -> Result<()> {
        let lines = self.memory.entries().iter().map(|entry| serde_json::to_string(entry).expect("plain data") + "\n");
        let mut files = vec![
            (SEGMENT, lines.collect::<String>().into_bytes()),
            (GATE, self.gate.to_bytes()),
            (TABLES, postcard::to_stdvec(&self.tables).expect("plain data")),
        ];
        let manifest = Manifest {
            info: self.info(),
            plural_forms: self.plural_forms.as_ref().map(ToString::to_string),
            segments: vec![SEGMENT.to_owned()],
            models: [("gate", GATE), ("tables", TABLES)].map(|(role, name)| (role.to_owned(), name.to_owned())).into(),
            tables_key: tables_key(&self.model),
            checksums: files.iter().map(|(name, bytes)| (name.to_string(), checksum(bytes))).collect(),
        };
        files.push((manifest::NAME, serde_json::to_vec_pretty(&manifest).expect("plain data")));
        destination.publish(&files)
    }

    pub fn open(folder: &Path, precision: Precision, console: Console) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        let Info { from, to, base, gate: gate_kind, .. } = manifest.info.clone();
        let base = base.ok_or_else(|| damaged(folder, "it names no base"))?;
        let gate = Gate::from_bytes(&manifest.load_model(folder, "gate")?)
            .ok_or_else(|| damaged(folder, "its gate is unreadable"))?;
        let open_model =
            || Model::open(&base::reopen(&base.name, base.revision.as_deref(), console.quiet)?, &from, &to, precision);
        let read_memory = || -> Result<_> {
            let entries = read_segments(folder, &manifest)?;
            let tables = postcard::from_bytes(&manifest.load_model(folder, "tables")?).ok();
            Ok((Habits::of(&entries), Memory::new(entries), tables))
        };
        let (memory, model) = rayon::join(read_memory, open_model);
        let ((habits, memory, tables), model) = (memory?, model?);
        let tables = tables.filter(|_| manifest.tables_key == tables_key(&model));
        let tables = tables.unwrap_or_else(|| model.tables(&model.examples(memory.entries(), habits)));
        let plural_forms = manifest.plural_forms.and_then(|rule| rule.parse().ok());
        Ok(Self { from, to, base, model, memory, habits, plural_forms, tables, gate, gate_kind })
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

/// A base in a folder can be swapped for another, so the key covers the vocabulary.
fn tables_key(model: &Model) -> String {
    let texts = model.codec.texts(Side::Source).chain(model.codec.texts(Side::Target));
    let vocabulary: String = texts.flat_map(|text| [text.unwrap_or_default(), " "]).collect();
    format!("{TABLES_VERSION}-{}", checksum(vocabulary.as_bytes()))
}
