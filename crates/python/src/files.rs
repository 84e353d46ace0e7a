//! Files, read and written as the command does it.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use lichen_core::metrics::GoldLink;
use lichen_core::{Error, LanguagePair};
use lichen_formats::overwriting::{Content, check_format, check_writable};
use lichen_formats::{FileFormat, Output, Pair, pharaoh, write_tmx};
use pyo3::prelude::*;

use crate::raised;

#[pyclass(frozen)]
pub struct Lines(Mutex<lichen_formats::Lines>);

#[pymethods]
impl Lines {
    #[new]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        Ok(Self(py.detach(|| lichen_formats::Lines::open(path)).map_err(raised)?.into()))
    }

    /// Reads up to `most` lines. An empty list means that the file has ended.
    fn take(&self, py: Python, most: usize) -> PyResult<Vec<String>> {
        py.detach(|| self.0.lock().expect("no panic under the lock").by_ref().take(most).collect::<Result<_, _>>())
            .map_err(raised)
    }
}

#[pyfunction]
pub fn read_links(py: Python, path: PathBuf) -> PyResult<Vec<Vec<GoldLink>>> {
    py.detach(|| pharaoh::read(&path)).map_err(raised)
}

/// Refuses a path at which a model would replace a read-only file, a part of an engine, or a file of another kind.
#[pyfunction]
pub fn check_output(path: PathBuf) -> PyResult<()> {
    check_writable(&path).and_then(|()| check_format(&path, Content::Other)).map_err(raised)
}

/// Refuses a file whose name says that it is not plain text.
#[pyfunction]
pub fn check_plain_text(path: PathBuf) -> PyResult<()> {
    if FileFormat::of_path(&path) == Ok(FileFormat::TEXT) {
        return Ok(());
    }
    let problem = "by its name this is not plain text; use translate_file, or give its lines as a list";
    Err(raised(Error::in_file(&path, problem)))
}

/// Writes pairs as TMX, which keeps any text as it is.
#[pyfunction]
pub fn write_memory(py: Python, path: PathBuf, languages: [String; 2], pairs: Vec<(String, String)>) -> PyResult<()> {
    let write = || {
        let languages = LanguagePair { from: languages[0].parse()?, to: languages[1].parse()? };
        let mut output = Output::create(Some(&path))?;
        let pairs = pairs.into_iter().map(|(source, target)| Pair { source, target, ..Pair::default() });
        let written = write_tmx(pairs, &languages).try_for_each(|part| output.write_all(part.as_bytes()));
        written.map_err(|cause| output.error(cause))?;
        output.finish()
    };
    py.detach(write).map_err(raised)
}
