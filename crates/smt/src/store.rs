//! A phrase system's files in an engine's folder.

use std::sync::OnceLock;

use lichen_core::{Error, Result, Word};
use lichen_mapped::Array;
use lichen_store::{ModelPart, Snapshot};
use lichen_symbolic::lm::NgramModel;

use serde::de::DeserializeOwned;

use crate::features::CLASS_MODEL;
use crate::language_model::LanguageModel;
use crate::morphology::{Families, Inflections};
use crate::system::{PhraseSystem, Settings};
use crate::transliterator::Transliterator;

const SETTINGS: &str = "phrase_settings";
const TABLE: &str = "phrase_table";
const BACKGROUND_TABLE: &str = "background_phrase_table";
/// The families of source words and the target's inflections. A system without this file works them out when it needs them.
const MORPHOLOGY: &str = "morphology";
/// Each language model's token for each word. A system without this file works them out when it opens.
const TOKENS: &str = "language_model_tokens";
const DISCRIMINATIVE: &str = "discriminative_models";

fn model_role(number: usize) -> String {
    format!("language_model_{number}")
}

/// The value of a part that not every system has.
fn unpacked<T: DeserializeOwned>(parts: &Snapshot, role: &str) -> Result<Option<T>> {
    parts.has(role).then(|| parts.read(role)).transpose()
}

impl PhraseSystem {
    /// The files to store: the settings, the tables, the language models, and any other models.
    pub fn parts(&self) -> Vec<ModelPart> {
        let settings = serde_json::to_vec_pretty(&self.settings).expect("plain data");
        let table = ModelPart::mapped(TABLE, "phrases.bin", &((&self.words, &self.classes), &self.table));
        let tokens = Vec::from_iter(self.models.iter().map(|one| Array::from(one.tokens.to_vec())));
        let tokens = ModelPart::mapped(TOKENS, "tokens.bin", &tokens);
        let mut parts = vec![ModelPart::new(SETTINGS, "phrases.json", settings), table, tokens];
        let models = self.models.iter().enumerate();
        parts.extend(models.map(|(number, one)| {
            ModelPart::new(&model_role(number), &format!("{number}.lm"), one.model.file().clone())
        }));
        parts.extend(
            self.background.iter().map(|table| ModelPart::mapped(BACKGROUND_TABLE, "background-phrases.bin", table)),
        );
        parts.extend(
            self.discriminative.iter().map(|models| ModelPart::mapped(DISCRIMINATIVE, "discriminative.bin", models)),
        );
        if self.settings.generalizes {
            parts.push(ModelPart::mapped(MORPHOLOGY, "morphology.bin", &(self.families(), self.inflections())));
        }
        parts.extend(self.transliterator.iter().map(|transliterator| transliterator.part()));
        parts
    }

    /// Whether a stored engine has a phrase system.
    pub fn is_among(parts: &Snapshot) -> bool {
        parts.has(SETTINGS)
    }

    /// Whether a stored system came from Moses, and so cannot be counted again. Only such a system has no model of
    /// classes.
    pub fn is_imported(parts: &Snapshot) -> bool {
        let settings = parts.load(SETTINGS).ok().and_then(|bytes| serde_json::from_slice::<Settings>(&bytes).ok());
        settings.is_some_and(|settings| !settings.features[0].is_named(CLASS_MODEL))
    }

    /// Reads the files that [`PhraseSystem::parts`] gave.
    pub fn open(parts: &Snapshot) -> Result<Self> {
        let settings: Settings =
            serde_json::from_slice(&parts.load(SETTINGS)?).map_err(|cause| parts.damaged(cause))?;
        let read_table = || parts.read(TABLE);
        let roles = (0..).map(model_role).take_while(|role| parts.has(role));
        let read_models = || {
            roles
                .map(|role| {
                    NgramModel::trusted(parts.map(&role)?).map(Into::into).map_err(|cause| parts.damaged(cause))
                })
                .collect::<Result<Vec<_>>>()
        };
        let read_others = || Ok::<_, Error>((unpacked(parts, BACKGROUND_TABLE)?, unpacked(parts, DISCRIMINATIVE)?));
        let (table, (models, others)) = rayon::join(read_table, || rayon::join(read_models, read_others));
        let ((words, classes), table) = table?;
        let (background, discriminative) = others?;
        let plain = match unpacked::<Vec<Array<Word>>>(parts, TOKENS)? {
            Some(tokens) => {
                let mapped = |(model, tokens): (_, Array<Word>)| LanguageModel { model, tokens: tokens.all().into() };
                Self::of(settings, words, classes, table, models?.into_iter().zip(tokens).map(mapped).collect())
            }
            None => Self::new(settings, words, classes, table, models?),
        };
        let source_profile = parts.manifest.info.languages().from.profile();
        let (families, inflections) = unpacked::<(Families, Inflections)>(parts, MORPHOLOGY)?.unzip();
        let families = families.map(|mut families| {
            families.profile = source_profile;
            families
        });
        Ok(Self {
            families: families.map(OnceLock::from).unwrap_or_default(),
            inflections: inflections.map(OnceLock::from).unwrap_or_default().into(),
            background,
            discriminative,
            transliterator: Transliterator::open(parts)?,
            source_profile,
            ..plain
        })
    }
}
