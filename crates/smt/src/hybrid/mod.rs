//! Networks inside the phrase decoder (section 19.2): as features of its n-best lists, of its lattices, and of its
//! search.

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
pub use self::search::{HybridDecoder, RERANK_N_BEST, SECOND_PASS_N_BEST};
pub use self::tune::HybridTuner;

const SETTINGS: &str = "hybrid_settings";
const JOINT_MODEL: &str = "joint_model";

/// The models that add features to a phrase system, and the weights of all the features together.
///
/// The added features follow the phrase system's: the engine's network, the joint model, and then each rescorer.
pub struct Hybrid {
    settings: Settings,
    rescorers: Vec<Rescorer>,
    joint: Option<JointModel>,
}

#[derive(Serialize, Deserialize)]
struct Settings {
    /// The names of the added features.
    names: Vec<String>,
    /// The weights of all the features, for reranking n-best lists.
    rerank: Vec<f32>,
    /// The weights of all the features, for a search that the networks take part in.
    joint: Vec<f32>,
    /// The weights for lattice rescoring: of the first added feature, of the phrase system's score, and of a word.
    lattice: [f32; 3],
    /// Where each rescorer's network comes from, or `None` for a language model.
    rescorers: Vec<Option<Provenance>>,
}

fn rescorer_role(number: usize) -> String {
    format!("rescorer-{number}")
}

fn joint_part(file: ModelFile) -> ModelPart {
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
    /// Whether a stored engine has a joint model, the one part of a hybrid that is trained on the memory's pairs.
    pub fn is_trained(parts: &Snapshot) -> bool {
        parts.has(JOINT_MODEL)
    }

    /// Where each network among a stored engine's rescorers comes from.
    pub fn rescoring_networks(parts: &Snapshot) -> Result<Vec<Provenance>> {
        Ok(read_settings(parts)?.into_iter().flat_map(|settings| settings.rescorers).flatten().collect())
    }

    /// The names of the added features in their order, such as `Network0`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.settings.names.iter().map(String::as_str)
    }

    /// Whether the hybrid has a neural joint model (Devlin et al., 2014), which can take part in the search.
    pub fn has_joint_model(&self) -> bool {
        self.joint.is_some()
    }

    /// The files to store: the weights, any joint model, and the rescorers.
    pub fn parts(&self) -> Result<Vec<ModelPart>> {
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

    /// Reads a stored engine's hybrid, if it has one.
    pub fn open(parts: &Snapshot, precision: Precision, reporter: &Reporter) -> Result<Option<Self>> {
        let Some(settings) = read_settings(parts)? else { return Ok(None) };
        let reopen = |(number, provenance): (usize, &Option<Provenance>)| {
            Rescorer::reopen(parts, &rescorer_role(number), provenance.clone(), precision, reporter)
        };
        let rescorers = settings.rescorers.iter().enumerate().map(reopen).collect::<Result<_>>()?;
        Ok(Some(Self { joint: read_joint(parts)?, settings, rescorers }))
    }

    /// The stored joint model, if there is one, with its words mapped by `number` to those of a recounted system.
    pub(crate) fn renumbered(parts: &Snapshot, number: impl Fn(Word) -> Option<Word>) -> Result<Option<ModelPart>> {
        Ok(read_joint(parts)?.map(|model| joint_part(model.renumbered(number))))
    }
}
