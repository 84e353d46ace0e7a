//! A phrase system's files in an engine's folder.

use lichen_core::Result;
use lichen_store::{ModelPart, Snapshot};
use lichen_symbolic::lm::NgramModel;

use crate::system::{PhraseSystem, Settings};
use crate::train::CLASS_MODEL_NAME;
use crate::transliterator::Transliterator;

const SETTINGS: &str = "phrase_settings";
const TABLE: &str = "phrase_table";

fn model_role(number: usize) -> String {
    format!("language_model_{number}")
}

impl PhraseSystem {
    /// The files to store: the settings, the table, the language models and any transliterator.
    pub fn parts(&self) -> Vec<ModelPart<'_>> {
        let settings = serde_json::to_vec_pretty(&self.settings).expect("plain data");
        let table = postcard::to_stdvec(&((&self.words, &self.classes), &self.table)).expect("plain data");
        let mut parts =
            vec![ModelPart::new(SETTINGS, "phrases.json", settings), ModelPart::new(TABLE, "phrases.bin", table)];
        let models = self.models.iter().enumerate();
        parts.extend(
            models.map(|(number, one)| ModelPart::new(&model_role(number), &format!("{number}.lm"), one.model.file())),
        );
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
        settings.is_some_and(|settings| settings.features[0].name.as_deref() != Some(CLASS_MODEL_NAME))
    }

    /// Reads the files that [`PhraseSystem::parts`] gave.
    pub fn open(parts: &Snapshot) -> Result<Self> {
        let settings: Settings =
            serde_json::from_slice(&parts.load(SETTINGS)?).map_err(|cause| parts.damaged(cause))?;
        let read_table = || postcard::from_bytes(&parts.load(TABLE)?).map_err(|cause| parts.damaged(cause));
        let roles = (0..).map(model_role).take_while(|role| parts.has(role));
        let read_models = || {
            roles
                .map(|role| NgramModel::new(parts.load(&role)?).map(Into::into).map_err(|cause| parts.damaged(cause)))
                .collect::<Result<_>>()
        };
        let (table, models) = rayon::join(read_table, read_models);
        let ((words, classes), table) = table?;
        Ok(Self { transliterator: Transliterator::open(parts)?, ..Self::new(settings, words, classes, table, models?) })
    }
}
