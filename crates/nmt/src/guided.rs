//! The neural half of an engine: a network, what the memory says to it, and the gate between the two.

use std::sync::Arc;

use lichen_core::Result;
use lichen_memory::{Memory, SentencePair, TrainingJob};
use lichen_neural::gate::Gate;
use lichen_neural::tokenizer::Side;
use lichen_store::{GateKind, Info, ModelPart, Snapshot, checksum};
use lichen_symbolic::{Tables, Underlay};

use crate::codec::piece_texts;
use crate::gate;
use crate::gate::MIN_REFINING_EXAMPLES;
use crate::model::TranslationModel;

/// The version of the stored tables. It goes up whenever their layout changes, or the way that text becomes pieces.
const TABLES_VERSION: u32 = 5;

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

const TABLES: &str = "tables";
const BACKGROUND_TABLES: &str = "background-tables";

/// The files in which an engine stores its tables, and those of any background.
pub fn tables_parts(tables: &Tables) -> Vec<ModelPart> {
    let part = |role, tables| ModelPart::mapped(role, &format!("{role}.bin"), tables);
    let background = tables.background.as_deref().map(|background| part(BACKGROUND_TABLES, background));
    [part(TABLES, tables)].into_iter().chain(background).collect()
}

/// A stored engine's tables, if they are in a layout that can be read.
pub fn open_tables(parts: &Snapshot) -> Result<Option<Tables>> {
    if !parts.manifest.tables_key.as_ref().is_some_and(|key| key.starts_with(&format!("{TABLES_VERSION}-"))) {
        return Ok(None);
    }
    let mut tables: Tables = parts.read(TABLES)?;
    tables.background = parts.has(BACKGROUND_TABLES).then(|| parts.read(BACKGROUND_TABLES)).transpose()?;
    Ok(Some(tables))
}

impl Guided {
    /// Puts together parts that exist already. `tables` must have been counted in `model`'s pieces.
    pub fn new(model: TranslationModel, tables: Tables, gate: Option<(Gate, GateKind)>) -> Self {
        let (gate, gate_kind) = gate.unzip();
        Self { model: model.into(), tables: tables.into(), gate: gate.map(Arc::new), gate_kind }
    }

    /// Adds a layer of counts for some recent pairs. The tables must have no such layer yet.
    pub fn with_recent(self, texts: &[SentencePair]) -> Self {
        let underlay = Underlay { background: self.tables.background.clone(), older: Some(self.tables) };
        Self { tables: self.model.tables_over(underlay, texts).into(), ..self }
    }

    /// The neural half for a base that is used as it is. With `refines`, the gate is trained further on the job's
    /// pairs.
    pub fn of_base(model: TranslationModel, gate: Option<Gate>, refines: bool, job: TrainingJob) -> Result<Self> {
        let examples = model.examples(if refines { job.texts } else { &[] });
        let dev = model.examples(if job.has_own_dev { job.dev } else { &[] });
        let background = model.background_tables(if gate.is_some() { job.background } else { &[] });
        let mut tables = model.tables_of_job(background.as_ref(), job)?;
        // The engine's own gate is refined on the memory's evidence alone.
        tables.background = None;
        let refines = refines && !examples.is_empty() && examples.len() + dev.len() >= MIN_REFINING_EXAMPLES;
        let gate = gate.map(|gate| match refines {
            true => (gate::refined(&gate, &model, &examples, &tables, &dev, job), GateKind::Refined),
            false => (gate, GateKind::Shipped),
        });
        tables.background = background;
        Ok(Self::new(model, tables, gate))
    }

    /// The files of the tables alone.
    pub fn tables_parts(&self) -> Vec<ModelPart> {
        tables_parts(&self.tables)
    }

    /// The files to store: those of a network of the engine's own, any gate, and the tables.
    pub fn parts(&self) -> Result<Vec<ModelPart>> {
        let mut parts = self.model.parts(NETWORK)?;
        parts.extend(self.gate.iter().map(|gate| ModelPart::new("gate", "gate.safetensors", gate.to_bytes())));
        parts.extend(tables_parts(&self.tables));
        Ok(parts)
    }

    /// Reads a stored engine's gate, if it has one, and its tables, if they are in a layout that can be read.
    pub fn open_parts(parts: &Snapshot) -> Result<(Option<Gate>, Option<Tables>)> {
        let read = || Gate::from_bytes(&parts.load("gate")?).ok_or_else(|| parts.damaged("its gate is unreadable"));
        Ok((parts.has("gate").then(read).transpose()?, open_tables(parts)?))
    }
}

impl TranslationModel {
    /// Counts a stored engine's tables again. A background never changes, so that of any `stored` tables is kept.
    pub fn tables_of(&self, memory: &Memory, info: &Info, stored: Option<Tables>) -> Tables {
        if info.gate.is_none() {
            return self.tables([]);
        }
        let texts = if info.network.is_none() { memory.background_sentences() } else { Vec::new() };
        let background = stored.and_then(|tables| tables.background).or_else(|| self.background_tables(&texts));
        self.tables_beside(background.as_ref(), &memory.counted_sentences())
    }

    /// A key that changes whenever stored tables must be counted again. It covers the vocabulary, since a base in a
    /// folder can be swapped for another.
    pub fn tables_key(&self) -> String {
        let texts = [Side::Source, Side::Target].into_iter().flat_map(|side| piece_texts(&self.codec.tokenizer, side));
        let vocabulary: String = texts.flat_map(|text| [text.unwrap_or_default(), " "]).collect();
        format!("{TABLES_VERSION}-{}", checksum(vocabulary.as_bytes()))
    }
}
