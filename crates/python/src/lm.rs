//! A trained language model of any kind.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use lichen_core::Word;
use lichen_tools::lm::{self, Evaluation, Scored};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::work;

#[pyclass(frozen)]
pub struct LanguageModel(Arc<lm::LanguageModel>);

/// One text, scored a part at a time.
#[pyclass(frozen)]
pub struct Reading {
    model: Arc<lm::LanguageModel>,
    so_far: Arc<Mutex<(Vec<Word>, Evaluation)>>,
}

#[pymethods]
impl LanguageModel {
    #[new]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        work::run(py, move || lm::LanguageModel::open(&path, &crate::reporter())).map(|model| Self(model.into()))
    }

    fn reading(&self) -> Reading {
        Reading { model: self.0.clone(), so_far: Arc::default() }
    }

    fn score_words(&self, py: Python, line: String) -> PyResult<Vec<(String, f32)>> {
        let model = self.0.clone();
        let owned = |word: &Scored| (word.text.to_owned(), word.log_prob);
        work::run(py, move || Ok(model.score(&[line], &mut Vec::new())[0].iter().map(owned).collect()))
    }

    fn next(&self, py: Python, prefix: String, top: usize) -> PyResult<Vec<(String, f32)>> {
        let model = self.0.clone();
        work::run(py, move || {
            Ok(model.next(&prefix).into_iter().take(top).map(|(word, chance)| (word.to_owned(), chance)).collect())
        })
    }

    fn sample(&self, py: Python, prefix: String, count: usize, temperature: f32, seed: u64) -> PyResult<Vec<String>> {
        // The sentences come from one stream of chances, so they cannot be asked for in parts. The work ends when the
        // caller lets go of `wanted`.
        let model = self.0.clone();
        let wanted = Arc::new(());
        let watch = Arc::downgrade(&wanted);
        work::run(py, move || {
            Ok(model.samples(&prefix, temperature, seed).take(count).take_while(|_| watch.strong_count() > 0).collect())
        })
    }

    fn neighbors(&self, py: Python, word: String, top: usize) -> PyResult<Vec<(String, f32)>> {
        let model = self.0.clone();
        work::run(py, move || model.neighbors(&word, top))
    }

    /// The vocabulary, and the embeddings as a row of native f32 for each word.
    fn vectors<'py>(&self, py: Python<'py>) -> PyResult<(Vec<String>, Bound<'py, PyByteArray>)> {
        let (words, bytes): (_, Vec<u8>) = work::run_whole(py, || {
            let vectors = self.0.vectors()?;
            let values = vectors.words().iter().flat_map(|word| vectors.of(word).unwrap_or_default());
            let words = vectors.words().iter().map(|word| word.to_string()).collect();
            Ok((words, values.flat_map(|value| value.to_ne_bytes()).collect()))
        })?;
        Ok((words, PyByteArray::new(py, &bytes)))
    }

    /// A picture in SVG, if the model is an automaton.
    fn picture(&self, py: Python) -> Option<String> {
        py.detach(|| self.0.automaton().map(|automaton| automaton.picture()))
    }
}

#[pymethods]
impl Reading {
    /// Each line's log probability.
    fn score(&self, py: Python, lines: Vec<String>) -> PyResult<Vec<f64>> {
        let model = self.model.clone();
        let so_far = self.so_far.clone();
        work::run(py, move || {
            let (recent, total) = &mut *so_far.lock().expect("no panic under the lock");
            let add = |words: Vec<Scored>| {
                total.add(&words);
                words.iter().fold(0.0, |sum, word| sum + f64::from(word.log_prob))
            };
            Ok(model.score(&lines, recent).into_iter().map(add).collect())
        })
    }

    /// The perplexity of the lines so far, or `None` before the first word.
    fn perplexity(&self) -> Option<f64> {
        let total = self.so_far.lock().expect("no panic under the lock").1;
        (total.tokens > 0).then(|| total.perplexity())
    }
}
