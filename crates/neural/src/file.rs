//! A trained model as a safetensors file: its weights, a description in JSON, and a versioned header.

use std::collections::{BTreeMap, HashMap};

use lichen_core::Record;
use lichen_tensor::autodiff::Weights;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::ModelFileError::{Damaged, Foreign};

/// A network's files, each with its name and contents.
pub type Files = Vec<(&'static str, Vec<u8>)>;

const FORMAT: u32 = 1;
const HEADER: &str = "lichen";
const DESCRIPTION: &str = "description.json";
const RECORD: &str = "record.json";

/// Why a model's file cannot be read. Each message gives the cause and the remedy.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelFileError {
    /// The file is not in the safetensors format, or lacks Lichen's header.
    #[error("it is not a model that Lichen trained; name the file that train wrote")]
    Foreign,
    /// The checksum is wrong, or the description and the tensors disagree.
    #[error("it is damaged or cut short; get a whole copy, or train it again")]
    Damaged,
    /// A later release wrote the file, in this version of the format.
    #[error("it has format {0}, and this Lichen reads up to {FORMAT}; upgrade Lichen")]
    NewerFormat(u32),
    /// The file holds another type of model.
    #[error("its kind is \"{found}\", where \"{needed}\" is needed; name another file")]
    WrongKind {
        /// The kind that the file states.
        found: String,
        /// The kind that the caller asked for.
        needed: String,
    },
}

/// Refuses a description that disagrees with itself. A checksum cannot show that, since anyone can compute one.
pub(crate) fn require(is_sound: bool) -> Result<(), ModelFileError> {
    is_sound.then_some(()).ok_or(Damaged)
}

/// The contents of a model's file, in memory: its kind, its description and its tensors.
pub struct ModelFile {
    kind: String,
    tensors: BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    kind: String,
    crc32: u32,
}

impl ModelFile {
    /// A file with no tensors yet. `kind` names the type of model, and `description` is stored as JSON.
    pub fn new(kind: &str, description: &impl Serialize) -> Self {
        Self { kind: kind.to_owned(), tensors: BTreeMap::new() }.with_json(DESCRIPTION, Some(description))
    }

    /// Adds a value as JSON under `name`, if there is one.
    pub fn with_json(self, name: &str, value: Option<&impl Serialize>) -> Self {
        value
            .into_iter()
            .fold(self, |file, value| file.with_bytes(name, serde_json::to_vec(value).expect("plain data")))
    }

    /// Adds the record of the running command, if it keeps one.
    pub fn with_record(self) -> Self {
        self.with_json(RECORD, Record::current().as_ref())
    }

    /// How the model was made, if that was recorded.
    pub fn record(&self) -> Result<Option<Record>, ModelFileError> {
        self.json(RECORD)
    }

    /// Any value that [`Self::with_json`] stored under `name`.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, ModelFileError> {
        self.tensors.get(name).map(|tensor| serde_json::from_slice(&tensor.2).map_err(|_| Damaged)).transpose()
    }

    /// The number of the network's weights.
    pub fn weight_count(&self) -> usize {
        self.tensors
            .values()
            .filter(|tensor| tensor.0 == Dtype::F32)
            .map(|tensor| tensor.2.len() / size_of::<f32>())
            .sum()
    }

    /// Adds opaque data under `name`.
    pub fn with_bytes(mut self, name: &str, bytes: Vec<u8>) -> Self {
        self.tensors.insert(name.to_owned(), (Dtype::U8, vec![bytes.len()], bytes));
        self
    }

    /// Adds every parameter, under its name after `prefix`.
    pub fn with_weights(mut self, prefix: &str, weights: &Weights) -> Self {
        for var in weights.vars() {
            let bytes: Vec<[u8; 4]> = weights[var].iter().map(|value| value.to_le_bytes()).collect();
            let tensor = (Dtype::F32, weights[var].shape().into(), bytes.into_flattened());
            self.tensors.insert(format!("{prefix}{}", weights.name(var)), tensor);
        }
        self
    }

    /// The file in the safetensors format, with the format's version and a checksum in its header.
    pub fn to_bytes(&self) -> Vec<u8> {
        let header = Header { format: FORMAT, kind: self.kind.clone(), crc32: self.checksum() };
        let metadata = HashMap::from([(HEADER.to_owned(), serde_json::to_string(&header).expect("plain data"))]);
        let views = self.tensors.iter().map(|(name, (number, shape, bytes))| {
            (name, TensorView::new(*number, shape.clone(), bytes).expect("bytes for the shape"))
        });
        safetensors::serialize(views, Some(metadata)).expect("a small header")
    }

    /// Whether a file begins as a safetensors file does. No text has a NUL.
    pub fn has_signature(bytes: &[u8]) -> bool {
        matches!(bytes, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
    }

    /// Parses a file, and checks its version and its checksum.
    pub fn read(bytes: &[u8]) -> Result<Self, ModelFileError> {
        if !Self::has_signature(bytes) {
            return Err(Foreign);
        }
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(|_| Damaged)?;
        let header = metadata.metadata().as_ref().and_then(|all| all.get(HEADER)).ok_or(Foreign)?;
        let Header { format, kind, crc32 } = serde_json::from_str(header).map_err(|_| Damaged)?;
        if format > FORMAT {
            return Err(ModelFileError::NewerFormat(format));
        }
        let tensors = SafeTensors::deserialize(bytes).map_err(|_| Damaged)?.tensors().into_iter();
        let tensors = tensors.map(|(name, view)| (name, (view.dtype(), view.shape().into(), view.data().into())));
        Some(Self { kind, tensors: tensors.collect() }).filter(|file| file.checksum() == crc32).ok_or(Damaged)
    }

    /// The type of model that the file holds, such as "tagger".
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The description, or an error if the file holds another `kind` of model.
    pub fn description<T: DeserializeOwned>(&self, kind: &str) -> Result<T, ModelFileError> {
        if self.kind != kind {
            return Err(ModelFileError::WrongKind { found: self.kind.clone(), needed: kind.into() });
        }
        serde_json::from_slice(self.bytes(DESCRIPTION)?).map_err(|_| Damaged)
    }

    /// The data that [`Self::with_bytes`] stored under `name`.
    pub fn bytes(&self, name: &str) -> Result<&[u8], ModelFileError> {
        self.tensors.get(name).map(|tensor| &tensor.2[..]).ok_or(Damaged)
    }

    /// Overwrites every parameter with the stored tensor of its name after `prefix`, which must have its shape.
    pub fn fill(&self, prefix: &str, weights: &mut Weights) -> Result<(), ModelFileError> {
        for var in weights.vars() {
            let tensor = self.tensors.get(&format!("{prefix}{}", weights.name(var)));
            let tensor = tensor.filter(|tensor| tensor.0 == Dtype::F32 && tensor.1 == weights[var].shape());
            let stored = tensor.filter(|tensor| !tensor.2.is_empty()).ok_or(Damaged)?.2.as_chunks().0;
            weights[var].iter_mut().zip(stored).for_each(|(value, bytes)| *value = f32::from_le_bytes(*bytes));
        }
        Ok(())
    }

    fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.tensors.values().for_each(|tensor| hasher.update(&tensor.2));
        hasher.finalize()
    }
}

#[cfg(test)]
mod tests;
