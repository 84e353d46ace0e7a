//! Trained taggers and classifiers.

use std::path::PathBuf;
use std::sync::Arc;

use lichen_core::Reporter;
use lichen_formats::labelled::Columns;
use lichen_formats::{Tree, svg};
use lichen_mt::{classifier_report, tagger_report};
use lichen_tools::classifying::{self, Prediction};
use lichen_tools::tagging;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::work;

#[pyclass(frozen)]
pub struct Tagger(Arc<tagging::Tagger>);

#[pymethods]
impl Tagger {
    #[new]
    fn open(py: Python, path: PathBuf, beam: Option<usize>) -> PyResult<Self> {
        work::run(py, move || tagging::Tagger::open(&path, beam, Reporter::silent())).map(|tagger| Self(tagger.into()))
    }

    fn tag(&self, py: Python, sentences: Vec<Vec<String>>) -> PyResult<Vec<Vec<String>>> {
        let tagger = self.0.clone();
        let owned = |tags: Vec<&str>| tags.into_iter().map(str::to_owned).collect();
        work::run(py, move || Ok(tagger.tags(&sentences).into_iter().map(owned).collect()))
    }

    fn split(&self, text: &str) -> Vec<String> {
        self.0.split(text).into_iter().flat_map(|token| token.words).collect()
    }

    /// Measures the tagger on a file, and returns the report as JSON.
    fn evaluate(&self, py: Python, path: PathBuf) -> PyResult<String> {
        let tagger = self.0.clone();
        work::run(py, move || Ok(tagger_report(&tagger.evaluate(&path)?, true)))
    }
}

fn tree(words: Vec<String>, spans: Vec<[usize; 2]>) -> PyResult<Tree> {
    let problem = "the spans are not one binary tree over the words; give each (start, end) from 0, children first";
    Tree::new(words, spans).ok_or_else(|| PyValueError::new_err(problem))
}

#[pyfunction]
pub fn bracket_tree(words: Vec<String>, spans: Vec<[usize; 2]>) -> PyResult<String> {
    Ok(tree(words, spans)?.to_string())
}

#[pyfunction]
pub fn draw_tree(words: Vec<String>, spans: Vec<[usize; 2]>) -> PyResult<String> {
    Ok(svg::tree(&tree(words, spans)?))
}

/// A tree's words and spans.
type Parts = (Vec<String>, Vec<(usize, usize)>);
/// Each label's probability, likeliest first, the words that they rest on, and the tree.
type Classification = (Vec<(String, f32)>, Option<Vec<String>>, Option<Parts>);

#[pyclass(frozen)]
pub struct Classifier(Arc<classifying::Classifier>);

#[pymethods]
impl Classifier {
    #[new]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        work::run(py, move || classifying::Classifier::open(&path, Reporter::silent()))
            .map(|classifier| Self(classifier.into()))
    }

    fn classify(&self, py: Python, texts: Vec<String>) -> PyResult<Vec<Classification>> {
        let owned = |Prediction { labels, rationale, tree }: Prediction| {
            let tree = tree.map(|tree| (tree.words().to_vec(), tree.spans().iter().map(|&span| span.into()).collect()));
            (labels.into_iter().map(|(label, chance)| (label.to_owned(), chance)).collect(), rationale, tree)
        };
        let classifier = self.0.clone();
        work::run(py, move || Ok(classifier.classify(&texts).into_iter().map(owned).collect()))
    }

    /// Measures the classifier on a file, and returns the report as JSON. `text` and `label` name a table's columns.
    fn evaluate(&self, py: Python, path: PathBuf, text: Option<String>, label: Option<String>) -> PyResult<String> {
        let classifier = self.0.clone();
        work::run(py, move || Ok(classifier_report(&classifier.evaluate(&path, &Columns { text, label })?, true)))
    }
}
