//! Networks inside the phrase decoder (section 19.2): as features of its n-best lists, of its lattices, and of its search.

mod pieces;
mod rescorers;
mod search;
mod spelling;
#[cfg(test)]
mod tests;
mod tune;

use lichen_core::{Reporter, Result, Word};
use lichen_neural::joint::JointModel;
use lichen_neural::{ModelFile, Precision};
use lichen_store::{ModelPart, Provenance, Snapshot};
use serde::{Deserialize, Serialize};

pub use self::rescorers::Rescorer;
pub use self::search::{HybridDecoder, LIST, SECOND_LIST};
pub use self::tune::HybridTuner;

const SETTINGS: &str = "hybrid_settings";
const JOINT_MODEL: &str = "joint_model";

/// Its own features follow the phrase system's: the engine's network, the joint model, and then each rescorer.
pub struct Hybrid {
    settings: Settings,
    rescorers: Vec<Rescorer>,
    joint: Option<JointModel>,
}

#[derive(Serialize, Deserialize)]
struct Settings {
    names: Vec<String>,
    /// Of all the features: for n-best lists, and for a search that the networks take part in.
    rerank: Vec<f32>,
    joint: Vec<f32>,
    /// Of the first of its own features, of the phrase system's score, and of a word.
    lattice: [f32; 3],
    /// `None` for a language model.
    rescorers: Vec<Option<Provenance>>,
}

fn rescorer_role(number: usize) -> String {
    format!("rescorer-{number}")
}

fn joint_part(file: ModelFile) -> ModelPart<'static> {
    ModelPart::new(JOINT_MODEL, "joint.safetensors", file.to_bytes())
}

fn read_settings(parts: &Snapshot) -> Result<Option<Settings>> {
    let read = || serde_json::from_slice(&parts.load(SETTINGS)?).map_err(|cause| parts.damaged(cause));
    parts.has(SETTINGS).then(read).transpose()
}

fn read_joint(parts: &Snapshot) -> Result<Option<JointModel>> {
    let read = || {
        let model = ModelFile::read(&parts.load(JOINT_MODEL)?).and_then(|file| JointModel::from_file(&file));
        model.map_err(|cause| parts.damaged(cause))
    };
    parts.has(JOINT_MODEL).then(read).transpose()
}

impl Hybrid {
    pub fn is_trained(parts: &Snapshot) -> bool {
        parts.has(JOINT_MODEL)
    }

    /// Where each network among a stored engine's rescorers comes from.
    pub fn rescoring_networks(parts: &Snapshot) -> Result<Vec<Provenance>> {
        Ok(read_settings(parts)?.into_iter().flat_map(|settings| settings.rescorers).flatten().collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.settings.names.iter().map(String::as_str)
    }

    pub fn has_joint_model(&self) -> bool {
        self.joint.is_some()
    }

    pub fn parts(&self) -> Result<Vec<ModelPart<'_>>> {
        let mut parts = vec![ModelPart::new(
            SETTINGS,
            "hybrid.json",
            serde_json::to_vec_pretty(&self.settings).expect("plain data"),
        )];
        parts.extend(self.joint.iter().map(|model| joint_part(model.to_file())));
        for (number, rescorer) in self.rescorers.iter().enumerate() {
            parts.extend(rescorer.parts(&rescorer_role(number))?);
        }
        Ok(parts)
    }

    pub fn open(parts: &Snapshot, precision: Precision, reporter: &Reporter) -> Result<Option<Self>> {
        let Some(settings) = read_settings(parts)? else { return Ok(None) };
        let reopen = |(number, provenance): (usize, &Option<Provenance>)| {
            Rescorer::reopen(parts, &rescorer_role(number), provenance.clone(), precision, reporter)
        };
        let rescorers = settings.rescorers.iter().enumerate().map(reopen).collect::<Result<_>>()?;
        Ok(Some(Self { joint: read_joint(parts)?, settings, rescorers }))
    }

    /// The one file that has the phrase system's words by their numbers, if there is one.
    pub fn renumbered(parts: &Snapshot, number: impl Fn(Word) -> Option<Word>) -> Result<Option<ModelPart<'static>>> {
        Ok(read_joint(parts)?.map(|model| joint_part(model.renumbered(number))))
    }
}
