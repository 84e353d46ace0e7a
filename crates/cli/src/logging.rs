//! Writes `tracing`'s events to standard error, as `--verbose` and `RUST_LOG` ask.

use lichen_core::Reporter;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// The only target whose events may hold users' text.
const TEXT: &str = "lichen_text";

/// Starts logging if it was asked for. `verbosity` is the number of times that `-v` was given.
pub fn start(verbosity: u8, reporter: &Reporter) {
    let variable = std::env::var("RUST_LOG").unwrap_or_default();
    let mut filter = Targets::new();
    // The variable may be meant for another program, with a richer syntax, so the command runs all the same.
    match variable.parse() {
        _ if variable.is_empty() => {}
        Ok(parsed) => filter = parsed,
        Err(cause) => reporter.warn(format_args!("RUST_LOG is ignored: {cause}; write a filter such as debug")),
    }
    filter = match verbosity {
        0 => filter,
        1 => filter.with_default(LevelFilter::INFO),
        2 => filter.with_default(LevelFilter::DEBUG),
        _ => filter.with_default(LevelFilter::TRACE),
    };
    // A directive matches every target that begins with it, so `lichen=debug` alone would show text.
    if filter.iter().all(|(target, _)| target != TEXT) {
        filter = filter.with_target(TEXT, LevelFilter::OFF);
    }
    _ = tracing_subscriber::registry()
        .with(filter)
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .try_init();
}
