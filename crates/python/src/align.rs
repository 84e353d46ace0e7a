//! A trained word aligner.

use std::path::PathBuf;
use std::sync::Arc;

use lichen_core::words;
use lichen_formats::svg;
use lichen_tools::align::{self, Corpus};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::{named, work};

#[pyclass(frozen)]
pub struct Aligner(Arc<align::Aligner>);

#[pymethods]
impl Aligner {
    #[new]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        work::run(py, move || align::load(&path)).map(|aligner| Self(aligner.into()))
    }

    fn align(&self, py: Python, pairs: Vec<(String, String)>, symmetrize: &str) -> PyResult<Vec<Vec<(u32, u32)>>> {
        let aligner = self.0.clone();
        let way = named("symmetrize", symmetrize)?;
        work::run(py, move || {
            let mut corpus = Corpus::default();
            pairs.iter().for_each(|(source, target)| corpus.push([source, target]));
            Ok(aligner.align(&corpus, way).map(|links| links.into_iter().map(Into::into).collect()).collect())
        })
    }
}

#[pyfunction]
pub fn work_on_shard(py: Python, shard: &[u8]) -> PyResult<Vec<u8>> {
    work::run_whole(py, || align::work_on_shard(shard))
}

#[pyfunction]
pub fn draw_links(source: &str, target: &str, links: Vec<[u32; 2]>) -> PyResult<String> {
    let source = Vec::from_iter(words(source));
    let target = Vec::from_iter(words(target));
    if let Some(link) = links.iter().find(|link| link[0] as usize >= source.len() || link[1] as usize >= target.len()) {
        return Err(PyValueError::new_err(format!("the link {link:?} is past the last word; count the words from 0")));
    }
    Ok(svg::alignment(&source, &target, &links))
}
