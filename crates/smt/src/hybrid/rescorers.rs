//! Further models that score whole translations.

use std::path::Path;
use std::sync::Arc;

use lichen_core::text::Format;
use lichen_core::{Error, LanguagePair, Reporter, Result};
use lichen_hub::BaseRequest;
use lichen_neural::{Gpt2, Precision};
use lichen_nmt::{NETWORK, TranslationModel};
use lichen_store::{Info, ModelPart, Provenance, Snapshot};
use lichen_tools::lm::TextModel;

use super::pieces::log_probs;

/// A model whose score of a whole translation is one more feature of the hybrid.
pub enum Rescorer {
    /// A language model, which reads a translation as it is written.
    Language(Box<TextModel>),
    /// A translation network, which reads the source too.
    Network(Arc<TranslationModel>),
}

impl Rescorer {
    /// Opens what `name` refers to: a language model's file, an engine's folder, GPT-2, or anything that `--base` takes.
    pub fn open(
        name: &str,
        languages @ LanguagePair { from, to }: &LanguagePair,
        is_tokenized: bool,
        precision: Precision,
        reporter: &Reporter,
    ) -> Result<Self> {
        let path = Path::new(name);
        if path.is_file() {
            return TextModel::open(path, precision, reporter).map(|model| Self::Language(model.into()));
        }
        if !Info::is_in(path) {
            let base = match name.parse()? {
                BaseRequest::Named(name) => lichen_hub::resolve_scorer(&name, reporter)?,
                automatic => lichen_hub::resolve(&automatic, from, to, reporter)?.required()?,
            };
            if Gpt2::is_in(&base.folder) {
                return TextModel::of_base(&base, precision).map(|model| Self::Language(model.into()));
            }
            return Ok(Self::Network(TranslationModel::of_base(&base, languages, precision)?.into()));
        }
        let other = Snapshot::take(path)?;
        let info = &other.manifest.info;
        let suits =
            info.from.closeness(from).is_some() && info.to.closeness(to).is_some() && info.tokenized == is_tokenized;
        let problem =
            "a rescorer needs a network for the same languages and kind of text; build it with --train or --base";
        let provenance = info.provenance().filter(|_| suits).ok_or_else(|| Error::in_file(path, problem))?;
        Self::reopen(&other, NETWORK, Some(provenance), precision, reporter)
    }

    pub(super) fn provenance(&self) -> Option<Provenance> {
        if let Self::Network(model) = self { Some(model.provenance.clone()) } else { None }
    }

    pub(super) fn log_probs(&self, source: &str, format: Format, translations: &[String]) -> Vec<f32> {
        match self {
            Self::Language(model) => model.log_probs(translations),
            Self::Network(model) => log_probs(model, source, format, translations),
        }
    }

    pub(super) fn parts(&self, role: &str) -> Result<Vec<ModelPart>> {
        match self {
            Self::Language(model) => Ok(vec![ModelPart::new(role, &format!("{role}.lm"), model.to_bytes())]),
            Self::Network(model) => model.parts(role),
        }
    }

    pub(super) fn reopen(
        parts: &Snapshot,
        role: &str,
        provenance: Option<Provenance>,
        precision: Precision,
        reporter: &Reporter,
    ) -> Result<Self> {
        Ok(match provenance {
            Some(provenance) => {
                Self::Network(TranslationModel::reopen(parts, role, provenance, precision, reporter)?.into())
            }
            None => Self::Language(
                TextModel::from_bytes(parts.load(role)?, |cause| parts.damaged(cause), precision, reporter)?.into(),
            ),
        })
    }
}
