//! The neural half of an engine: a network, what the memory says to it, and the gate between the two.

use std::sync::Arc;

use lichen_core::Result;
use lichen_memory::{SentencePair, TrainingJob};
use lichen_neural::gate::Gate;
use lichen_neural::tokenizer::Side;
use lichen_store::{GateKind, ModelPart, Snapshot, checksum};
use lichen_symbolic::Tables;

use crate::gate;
use crate::gate::MIN_REFINING_EXAMPLES;
use crate::model::TranslationModel;

/// The version of the stored tables. It goes up whenever their layout changes, or the way that text becomes pieces.
const TABLES_VERSION: u32 = 3;

/// The folder of `models/` that holds a network of the engine's own.
pub const NETWORK: &str = "network";

/// A network with the tables that are counted from a memory, and the gate by which they guide it. Clones share all
/// three.
#[derive(Clone)]
pub struct Guided {
    /// The network and its codec.
    pub model: Arc<TranslationModel>,
    pub(crate) tables: Arc<Tables>,
    pub(crate) gate: Option<Arc<Gate>>,
    /// Whether the gate is as it was given or was refined. `None` if there is no gate, and so no guidance.
    pub gate_kind: Option<GateKind>,
}

/// The file in which an engine stores its tables.
pub fn tables_part(tables: &Tables) -> ModelPart<'static> {
    ModelPart::new("tables", "tables.bin", postcard::to_stdvec(tables).expect("plain data"))
}

impl Guided {
    /// Puts together parts that exist already. `tables` must have been counted in `model`'s pieces.
    pub fn new(model: TranslationModel, tables: Tables, gate: Option<(Gate, GateKind)>) -> Self {
        let (gate, gate_kind) = gate.unzip();
        Self { model: model.into(), tables: tables.into(), gate: gate.map(Arc::new), gate_kind }
    }

    /// Adds a layer of counts for some recent pairs. The tables must have no such layer yet.
    pub fn with_recent(self, texts: &[SentencePair]) -> Self {
        Self { tables: self.model.tables_after(Some(self.tables), &self.model.examples(texts)).into(), ..self }
    }

    /// The neural half for a base that is used as it is. With `refines`, the gate is trained further on the job's
    /// pairs.
    pub fn of_base(model: TranslationModel, gate: Option<Gate>, refines: bool, job: TrainingJob) -> Self {
        let examples = model.examples(job.texts);
        let dev = model.examples(if job.has_own_dev { job.dev } else { &[] });
        let tables = model.tables(&examples);
        let refines = refines && !examples.is_empty() && examples.len() + dev.len() >= MIN_REFINING_EXAMPLES;
        let gate = gate.map(|gate| match refines {
            true => (gate::refined(&gate, &model, &examples, &tables, &dev, job), GateKind::Refined),
            false => (gate, GateKind::Shipped),
        });
        Self::new(model, tables, gate)
    }

    /// The files to store: those of a network of the engine's own, any gate, and the tables.
    pub fn parts(&self) -> Result<Vec<ModelPart<'_>>> {
        let mut parts = self.model.parts(NETWORK)?;
        parts.extend(self.gate.iter().map(|gate| ModelPart::new("gate", "gate.safetensors", gate.to_bytes())));
        parts.push(tables_part(&self.tables));
        Ok(parts)
    }

    /// Reads a stored engine's gate, if it has one, and its tables, if they are in a layout that can be read.
    pub fn open_parts(parts: &Snapshot) -> Result<(Option<Gate>, Option<Tables>)> {
        let read = || Gate::from_bytes(&parts.load("gate")?).ok_or_else(|| parts.damaged("its gate is unreadable"));
        Ok((parts.has("gate").then(read).transpose()?, postcard::from_bytes(&parts.load("tables")?).ok()))
    }
}

impl TranslationModel {
    /// A key that changes whenever stored tables must be counted again. It covers the vocabulary, since a base in a
    /// folder can be swapped for another.
    pub fn tables_key(&self) -> String {
        let texts = self.codec.texts(Side::Source).chain(self.codec.texts(Side::Target));
        let vocabulary: String = texts.flat_map(|text| [text.unwrap_or_default(), " "]).collect();
        format!("{TABLES_VERSION}-{}", checksum(vocabulary.as_bytes()))
    }
}
