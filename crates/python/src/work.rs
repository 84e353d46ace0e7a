//! Runs work with the GIL released, while the caller listens for Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::sync_channel;
use std::time::Duration;

use lichen_core::{Result, catch_abort};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, raised};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The number of threads for each call. With 0, there is one for each core.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// The thread pools that no call is using. Each call borrows one of its own, since in a shared pool a thread that holds
/// an engine's lock could steal a call that wants it. This is locked only under the GIL, so never across a fork.
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

struct Pool {
    threads: ThreadPool,
    asked: usize,
    process: u32,
}

#[pyfunction]
pub fn set_threads(count: usize) {
    THREADS.store(count, Relaxed);
}

#[pyfunction]
pub fn threads() -> usize {
    THREADS.load(Relaxed)
}

/// Runs work that Ctrl-C may abandon. It then runs on to its end unheard, so give it a part at a time, and nothing that
/// writes.
pub fn run<T: Send + 'static>(py: Python, work: impl FnOnce() -> Result<T> + Send + 'static) -> PyResult<T> {
    let pool = Pool::borrow()?;
    let (sender, mut receiver) = sync_channel(1);
    pool.threads.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(|| catch_abort(work)))));
    loop {
        let waiting = &mut receiver;
        if let Ok(outcome) = py.detach(move || waiting.recv_timeout(POLL_INTERVAL)) {
            pool.give_back();
            return outcome.unwrap_or_else(|panic| resume_unwind(panic)).map_err(raised);
        }
        py.check_signals()?;
    }
}

/// Runs work that is short, or that must not be left half done. Ctrl-C is raised when it returns.
pub fn run_whole<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let pool = Pool::borrow()?;
    let outcome = py.detach(|| pool.threads.install(|| catch_abort(work)));
    pool.give_back();
    outcome.map_err(raised)
}

impl Pool {
    fn borrow() -> PyResult<Self> {
        let asked = threads();
        let process = std::process::id();
        while let Some(pool) = IDLE.lock().expect("no panic under the lock").pop() {
            if pool.process != process {
                // Its threads did not come through the fork, and they may have held its locks.
                std::mem::forget(pool);
            } else if pool.asked == asked {
                return Ok(pool);
            }
        }
        let failed =
            |cause| Error::new_err(format!("cannot start the threads: {cause}; ask for fewer with set_threads"));
        Ok(Self { threads: ThreadPoolBuilder::new().num_threads(asked).build().map_err(failed)?, asked, process })
    }

    fn give_back(self) {
        IDLE.lock().expect("no panic under the lock").push(self);
    }
}
