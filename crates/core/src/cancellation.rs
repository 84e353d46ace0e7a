//! Stops a translation that nobody waits for any more.
//!
//! A cancelled job unwinds from its next checkpoint, so no search has to pass the news up through its results.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    static OBEYED: OnceCell<Cancellation> = const { OnceCell::new() };
}

/// A copy cancels the same job.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Ties this thread to the job for good. Whoever starts the job must catch its unwinding.
    pub fn obey_on_this_thread(&self) {
        OBEYED.with(|obeyed| _ = obeyed.set(self.clone()));
    }

    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

/// Unwinds, with no panic message, if this thread's job is cancelled. The caller must hold no lock.
pub fn checkpoint() {
    if OBEYED.with(|obeyed| obeyed.get().is_some_and(|job| job.0.load(Relaxed))) {
        std::panic::resume_unwind(Box::new("the job was cancelled"));
    }
}
