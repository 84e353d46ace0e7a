//! Trained and imported transducers.

use std::path::PathBuf;
use std::sync::Arc;

use lichen_mt::transducer_report;
use lichen_tools::transducing::{self, Output, Search, Transduction};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::work;

/// Each output with its score, and its probability if that was asked for.
type Outputs = Vec<(String, f32, Option<f64>)>;

#[pyclass(frozen)]
pub struct Transducer(Arc<transducing::Transducer>);

#[pymethods]
impl Transducer {
    #[new]
    fn open(py: Python, path: PathBuf, scorers: Vec<(PathBuf, f32)>) -> PyResult<Self> {
        work::run(py, move || {
            let mut transducer = transducing::Transducer::open(&path)?;
            scorers.iter().try_for_each(|(path, weight)| transducer.add_scorer(path, *weight, &crate::reporter()))?;
            Ok(Self(transducer.into()))
        })
    }

    fn transduce(
        &self,
        py: Python,
        texts: Vec<String>,
        count: usize,
        with_probabilities: bool,
    ) -> PyResult<Vec<Outputs>> {
        let transducer = self.0.clone();
        let search = Search { with_probabilities, ..Search::for_best(count) };
        let named = |texts: &[String], (at, problem): (usize, transducing::TooLong)| {
            format!("\"{:.20}...\": {problem}", texts[at])
        };
        let found =
            work::run(py, move || Ok(transducer.transduce(&texts, search).map_err(|error| named(&texts, error))))?;
        let owned = |Transduction { outputs, .. }| {
            outputs.into_iter().map(|Output { text, score, probability }| (text, score, probability)).collect()
        };
        Ok(found.map_err(PyValueError::new_err)?.into_iter().map(owned).collect())
    }

    /// Measures the transducer on a file, and returns the report as JSON.
    fn evaluate(&self, py: Python, path: PathBuf, count: usize) -> PyResult<String> {
        let transducer = self.0.clone();
        work::run(py, move || Ok(transducer_report(&transducer.evaluate(&path, Search::for_best(count))?, count, true)))
    }
}
