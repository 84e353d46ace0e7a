//! An engine that follows its folder.

use std::path::Path;
use std::sync::{Arc, Mutex};

use lichen_core::{Reporter, Result};
use lichen_llm::Llm;
use lichen_neural::Precision;
use lichen_store::{EngineFolder, Fingerprints, Manifest, MappedFiles, Snapshot};

use crate::engine::Engine;
use crate::models::open_folder;

/// An engine that takes in whatever is learned or rebuilt in its folder, by this process or another.
pub struct LiveEngine {
    folder: EngineFolder,
    precision: Precision,
    reporter: Reporter,
    loaded: Mutex<Loaded>,
}

/// The engine as it was last loaded, and the state of the folder at that time.
struct Loaded {
    manifest: Vec<u8>,
    fingerprints: Fingerprints,
    engine: Arc<Engine>,
    files: MappedFiles,
}

impl LiveEngine {
    /// Loads the engine in `folder`, and keeps `precision` and `reporter` for loading it again.
    pub fn open(folder: &Path, precision: Precision, reporter: &Reporter) -> Result<Self> {
        let snapshot = Snapshot::take(folder)?;
        let engine = Engine::of(&snapshot, precision, reporter)?;
        Ok(Self {
            folder: open_folder(folder, reporter),
            precision,
            reporter: reporter.clone(),
            loaded: Loaded::new(snapshot.mapped_files(), snapshot, engine).into(),
        })
    }

    /// The same engine with a language model, which it keeps whenever it is loaded again.
    pub fn with_llm(mut self, llm: Option<Arc<Llm>>) -> Result<Self> {
        let loaded = self.loaded.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner());
        loaded.engine = loaded.engine.with_llm(llm)?.into();
        Ok(self)
    }

    /// The engine's folder, through which it learns and forgets.
    pub fn folder(&self) -> &EngineFolder {
        &self.folder
    }

    /// The engine as its folder is now, whoever wrote there. The same one is returned for as long as nothing changes.
    pub fn engine(&self) -> Result<Arc<Engine>> {
        let path = &self.folder.path;
        let mut loaded = self.loaded.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if Manifest::read_bytes(path)? != loaded.manifest {
            let snapshot = Snapshot::take(path)?;
            let Fingerprints { terms, counts } = snapshot.fingerprints();
            let (mut engine, mut files) = (Engine::clone(&loaded.engine), loaded.files.clone());
            if counts != loaded.fingerprints.counts {
                engine = Engine::of(&snapshot, self.precision, &self.reporter)?.with_llm(engine.llm)?;
                files = snapshot.mapped_files();
            } else {
                if terms != loaded.fingerprints.terms {
                    engine.glossary = snapshot.glossary()?.into();
                }
                engine = engine.with_recent(&snapshot)?;
            }
            *loaded = Loaded::new(files, snapshot, engine);
        }
        Ok(loaded.engine.clone())
    }

    /// Gives back the memory that an idle engine can do without. Its next translation takes a few milliseconds longer.
    pub fn release(&self) {
        if let Ok(loaded) = self.loaded.try_lock() {
            loaded.files.release();
        }
    }

    /// See [`Engine::describe_enforced_words`]. The models count new pairs only when a translation needs them, so a run of
    /// corrections does not count them after each one.
    pub fn describe_enforced_words(&self, sources: &[String]) -> Result<Vec<String>> {
        let snapshot = Snapshot::take(&self.folder.path)?;
        let loaded = self.loaded.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let last = (snapshot.fingerprints() == loaded.fingerprints).then(|| loaded.engine.clone());
        drop(loaded);
        match last {
            Some(engine) => engine.describe_enforced_words_of(&snapshot, sources),
            None => Ok(self.engine()?.describe_enforced_words(sources)),
        }
    }
}

impl Loaded {
    fn new(files: MappedFiles, snapshot: Snapshot, engine: Engine) -> Self {
        Self { fingerprints: snapshot.fingerprints(), manifest: snapshot.bytes, engine: engine.into(), files }
    }
}
