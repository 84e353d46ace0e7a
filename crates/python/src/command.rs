//! The `lichen` command. Each of these is called once, in a process of its own.

use std::ffi::OsString;

use clap::error::ErrorKind;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::raised;

fn with_program(arguments: Vec<OsString>) -> impl Iterator<Item = OsString> {
    [OsString::from("lichen")].into_iter().chain(arguments)
}

/// Returns the exit status.
#[pyfunction]
pub fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| lichen_mt::main(with_program(arguments)))
}

/// Raises what `main` would print.
#[pyfunction]
pub fn attempt(py: Python, arguments: Vec<OsString>) -> PyResult<()> {
    py.detach(|| lichen_mt::attempt(with_program(arguments)).map_err(|mistake| exception(&mistake))?.map_err(raised))
}

/// Without the usage and the tips, which are for a shell.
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
