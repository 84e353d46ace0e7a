//! The upkeep of the served engines, on one thread: merges what each has learned, and takes back an idle one's memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use lichen_core::Reporter;

use super::Served;
use crate::locked;
use crate::metrics::Metrics;
use crate::work::in_own_pool;

/// How often the engines' folders are checked for a merge that is due. The command line may teach an engine too.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const AFTER_FAILED_MERGE: Duration = Duration::from_secs(600);

/// Starts the thread, which ends when the list of engines is dropped.
pub fn watch(engines: Weak<Mutex<Vec<Arc<Served>>>>, metrics: Arc<Metrics>, reporter: Reporter) {
    std::thread::spawn(move || {
        let mut failures = HashMap::<String, Instant>::new();
        // Opening the engines has freed much too.
        let mut has_merged = true;
        while let Some(all) = engines.upgrade().map(|all| locked(&all).clone()) {
            // By now, requests have let go of an engine as it was before the last round.
            if std::mem::take(&mut has_merged) {
                return_freed_memory();
            }
            all.iter().for_each(|served| served.release_if_idle());
            failures.retain(|_, failed| failed.elapsed() < AFTER_FAILED_MERGE);
            for served in all {
                // If the folder cannot be read, the next request says why.
                if failures.contains_key(&served.name) || !served.folder().is_merge_due().unwrap_or(false) {
                    continue;
                }
                let merge = || {
                    served.folder().merge()?;
                    served.engine_with(&[])
                };
                match in_own_pool(1, merge) {
                    Ok(_) => _ = metrics.merges.inc(),
                    Err(failure) => {
                        reporter.warn(format_args!("Could not merge {}: {}", served.name, failure.message));
                        failures.insert(served.name.clone(), Instant::now());
                    }
                }
                has_merged = true;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    });
}

/// glibc keeps what a merge has freed, so that the server would stay as large as it was at the height of it.
#[allow(unsafe_code)]
fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's own locks, and touches no memory that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
