//! Chooses the pretrained model that an engine builds on, and finds it in a folder or on the Hugging Face hub.

mod absence;
mod auto;
mod cache;
mod candidates;
mod client;
mod connection;
mod contents;
mod failure;
mod hub;
mod listing;
mod retry;
mod settings;
mod table;
#[cfg(test)]
mod tests;
mod weights;

use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use cache::packed_folder;
use failure::Failure;
use hub::Hub;
use lichen_core::{Error, Language, LanguagePair, Reporter, Result};
use lichen_neural::tokenizer::is_nllb;
pub use listing::{Listing, list};
use serde::{Deserialize, Serialize};
pub use table::{Candidate, listed_pairs};
pub use weights::check_weights;

/// What an engine stores of its base, in order to find the same model again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BaseRecord {
    /// The model's hub id, or its folder's absolute path.
    pub name: String,
    /// The hub's commit. A base in a folder has none.
    pub revision: Option<String>,
    /// The hash of the weights, for a base in a folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weights: Option<String>,
}

/// The value of `--base`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BaseRequest {
    /// The smallest model whose published score for the pair of languages is near the highest.
    Auto,
    /// The model with the highest published score for the pair of languages, whatever its size.
    Best,
    /// A folder if there is one of that name, else a hub id such as `google-t5/t5-small`.
    Named(String),
}

/// A pretrained model that has been found, and whose files are on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Base {
    /// The model's hub id, or its folder's absolute path.
    pub name: String,
    /// The hub's commit. A folder has none.
    pub revision: Option<String>,
    /// Which model this is and why, as a line for the user.
    pub reason: String,
    /// The folder that holds the model's files.
    pub folder: PathBuf,
}

/// The answer to a request for a base.
#[derive(Debug)]
pub enum Found {
    /// The model that was found.
    Base(Base),
    /// It is certain that the hub has no usable model for the pair. The error says why.
    NoModel(Error),
}

impl Found {
    /// The base, or the reason why there is none, for a caller that cannot do without one.
    pub fn required(self) -> Result<Base> {
        match self {
            Self::Base(base) => Ok(base),
            Self::NoModel(error) => Err(error),
        }
    }
}

impl Base {
    /// Whether this is t5-small or t5-base from the hub, the bases that Lichen has been measured with.
    pub fn is_proven(&self) -> bool {
        candidates::has_been_run(&self.name)
    }

    /// What an engine keeps in order to find this base again. A folder has no revision, so its weights are hashed.
    pub fn record(&self) -> Result<BaseRecord> {
        let weights = self.revision.is_none().then(|| weights::hash_weights(&self.folder)).transpose()?;
        Ok(BaseRecord { name: self.name.clone(), revision: self.revision.clone(), weights })
    }
}

impl BaseRequest {
    /// Whether Lichen chooses the model, and so must try it before it relies on it.
    pub fn is_automatic(&self) -> bool {
        !matches!(self, Self::Named(_))
    }
}

impl FromStr for BaseRequest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "" => {
                Err(Error::new("the base is empty; give auto, best, a hub id such as google-t5/t5-small, or a folder"))
            }
            "auto" => Ok(Self::Auto),
            "best" => Ok(Self::Best),
            name => Ok(Self::Named(name.to_owned())),
        }
    }
}

/// Finds the model, downloading it unless it is cached.
pub fn resolve(request: &BaseRequest, from: &Language, to: &Language, reporter: &Reporter) -> Result<Found> {
    let hub = Hub::from_environment(reporter);
    let found = match request {
        BaseRequest::Auto | BaseRequest::Best => auto::choose(&hub, request, from, to)?,
        BaseRequest::Named(name) => Found::Base(named(&hub, name)?),
    };
    if let Found::Base(base) = &found {
        tracing::info!(base.name, base.revision, "resolved the base");
        state_licence(&base.folder, reporter);
    }
    Ok(found)
}

/// The encoder that `auto` stands for. Of those that Lichen runs, it alone was trained to give a sentence and its translation
/// like vectors, and it has a quarter of the others' arithmetic.
const DEFAULT_ENCODER: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// Finds a pretrained encoder, downloading it unless it is cached.
pub fn resolve_encoder(request: &BaseRequest, reporter: &Reporter) -> Result<Base> {
    let hub = Hub { purpose: contents::Purpose::Encoding, ..Hub::from_environment(reporter) };
    named(&hub, if let BaseRequest::Named(name) = request { name } else { DEFAULT_ENCODER })
}

/// Finds a model that is to score texts: a translation model or GPT-2. It is downloaded unless it is cached.
pub fn resolve_scorer(name: &str, reporter: &Reporter) -> Result<Base> {
    let hub = Hub { purpose: contents::Purpose::Scoring, ..Hub::from_environment(reporter) };
    named(&hub, name).inspect(|base| state_licence(&base.folder, reporter))
}

/// The folder of an encoder that a model recorded, whose weights are checked.
pub fn reopen_encoder(base: &BaseRecord, reporter: &Reporter) -> Result<PathBuf> {
    reopen_for(contents::Purpose::Encoding, base, reporter)
}

/// The same for a language model.
pub fn reopen_scorer(base: &BaseRecord, reporter: &Reporter) -> Result<PathBuf> {
    reopen_for(contents::Purpose::Scoring, base, reporter)
}

fn reopen_for(purpose: contents::Purpose, base: &BaseRecord, reporter: &Reporter) -> Result<PathBuf> {
    let folder = recorded(&Hub { purpose, ..Hub::from_environment(reporter) }, &base.name, base.revision.as_deref())?;
    check_weights(base).map(|()| folder)
}

/// The next base that an [automatic](BaseRequest::is_automatic) request can have, after one that has failed its trial.
pub fn resolve_after(
    request: &BaseRequest,
    refused: &Base,
    languages: &LanguagePair,
    reporter: &Reporter,
) -> Result<Option<Base>> {
    auto::choose_after(&Hub::from_environment(reporter), request, &refused.name, languages)
}

/// The folder of a base that an engine recorded. A revision that has left the cache is downloaded again.
pub fn reopen(base: &BaseRecord, reporter: &Reporter) -> Result<PathBuf> {
    recorded(&Hub::from_environment(reporter), &base.name, base.revision.as_deref())
}

/// Gives a notice if the model in `folder` is of a family whose licence limits its use.
pub fn state_licence(folder: &Path, reporter: &Reporter) {
    if is_nllb(folder) {
        reporter.notice("NLLB's weights are licensed under CC BY-NC 4.0, for non-commercial use only");
    }
}

fn named(hub: &Hub, name: &str) -> Result<Base> {
    let path = Path::new(name);
    if path.is_dir() {
        let folder = path.canonicalize().map_err(|cause| Error::reading(path, cause))?;
        let name = folder.to_str().ok_or_else(|| Error::in_file(&folder, "its path is not UTF-8; rename it"))?;
        return Ok(Base { name: name.into(), revision: None, reason: format!("the folder {name}, as asked"), folder });
    }
    if path.exists() {
        return Err(Error::in_file(path, "is a file; give --base the folder that holds the model"));
    }
    if !is_hub_id(name) {
        return Err(Error::in_file(
            path,
            "no such folder; give --base a folder, a hub id such as owner/model, auto or best",
        ));
    }
    if let Some(snapshot) = hub.cached(name, None) {
        return Ok(snapshot.into_base(name, "as asked, from the cache"));
    }
    match hub.get(name, None) {
        Ok(snapshot) => Ok(snapshot.into_base(name, "as asked")),
        Err(failure @ Failure::Absent(_)) => Err(failure.explain(&format!("{name}, which is not a folder here"))),
        Err(failure) => Err(failure.explain(name)),
    }
}

fn recorded(hub: &Hub, name: &str, revision: Option<&str>) -> Result<PathBuf> {
    if is_hub_id(name) && revision.is_none_or(cache::is_plain_name) {
        return hub.get(name, revision).map(|snapshot| snapshot.folder).map_err(|failure| failure.explain(name));
    }
    let folder = PathBuf::from(name);
    if !folder.is_dir() {
        return Err(Error::in_engine(
            &folder,
            "the engine's base model is gone; put it back, or build the engine again",
        ));
    }
    Ok(folder)
}

/// Whether a name has the form of a model's id on the hub.
pub fn is_hub_id(name: &str) -> bool {
    name.split('/').count() <= 2 && name.split('/').all(cache::is_plain_name)
}
