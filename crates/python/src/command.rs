//! The `lichen` command. Each of these is called once, in a process of its own.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use clap::error::ErrorKind;
use lichen_tools::align::Sharding;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::raised;

fn with_program(arguments: Vec<OsString>) -> impl Iterator<Item = OsString> {
    [OsString::from("lichen")].into_iter().chain(arguments)
}

/// Runs the command, and returns its exit status.
#[pyfunction]
pub fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| lichen_mt::main(with_program(arguments)))
}

/// Runs the command, and raises the error that `main` would print. Unless `shards` is 0, a build calls `send` with the
/// number and the bytes of each shard, and then `gather` with their count, for the answers' files.
#[pyfunction]
pub fn attempt(
    py: Python,
    arguments: Vec<OsString>,
    scratch: PathBuf,
    shards: usize,
    send: Py<PyAny>,
    gather: Py<PyAny>,
) -> PyResult<()> {
    let workers = Arc::new(move |shards: &mut dyn Iterator<Item = Vec<u8>>| {
        let mut count = 0_usize;
        for shard in shards {
            Python::attach(|py| send.call1(py, (count, shard))).map_err(lichen_core::Error::internal)?;
            count += 1;
        }
        Python::attach(|py| gather.call1(py, (count,))?.extract(py)).map_err(lichen_core::Error::internal)
    });
    let words = with_program(arguments);
    let sharding = (shards > 0).then_some(Sharding { shards, workers });
    py.detach(|| {
        lichen_mt::attempt(words, sharding, Some(&scratch)).map_err(|mistake| exception(&mistake))?.map_err(raised)
    })
}

/// The exception for a mistake in the arguments. It leaves out the usage and the tips, which are for a shell.
fn exception(mistake: &clap::Error) -> PyErr {
    let text = mistake.to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let cause = lichen_core::Error::new(cause).to_string();
    if mistake.kind() == ErrorKind::UnknownArgument {
        PyTypeError::new_err(cause)
    } else {
        PyValueError::new_err(cause)
    }
}
