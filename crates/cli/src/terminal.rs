//! Shows a job's events on standard error.

use std::io::Write;
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lichen_core::text::visible;
use lichen_core::{Event, Progress, Reporter, Unit};
use tracing::level_filters::LevelFilter;

/// A reporter that writes lines, and on a terminal draws a progress bar. With `quiet`, it writes only warnings.
pub fn reporter(quiet: bool) -> Reporter {
    let shown: Mutex<Option<ProgressBar>> = Mutex::default();
    Reporter::new(move |event| {
        let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Notice(_) | Event::Progress(..) if quiet => {}
            // Log lines would be drawn over a bar.
            Event::Progress(..) if LevelFilter::current() >= LevelFilter::INFO => {}
            Event::Notice(line) | Event::Warning(line) => {
                // A closed standard error is no reason to stop the work.
                let write = || _ = writeln!(std::io::stderr(), "{}", visible(line));
                shown.as_ref().map_or_else(write, |bar| bar.suspend(write));
            }
            Event::Progress(name, Progress { done, total, unit }) => {
                let bar = shown.get_or_insert_with(|| new_bar(unit).with_message(name.to_owned()));
                bar.set_length(total);
                bar.set_position(done);
                if bar.message() != name {
                    bar.set_message(name.to_owned());
                }
            }
            Event::Finished => *shown = None,
        }
    })
}

fn new_bar(unit: Unit) -> ProgressBar {
    let amount = match unit {
        Unit::Items => "{pos}/{len}",
        Unit::Bytes => "{bytes}/{total_bytes}",
        Unit::Share => "{percent}%",
    };
    let style = ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {amount}, {{eta}} left"));
    ProgressBar::no_length().with_style(style.expect("a valid template")).with_finish(ProgressFinish::AndClear)
}
