//! A model's weights as the Hugging Face hub stores them, mapped into memory and never copied.

mod pickle;
mod safetensors;
mod tensor;
mod torch;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use lichen_core::{Error, Result, read_file};
use memmap2::Mmap;
use rustc_hash::FxHashMap;
use serde::Deserialize;
pub use tensor::Tensor;

/// The files that may hold the weights, in order of preference. Each may be split into shards that `NAME.index.json`
/// lists.
const WEIGHT_FILES: [&str; 2] = ["model.safetensors", "pytorch_model.bin"];

/// What is wrong inside a file, before the path and the remedy are added.
#[derive(Debug, thiserror::Error)]
enum ParseError {
    #[error(transparent)]
    Safetensors(#[from] ::safetensors::SafeTensorError),
    #[error(transparent)]
    Zip(#[from] rawzip::Error),
    #[error("the pickle ends early")]
    PickleEndsEarly,
    #[error("the pickle is empty")]
    EmptyPickle,
    #[error("no data.pkl")]
    NoPickle,
    #[error("it was compressed after PyTorch wrote it")]
    Compressed,
    #[error("it does not start like a PyTorch file")]
    NotPyTorch,
    #[error("some tensors' data is missing")]
    MissingStorage,
    #[error("it holds no dictionary of weights")]
    NoStateDict,
    #[error("the pickle is unreadable at opcode {0:#04x}")]
    Opcode(u8),
    #[error("tensor {0} has no data")]
    NoData(String),
    #[error("tensor {0} does not fit its data")]
    OutOfBounds(String),
}

type Parsed<T> = std::result::Result<T, ParseError>;

/// The floating-point tensors of a model folder, by name.
#[derive(Debug)]
pub struct Checkpoint {
    tensors: FxHashMap<String, Tensor>,
}

impl Checkpoint {
    /// Maps the safetensors or PyTorch files of a model folder.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let mut tensors = FxHashMap::default();
        for name in weight_files(folder)? {
            tensors.extend(read(&folder.join(name))?);
        }
        Ok(Self { tensors })
    }

    /// The tensor of this name, if the checkpoint has one.
    pub fn tensor(&self, name: &str) -> Option<Tensor> {
        self.tensors.get(name).cloned()
    }
}

/// The names of the files in a model folder that its weights are read from.
pub fn weight_files(folder: &Path) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }

    for name in WEIGHT_FILES {
        if folder.join(name).exists() {
            return Ok([name.to_owned()].into());
        }
        let path = folder.join(format!("{name}.index.json"));
        if path.exists() {
            let bytes = read_file(&path)?;
            let index: Index = serde_json::from_slice(&bytes).map_err(|cause| broken(&path, &bytes, cause))?;
            return Ok(index.weight_map.into_values().collect());
        }
    }
    Err(Error::in_file(folder, "has no model.safetensors or pytorch_model.bin; name a folder that holds a whole model"))
}

fn read(path: &Path) -> Result<Vec<(String, Tensor)>> {
    let map = Arc::new(map(path).map_err(|cause| Error::reading(path, cause))?);
    let is_safetensors = path.extension().is_some_and(|extension| extension == "safetensors");
    let layouts = if is_safetensors { safetensors::layouts(&map) } else { torch::layouts(&map) };
    let place = |(name, layout)| match Tensor::new(map.clone(), layout) {
        Some(tensor) => Ok((name, tensor)),
        None => Err(ParseError::OutOfBounds(name)),
    };
    layouts.and_then(|layouts| layouts.into_iter().map(place).collect()).map_err(|cause| broken(path, &map, cause))
}

#[allow(unsafe_code)]
fn map(path: &Path) -> std::io::Result<Mmap> {
    let file = File::open(path)?;
    // SAFETY: the map is read-only, and model files are replaced by renaming, never rewritten in place.
    unsafe { Mmap::map(&file) }
}

/// The error for a model file, with contents `bytes`, that could not be parsed.
pub(crate) fn broken(path: &Path, bytes: &[u8], cause: impl std::fmt::Display) -> Error {
    if bytes.starts_with(b"version https://git-lfs") {
        return Error::in_file(path, "is a Git LFS pointer, not the file itself; run `git lfs pull` in its folder");
    }
    Error::in_file(path, format_args!("is cut short or broken ({cause}); delete it and download the model again"))
}
