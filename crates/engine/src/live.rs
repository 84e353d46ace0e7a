//! An engine that follows its folder.

use std::path::Path;
use std::sync::{Arc, Mutex};

use lichen_core::{Reporter, Result};
use lichen_neural::Precision;
use lichen_store::{EngineFolder, Fingerprints, Manifest, Snapshot};

use crate::engine::Engine;
use crate::models::open_folder;

pub struct LiveEngine {
    folder: EngineFolder,
    precision: Precision,
    reporter: Reporter,
    seen: Mutex<Seen>,
}

struct Seen {
    manifest: Vec<u8>,
    fingerprints: Fingerprints,
    engine: Arc<Engine>,
}

impl Seen {
    fn new(snapshot: Snapshot, engine: Engine) -> Self {
        Self { fingerprints: snapshot.fingerprints(), manifest: snapshot.bytes, engine: engine.into() }
    }
}

impl LiveEngine {
    pub fn open(folder: &Path, precision: Precision, reporter: &Reporter) -> Result<Self> {
        let snapshot = Snapshot::take(folder)?;
        let engine = Engine::of(&snapshot, precision, reporter)?;
        Ok(Self {
            folder: open_folder(folder, reporter),
            precision,
            reporter: reporter.clone(),
            seen: Seen::new(snapshot, engine).into(),
        })
    }

    pub fn folder(&self) -> &EngineFolder {
        &self.folder
    }

    /// As the folder is now, whoever wrote to it. It is the same one for as long as nothing changes.
    pub fn engine(&self) -> Result<Arc<Engine>> {
        let path = &self.folder.path;
        let mut seen = self.seen.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if Manifest::read_bytes(path)? != seen.manifest {
            let snapshot = Snapshot::take(path)?;
            let Fingerprints { terms, counts } = snapshot.fingerprints();
            let mut engine = Engine::clone(&seen.engine);
            if counts != seen.fingerprints.counts {
                engine = Engine::of(&snapshot, self.precision, &self.reporter)?;
            } else {
                if terms != seen.fingerprints.terms {
                    engine.glossary = snapshot.glossary()?.into();
                }
                engine = engine.with_recent(&snapshot)?;
            }
            *seen = Seen::new(snapshot, engine);
        }
        Ok(seen.engine.clone())
    }
}
