//! Shares a base among all the engines of a process that are built on it, whatever their languages.

use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use lichen_core::Result;
use lichen_hub::BaseRecord;
use lichen_neural::Precision;
use lichen_neural::tokenizer::Tokenizer;
use lichen_symbolic::Stems;

use crate::base::{BaseModel, open_base};
use crate::codec::stems_of;

/// The bases in use. One is unloaded with the last engine that uses it.
static LOADED: Mutex<Vec<(BaseRecord, Precision, Weak<LoadedBase>)>> = Mutex::new(Vec::new());

/// A network for one pair of languages, with its vocabulary.
pub struct LoadedBase {
    pub network: Arc<dyn BaseModel>,
    pub tokenizer: Tokenizer,
    pub stems: Arc<Stems>,
}

impl LoadedBase {
    /// Opens the network in a folder, or takes its bulk from an engine that has the same `base` open.
    pub fn open(
        folder: &Path,
        base: Option<&BaseRecord>,
        tokenizer: Tokenizer,
        precision: Precision,
    ) -> Result<Arc<Self>> {
        let lock = || LOADED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        // Without a revision or a hash, two records may be of different weights.
        let base = base.filter(|base| base.revision.is_some() || base.weights.is_some());
        let other =
            lock().iter().filter(|one| (Some(&one.0), one.1) == (base, precision)).find_map(|one| one.2.upgrade());
        let shared = other.and_then(|other| {
            let network = other.network.for_languages(&tokenizer)?;
            Some(Self {
                network,
                tokenizer: tokenizer.with_vocabulary_of(&other.tokenizer),
                stems: other.stems.clone(),
            })
        });
        let load = || {
            let cache = base.and_then(|base| Some(lichen_hub::packed_folder(folder, base.revision.as_ref()?)));
            // The stems go first, since only the network's work can be shared among threads.
            let (stems, network) =
                rayon::join(|| stems_of(&tokenizer), || open_base(folder, &tokenizer, precision, cache.as_deref()));
            network.map(|network| Self { network, tokenizer: tokenizer.clone(), stems: stems.into() })
        };
        let loaded = Arc::new(shared.map_or_else(load, Ok)?);
        let mut all = lock();
        all.retain(|one| one.2.strong_count() > 0);
        all.extend(base.map(|base| (base.clone(), precision, Arc::downgrade(&loaded))));
        Ok(loaded)
    }
}
