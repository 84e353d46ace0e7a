//! Hands the events of work in Python's own process to `lichen._progress`, which shows them on `sys.stderr`.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use lichen_core::text::visible;
use lichen_core::{Event, Reporter};
use pyo3::prelude::*;

/// A reporter for opening a model, which has something to say if it downloads, or if the file is odd.
pub fn reporter() -> Reporter {
    let shown = AtomicU64::new(u64::MAX);
    Reporter::new(move |event| match event {
        Event::Notice(line) | Event::Warning(line) => call("notice", line),
        Event::Progress(name, progress) => {
            let percent = 100 * progress.done / progress.total.max(progress.done).max(1);
            // Each call waits for the GIL, and a download advances thousands of times.
            if shown.swap(percent, Relaxed) != percent {
                call("status", &format!("{name} {percent}%"));
            }
        }
        Event::Finished => call("status", ""),
    })
}

/// Calls a function of `lichen._progress`. Neither its failure nor an interpreter that is exiting stops the work.
fn call(function: &str, line: &str) {
    Python::try_attach(|py| py.import("lichen._progress")?.call_method1(function, (visible(line),)).map(drop));
}
