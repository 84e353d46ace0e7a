//! The neural half of an engine: a network, what the memory says to it, and the gate between the two.

use std::sync::Arc;

use lichen_core::Result;
use lichen_memory::{SentencePair, TrainingJob};
use lichen_neural::gate::Gate;
use lichen_neural::tokenizer::Side;
use lichen_store::{GateKind, ModelPart, Snapshot, checksum};
use lichen_symbolic::Tables;

use crate::gate;
use crate::gate::FEWEST_TO_REFINE;
use crate::model::TranslationModel;

/// Goes up whenever the tables' layout changes, or the way that text becomes pieces.
const TABLES_VERSION: u32 = 3;

/// The folder of `models/` that holds a network of the engine's own.
pub const NETWORK: &str = "network";

#[derive(Clone)]
pub struct Guided {
    pub model: Arc<TranslationModel>,
    pub tables: Arc<Tables>,
    pub gate: Option<Arc<(Gate, GateKind)>>,
}

pub fn tables_part(tables: &Tables) -> ModelPart<'static> {
    ModelPart::new("tables", "tables.bin", postcard::to_stdvec(tables).expect("plain data"))
}

impl Guided {
    pub fn new(model: TranslationModel, tables: Tables, gate: Option<(Gate, GateKind)>) -> Self {
        Self { model: model.into(), tables: tables.into(), gate: gate.map(Arc::new) }
    }

    /// With more pairs in its tables, which have no recent ones yet.
    pub fn with_recent(self, texts: &[SentencePair]) -> Self {
        Self { tables: self.model.tables_after(Some(self.tables), &self.model.examples(texts)).into(), ..self }
    }

    /// The neural half for a base that is used as it is. With `refines`, the gate is trained further on the job's pairs.
    pub fn of_base(model: TranslationModel, gate: Option<Gate>, refines: bool, job: TrainingJob) -> Self {
        let examples = model.examples(job.texts);
        let dev = model.examples(if job.has_own_dev { job.dev } else { &[] });
        let tables = model.tables(&examples);
        let refines = refines && !examples.is_empty() && examples.len() + dev.len() >= FEWEST_TO_REFINE;
        let gate = gate.map(|gate| match refines {
            true => (gate::refined(&gate, &model, &examples, &tables, &dev, job), GateKind::Refined),
            false => (gate, GateKind::Shipped),
        });
        Self::new(model, tables, gate)
    }

    pub fn parts(&self) -> Result<Vec<ModelPart<'_>>> {
        let mut parts = self.model.parts(NETWORK)?;
        parts.extend(self.gate.iter().map(|gate| ModelPart::new("gate", "gate.safetensors", gate.0.to_bytes())));
        parts.push(tables_part(&self.tables));
        Ok(parts)
    }

    /// Any gate, and the tables if they can be read.
    pub fn open_parts(parts: &Snapshot) -> Result<(Option<Gate>, Option<Tables>)> {
        let read = || Gate::from_bytes(&parts.load("gate")?).ok_or_else(|| parts.damaged("its gate is unreadable"));
        Ok((parts.has("gate").then(read).transpose()?, postcard::from_bytes(&parts.load("tables")?).ok()))
    }
}

impl TranslationModel {
    /// A base in a folder can be swapped for another, so the key covers the vocabulary.
    pub fn tables_key(&self) -> String {
        let texts = self.codec.texts(Side::Source).chain(self.codec.texts(Side::Target));
        let vocabulary: String = texts.flat_map(|text| [text.unwrap_or_default(), " "]).collect();
        format!("{TABLES_VERSION}-{}", checksum(vocabulary.as_bytes()))
    }
}
