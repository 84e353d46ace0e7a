//! An engine's folder, kept open.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lichen_core::Result;
use lichen_engine::{Alternative, Correction, LiveEngine, Llm, LlmSettings, Options, Precision, Translation};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;
use serde_json::json;

use crate::{named, work};

type Terms = Vec<(String, String)>;

#[pyclass(frozen)]
pub struct Engine(Arc<Open>);

struct Open {
    live: LiveEngine,
    llm: Option<Arc<Llm>>,
    /// The engine with the last call's terms, since a caller mostly gives the same terms again.
    last: Mutex<Option<Arc<WithTerms>>>,
}

struct WithTerms {
    plain: Arc<lichen_engine::Engine>,
    terms: Terms,
    engine: Arc<lichen_engine::Engine>,
}

/// The method, the beam, and terms that outrank the engine's.
#[derive(FromPyObject)]
pub struct Request(String, Option<usize>, Terms);

/// A language model's settings, as the attributes of a Python object.
#[derive(FromPyObject)]
pub struct NamedLlm {
    url: String,
    model: String,
    timeout: u64,
    parallel: usize,
}

#[pymethods]
impl Engine {
    #[new]
    #[pyo3(signature = (path, precision, llm))]
    fn open(py: Python, path: PathBuf, precision: &str, llm: Option<NamedLlm>) -> PyResult<Self> {
        let precision = match precision {
            "int8" => Precision::Int8,
            "f32" => Precision::F32,
            _ => return Err(PyValueError::new_err(format!("precision cannot be {precision:?}; give int8 or f32"))),
        };
        work::run(py, move || {
            let reporter = crate::reporter();
            let open = |NamedLlm { url, model, timeout, parallel }| {
                Llm::new(&LlmSettings { url, model, timeout: Duration::from_secs(timeout), parallel }, &reporter)
            };
            let llm = llm.map(open).transpose()?.map(Arc::new);
            let live = LiveEngine::open(&path, precision, &reporter)?.with_llm(llm.clone())?;
            Ok(Self(Open { live, llm, last: Mutex::default() }.into()))
        })
    }

    /// What has come of the language model's work so far, as JSON.
    fn llm_counts(&self) -> String {
        json!(self.0.llm.as_ref().map(|llm| llm.counts())).to_string()
    }

    fn translate(&self, py: Python, texts: Vec<String>, request: Request) -> PyResult<Vec<String>> {
        self.with(py, request, move |engine, options| {
            Ok(engine
                .translate(&texts, options)?
                .into_iter()
                .map(|mut one| one.alternatives.swap_remove(0).text)
                .collect())
        })
    }

    fn alternatives(&self, py: Python, text: String, count: usize, request: Request) -> PyResult<Vec<(String, f32)>> {
        self.with(py, request, move |engine, mut options| {
            options.n_best = count;
            let found = engine.translate(&[text], options)?.remove(0).alternatives;
            Ok(found.into_iter().map(|Alternative { text, score, .. }| (text, score)).collect())
        })
    }

    /// Translates texts, and returns a JSON array of the translations with their quality estimates.
    fn explain(&self, py: Python, texts: Vec<String>, request: Request) -> PyResult<String> {
        self.with(py, request, move |engine, mut options| {
            options.runners_up = true;
            let object = |(source, found): (&String, Translation)| {
                let translation = &found.alternatives[0].text;
                let estimate = engine.explain(source, &found);
                let derivations: Vec<_> = found.alternatives[0]
                    .derivations
                    .iter()
                    .map(|one| (one, lichen_engine::draw_derivation(one)))
                    .collect();
                json!({
                    "source": source, "translation": translation, "origin": found.origin, "notes": found.notes,
                    "estimate": estimate, "derivations": derivations,
                })
            };
            let found = engine.translate(&texts, options)?;
            Ok(json!(texts.par_iter().zip(found).map(object).collect::<Vec<_>>()).to_string())
        })
    }

    fn complete(&self, py: Python, source: String, typed: String) -> PyResult<String> {
        let open = self.0.clone();
        work::run(py, move || lichen_engine::complete(&*open.live.engine()?, &source, &typed))
    }

    /// Stores a correction, and returns whether a merge is due.
    fn correct(&self, py: Python, source: String, target: String, context: Option<String>) -> PyResult<bool> {
        let folder = self.0.live.folder();
        let mut correction = Correction::new(source, target);
        correction.context = context;
        work::run_whole(py, || folder.correct(&[correction]).and_then(|_| folder.is_merge_due()))
    }

    fn describe_enforced_words(&self, py: Python, source: String) -> PyResult<Vec<String>> {
        let open = self.0.clone();
        work::run(py, move || open.live.describe_enforced_words(&[source]))
    }

    /// The engine's description, as JSON.
    fn info(&self, py: Python) -> PyResult<String> {
        let open = self.0.clone();
        work::run(py, move || Ok(json!(open.live.engine()?.info()).to_string()))
    }
}

impl Engine {
    fn with<T: Send + 'static>(
        &self,
        py: Python,
        Request(method, beam, terms): Request,
        work: impl FnOnce(&lichen_engine::Engine, Options) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let open = self.0.clone();
        let options = Options { method: named("method", &method)?, beam, ..Options::default() };
        work::run(py, move || work(&*open.engine(terms)?, options))
    }
}

impl Open {
    fn engine(&self, terms: Terms) -> Result<Arc<lichen_engine::Engine>> {
        let plain = self.live.engine()?;
        let last = || self.last.lock().expect("no panic under the lock");
        if terms.is_empty() {
            return Ok(plain);
        }
        let known = last().clone().filter(|last| Arc::ptr_eq(&last.plain, &plain) && last.terms == terms);
        let made = known.unwrap_or_else(|| WithTerms { engine: plain.with_terms(&terms).into(), plain, terms }.into());
        Ok(last().insert(made).engine.clone())
    }
}
