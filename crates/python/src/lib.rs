//! `lichen._lichen`, the private half of the Python package. `python/lichen` gives it its public shape.

#![cfg(feature = "module")]

mod align;
mod command;
mod engine;
mod errors;
mod files;
mod labels;
mod lm;
mod progress;
mod score;
mod transducer;
mod work;

use clap::ValueEnum;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{Error, raised};
use crate::progress::reporter;

#[pymodule]
mod _lichen {
    #[pymodule_export]
    use crate::{
        align::{Aligner, draw_links, work_on_shard},
        command::{attempt, main},
        engine::Engine,
        errors::{DownloadError, EngineError, Error, FileError, ReadError, RequestError, TrainingError, WriteError},
        files::{Lines, check_output, check_plain_text, read_links, write_memory},
        labels::{Classifier, Tagger, bracket_tree, draw_tree},
        lm::{LanguageModel, Reading},
        score::{aer, bleu, chrf},
        transducer::Transducer,
        work::{set_threads, threads},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// One of an option's values, as the command line spells them.
fn named<T: ValueEnum>(option: &str, name: &str) -> PyResult<T> {
    T::from_str(name, true).map_err(|_| {
        let all = T::value_variants().iter().filter_map(T::to_possible_value);
        let all: Vec<String> = all.map(|value| value.get_name().to_owned()).collect();
        PyValueError::new_err(format!("{option} cannot be {name:?}; give one of {}", all.join(", ")))
    })
}
