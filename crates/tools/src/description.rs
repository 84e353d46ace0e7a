//! What any of the toolkit's model files says of itself.

use std::collections::BTreeMap;
use std::path::Path;

use lichen_core::{Error, Record, Result, read_file};
use lichen_hub::BaseRecord;
use lichen_neural::ModelFile;
use lichen_neural::gate::Gate;
use lichen_symbolic::lm::{NgramModel, is_model, record_of};
use serde::Serialize;
use serde_json::Value;

use crate::encoding::WordEncoder;
use crate::{LoadError, align};

/// A model file's description, as `lichen info` prints it.
#[derive(Default, Serialize)]
pub struct Description {
    /// The type of model, such as "tagger".
    pub kind: String,
    /// The model's dimensions, by name.
    pub sizes: BTreeMap<String, u64>,
    /// The pretrained model that it needs, if any.
    pub base: Option<BaseRecord>,
    /// How it was made, if that was recorded.
    pub record: Option<Record>,
}

/// Checks a model's file and describes it. Nothing is downloaded.
pub fn describe(path: &Path) -> Result<Description> {
    let bytes = read_file(path)?;
    let size = ("bytes".to_owned(), bytes.len() as u64);
    let mut found = if align::is_counted(&bytes) {
        Description { kind: "aligner".into(), record: align::read_counted(path, &bytes)?.1, ..Description::default() }
    } else if Gate::from_bytes(&bytes).is_some() {
        Description { kind: "gate".into(), record: Gate::record_in(&bytes), ..Description::default() }
    } else {
        let described = if is_model(&bytes) { of_ngrams(bytes) } else { of_network(&bytes) };
        described.map_err(|problem| Error::in_file(path, problem))?
    };
    found.sizes.extend([size]);
    Ok(found)
}

fn of_ngrams(bytes: Vec<u8>) -> std::result::Result<Description, LoadError> {
    let record = record_of(&bytes);
    let sizes =
        (1..).zip(NgramModel::new(bytes)?.sizes()).map(|(order, count)| (format!("{order}-grams"), count as u64));
    Ok(Description { kind: "n-gram model".into(), sizes: sizes.collect(), base: None, record })
}

fn of_network(bytes: &[u8]) -> std::result::Result<Description, LoadError> {
    let file = ModelFile::read(bytes)?;
    let description: Value = file.description(file.kind())?;
    let shape = description["size"].as_object().into_iter().flatten();
    let shape = shape.filter_map(|(name, value)| Some((name.clone(), value.as_u64()?)));
    let weights = Some(("weights".into(), file.weight_count() as u64)).filter(|weights| weights.1 > 0);
    let sizes = shape.chain(weights).collect();
    Ok(Description { kind: file.kind().into(), sizes, base: WordEncoder::named_in(&file)?, record: file.record()? })
}
