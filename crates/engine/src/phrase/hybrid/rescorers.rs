//! Further models that score whole translations.

use std::path::Path;
use std::sync::Arc;

use lichen_core::text::Format;
use lichen_core::{Error, Result};
use lichen_neural::Precision;

use crate::lm::LanguageModel;
use crate::model::Model;
use crate::store::{Info, Part, Provenance, Snapshot};
use crate::{Console, Engine, Recipe, base};

pub enum Rescorer {
    /// It reads a translation as it is written, split at spaces.
    Language(Box<LanguageModel>),
    Network(Arc<Model>),
}

impl Rescorer {
    /// `name` is a language model's file, an engine's folder, or anything that `--base` takes.
    pub fn open(
        name: &str,
        Recipe { from, to, tokenized, .. }: &Recipe,
        precision: Precision,
        console: Console,
    ) -> Result<Self> {
        let path = Path::new(name);
        if path.is_file() {
            return LanguageModel::open(path, console).map(|model| Self::Language(model.into()));
        }
        if !Info::is_in(path) {
            let base = base::resolve(&name.parse()?, from, to, console)?.required()?;
            return Model::of_base(&base, [from, to], precision).map(|model| Self::Network(model.into()));
        }
        let other = Engine::open(path, precision, console)?;
        let suits = other.from.closeness(from).is_some()
            && other.to.closeness(to).is_some()
            && other.is_tokenized() == *tokenized;
        let problem =
            "a rescorer needs a network for the same languages and kind of text; build it with --train or --base";
        other
            .models
            .guided
            .filter(|_| suits)
            .map(|guided| Self::Network(guided.model))
            .ok_or_else(|| Error::in_file(path, problem))
    }

    pub(super) fn provenance(&self) -> Option<Provenance> {
        if let Self::Network(model) = self { Some(model.provenance.clone()) } else { None }
    }

    pub(super) fn log_probs(&self, source: &str, format: Format, translations: &[String]) -> Vec<f32> {
        match self {
            Self::Language(model) => model.log_probs(translations),
            Self::Network(model) => model.log_probs(source, format, translations),
        }
    }

    pub(super) fn parts(&self, role: &str) -> Result<Vec<Part<'_>>> {
        match self {
            Self::Language(model) => Ok(vec![Part::new(role, &format!("{role}.lm"), model.to_bytes())]),
            Self::Network(model) => model.parts(role),
        }
    }

    pub(super) fn reopen(
        parts: &Snapshot,
        role: &str,
        provenance: Option<Provenance>,
        precision: Precision,
        console: Console,
    ) -> Result<Self> {
        Ok(match provenance {
            Some(provenance) => Self::Network(Model::reopen(parts, role, provenance, precision, console)?.into()),
            None => Self::Language(
                LanguageModel::from_bytes(parts.load(role)?).map_err(|cause| parts.damaged(cause))?.into(),
            ),
        })
    }
}
