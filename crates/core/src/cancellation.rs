//! Stops a translation that nobody waits for any more.
//!
//! A cancelled job unwinds from its next checkpoint, so no search has to pass the news up through its results.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    static CURRENT_JOB: OnceCell<Cancellation> = const { OnceCell::new() };
}

/// A handle by which a job is cancelled. A clone cancels the same job.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Ties this thread to the job for good. Whoever starts the job must catch its unwinding.
    pub fn bind_to_this_thread(&self) {
        CURRENT_JOB.with(|current| _ = current.set(self.clone()));
    }

    /// Makes each of the job's threads unwind at its next [`checkpoint`].
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

/// Unwinds, with no panic message, if this thread's job is cancelled. The caller must hold no lock.
pub fn checkpoint() {
    if CURRENT_JOB.with(|current| current.get().is_some_and(|job| job.0.load(Relaxed))) {
        std::panic::resume_unwind(Box::new("the job was cancelled"));
    }
}
