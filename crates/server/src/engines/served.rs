//! One engine in service: its queue, its clients' glossaries, and its merges.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use lichen_core::{Error, Language, Reporter, Result};
use lichen_engine::{Engine, EngineFolder, LiveEngine, Options, Precision};

use crate::batcher::{BATCH, Batcher, Translated, weight};
use crate::failure::{Answer, Failure};
use crate::metrics::Metrics;
use crate::work::{Work, apart};

/// Engines with clients' terms that are kept ready.
const KEPT_WITH_TERMS: usize = 16;
/// The folder is watched, since the command line may teach it too.
const BETWEEN_LOOKS: Duration = Duration::from_secs(2);
const AFTER_FAILED_MERGE: Duration = Duration::from_secs(600);

/// Source terms and their translations.
pub type Terms = Arc<[(String, String)]>;

/// How texts are to be translated. Those with the same wish share a batch.
#[derive(Clone, Default)]
pub struct Wish {
    /// The most alternatives for a text, if more than one.
    pub n_best: usize,
    /// Whether [`Engine::explain`] is to follow.
    pub is_for_reasons: bool,
    /// They outrank the engine's own.
    pub glossaries: Vec<Terms>,
}

pub struct Served {
    pub name: String,
    pub path: PathBuf,
    pub from: Language,
    pub to: Language,
    live: LiveEngine,
    batcher: Batcher,
    with_terms: Mutex<WithTerms>,
    work: Arc<Work>,
    metrics: Arc<Metrics>,
}

/// Engines made from `plain`, the last used last.
#[derive(Default)]
struct WithTerms {
    plain: Weak<Engine>,
    made: Vec<(Vec<Terms>, Arc<Engine>)>,
}

impl Wish {
    pub fn is_same(&self, other: &Self) -> bool {
        (self.n_best.max(1), self.is_for_reasons) == (other.n_best.max(1), other.is_for_reasons)
            && are_same(&self.glossaries, &other.glossaries)
    }
}

fn are_same(ours: &[Terms], theirs: &[Terms]) -> bool {
    ours.iter().map(Arc::as_ptr).eq(theirs.iter().map(Arc::as_ptr))
}

impl Served {
    pub(super) fn open(
        folder: &Path,
        work: &Arc<Work>,
        metrics: &Arc<Metrics>,
        reporter: &Reporter,
    ) -> Result<Arc<Self>> {
        // Its notices would quote users' text.
        let live = LiveEngine::open(folder, Precision::Int8, Reporter::silent())?;
        let info = live.engine()?.info();
        let path = folder.canonicalize().map_err(|cause| Error::reading(folder, cause))?;
        let name = folder.file_name().or(path.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        let served = Arc::new_cyclic(|own: &Weak<Self>| {
            let own = own.clone();
            let batcher =
                Batcher::start(move |texts, wish| own.upgrade().ok_or_else(Failure::bug)?.translate_now(texts, wish));
            let with_terms = Mutex::default();
            let work = work.clone();
            let metrics = metrics.clone();
            Self { name, path, from: info.from, to: info.to, live, batcher, with_terms, work, metrics }
        });
        let reporter = reporter.clone();
        let watched = Arc::downgrade(&served);
        std::thread::spawn(move || {
            while let Some(pause) = watched.upgrade().map(|served| served.merge_if_due(&reporter)) {
                std::thread::sleep(pause);
            }
        });
        Ok(served)
    }

    /// As its folder is now. This blocks, as do the engine's methods, so call it within [`Work`].
    pub fn engine(&self) -> Answer<Arc<Engine>> {
        let engine = self.live.engine().map_err(Failure::opening)?;
        let info = engine.info();
        match (&info.from, &info.to) == (&self.from, &self.to) {
            true => Ok(engine),
            false => Err(Error::internal("the engine was built again for other languages; restart the server").into()),
        }
    }

    /// To learn and forget. Its methods block too.
    pub fn folder(&self) -> &EngineFolder {
        self.live.folder()
    }

    /// Together with other clients' texts, unless there are so many that those would have to wait.
    pub async fn translate(self: &Arc<Self>, texts: Vec<String>, wish: Wish) -> Answer<Translated> {
        if weight(&texts, &wish) <= BATCH {
            return self.batcher.translate(texts, wish).await;
        }
        let own = self.clone();
        self.work.slow(move || own.translate_now(&Vec::from_iter(texts.iter().map(String::as_str)), &wish)).await
    }

    fn translate_now(&self, texts: &[&str], wish: &Wish) -> Answer<Translated> {
        let engine = self.engine_with(&wish.glossaries)?;
        let mut options = Options::default();
        options.n_best = wish.n_best.max(1);
        options.runners_up = wish.is_for_reasons;
        let translations = engine.translate(texts, options)?;
        self.metrics.count_batch(texts);
        Ok(Translated { engine, translations })
    }

    fn engine_with(&self, glossaries: &[Terms]) -> Answer<Arc<Engine>> {
        let plain = self.engine()?;
        let mut kept = self.with_terms.lock().unwrap_or_else(PoisonError::into_inner);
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

    /// Returns how long to wait before the next look.
    fn merge_if_due(&self, reporter: &Reporter) -> Duration {
        // If the folder cannot be read, the next request says why.
        if !self.folder().is_due().unwrap_or(false) {
            return BETWEEN_LOOKS;
        }
        let merge = || {
            self.folder().merge()?;
            self.engine_with(&[])
        };
        match apart(1, merge) {
            Ok(_) => {
                self.metrics.merges.inc();
                // By then, requests have let go of the engine as it was.
                std::thread::sleep(BETWEEN_LOOKS);
                return_freed_memory();
                Duration::ZERO
            }
            Err(failure) => {
                reporter.warn(format_args!("Could not merge {}: {}", self.name, failure.message));
                AFTER_FAILED_MERGE
            }
        }
    }
}

/// glibc keeps what a merge has freed, so that the server would stay as large as it was at the height of it.
#[allow(unsafe_code)]
fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's own locks, and touches no memory that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
