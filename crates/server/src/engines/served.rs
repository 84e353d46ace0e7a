//! One engine in service: its queue, its clients' glossaries, and its merges.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use lichen_core::{Error, Language, Reporter, Result};
use lichen_engine::{Engine, EngineFolder, LiveEngine, Options, Precision};

use super::Engines;
use crate::batcher::{BATCH, Batcher, Translated, weight};
use crate::failure::{Answer, Failure};
use crate::locked;
use crate::metrics::Metrics;
use crate::options::{RequestOptions, Terms, are_same};
use crate::work::Work;

/// How many copies of an engine with clients' glossaries are kept ready.
const KEPT_WITH_TERMS: usize = 16;

/// An engine that has not been used for this long gives back the pages of its files.
const IDLE: Duration = Duration::from_secs(1);

/// An engine in service, with its queue.
pub struct Served {
    pub name: String,
    pub path: PathBuf,
    pub from: Language,
    pub to: Language,
    live: LiveEngine,
    /// When the engine was last asked for, unless it has given back its pages since.
    used: Mutex<Option<Instant>>,
    batcher: Batcher,
    with_terms: Mutex<WithTerms>,
    work: Arc<Work>,
    metrics: Arc<Metrics>,
}

/// A cache of the engines that were made from `plain` and clients' glossaries, the most recently used last.
#[derive(Default)]
struct WithTerms {
    plain: Weak<Engine>,
    made: Vec<(Vec<Terms>, Arc<Engine>)>,
}

impl Served {
    pub(super) fn open(folder: &Path, engines: &Engines) -> Result<Arc<Self>> {
        // Its notices would quote users' text.
        let live = LiveEngine::open(folder, Precision::Int8, Reporter::silent())?.with_llm(engines.llm.clone())?;
        let info = live.engine()?.info();
        let path = folder.canonicalize().map_err(|cause| Error::reading(folder, cause))?;
        let name = folder.file_name().or(path.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        let served = Arc::new_cyclic(|own: &Weak<Self>| {
            let own = own.clone();
            let batcher = engines
                .executor
                .batcher(move |texts, options| own.upgrade().ok_or_else(Failure::bug)?.translate_now(texts, options));

            Self {
                name,
                path,
                from: info.from,
                to: info.to,
                live,
                used: Some(Instant::now()).into(),
                batcher,
                with_terms: Mutex::default(),
                work: engines.work.clone(),
                metrics: engines.metrics.clone(),
            }
        });
        Ok(served)
    }

    /// The engine as its folder is now. This blocks, as do the engine's methods, so call it within [`Work`].
    pub fn engine(&self) -> Answer<Arc<Engine>> {
        *locked(&self.used) = Some(Instant::now());
        let engine = self.live.engine().map_err(Failure::opening)?;
        let info = engine.info();
        match (&info.from, &info.to) == (&self.from, &self.to) {
            true => Ok(engine),
            false => Err(Error::internal("the engine was built again for other languages; restart the server").into()),
        }
    }

    pub(super) fn release_if_idle(&self) {
        if locked(&self.used).take_if(|used| used.elapsed() > IDLE).is_some() {
            self.live.release();
        }
    }

    /// Runs the language model's trial for this engine, unless its result is cached.
    pub(super) fn try_llm(&self, reporter: &Reporter) -> Result<()> {
        self.live.engine()?.try_llm(reporter)
    }

    /// The engine's folder, through which it learns and forgets. The folder's methods block.
    pub fn folder(&self) -> &EngineFolder {
        self.live.folder()
    }

    /// Translates texts in a batch with other clients' texts, unless there are so many that those would have to wait.
    pub async fn translate(self: &Arc<Self>, texts: Vec<String>, options: RequestOptions) -> Answer<Translated> {
        if weight(&texts, &options) <= BATCH {
            return self.batcher.translate(texts, options).await;
        }
        let own = self.clone();
        self.work.slow(move || own.translate_now(&Vec::from_iter(texts.iter().map(String::as_str)), &options)).await
    }

    fn translate_now(&self, texts: &[&str], options: &RequestOptions) -> Answer<Translated> {
        let engine = Arc::new(self.engine_with(&options.glossaries)?.with_formality(options.formality));
        let search =
            Options { n_best: options.n_best.max(1), runners_up: options.needs_estimate, ..Options::default() };
        let translations = engine.translate(texts, search)?;
        self.metrics.count_batch(texts);
        Ok(Translated { engine, translations })
    }

    /// The [engine](Self::engine) with the terms of clients' glossaries, which outrank its own.
    pub fn engine_with(&self, glossaries: &[Terms]) -> Answer<Arc<Engine>> {
        let plain = self.engine()?;
        let mut kept = locked(&self.with_terms);
        if kept.plain.as_ptr() != Arc::as_ptr(&plain) {
            *kept = WithTerms { plain: Arc::downgrade(&plain), made: Vec::new() };
        }
        if glossaries.is_empty() {
            return Ok(plain);
        }
        let engine = match kept.made.iter().position(|made| are_same(&made.0, glossaries)) {
            Some(at) => kept.made.remove(at).1,
            None => plain.with_terms(&glossaries.concat()).into(),
        };
        if kept.made.len() == KEPT_WITH_TERMS {
            kept.made.remove(0);
        }
        kept.made.push((glossaries.to_vec(), engine.clone()));
        Ok(engine)
    }
}
