//! The exceptions that Lichen raises, and the one that each kind of error becomes.

use pyo3::exceptions::PyException;
use pyo3::{PyErr, create_exception};

create_exception!(lichen, Error, PyException, "Lichen cannot do what was asked. The message says why, and what to do.");
create_exception!(
    lichen,
    RequestError,
    Error,
    "An option or an argument is wrong, or asks for what the engine or model lacks."
);
create_exception!(lichen, FileError, Error, "A file is malformed, or does not suit its purpose.");
create_exception!(lichen, ReadError, Error, "A file or folder cannot be read.");
create_exception!(lichen, WriteError, Error, "A file or folder cannot be written, as when the disk is full.");
create_exception!(lichen, EngineError, Error, "An engine is damaged, or was written by a later version of Lichen.");
create_exception!(lichen, DownloadError, Error, "A pretrained model is not cached, and cannot be downloaded.");
create_exception!(lichen, TrainingError, Error, "A training diverged or was interrupted.");

/// The exception for an error, with the message that the command would print.
pub fn raised(error: lichen_core::Error) -> PyErr {
    use lichen_core::Error::*;
    let new_err = match error {
        InvalidRequest { .. } => RequestError::new_err,
        InvalidFile { .. } | OtherLanguages { .. } => FileError::new_err,
        Read { .. } => ReadError::new_err,
        Write { .. } => WriteError::new_err,
        DamagedEngine { .. } | NewerEngine { .. } => EngineError::new_err,
        Download { .. } => DownloadError::new_err,
        Training { .. } | Interrupted { .. } => TrainingError::new_err,
        Internal { .. } => Error::new_err::<String>,
    };
    new_err(error.to_string())
}
