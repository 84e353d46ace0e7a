//! Ctrl-C during a training.

use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

/// Whether the next signal is to be waited on. Any other ends the process, as it would with no handler.
static IS_WATCHED: AtomicBool = AtomicBool::new(false);

pub(super) struct Interruption;

impl Interruption {
    pub fn watch() -> Self {
        static HANDLER: Once = Once::new();
        IS_WATCHED.store(true, SeqCst);
        let handle = || {
            if !IS_WATCHED.swap(false, SeqCst) {
                std::process::exit(130);
            }
        };
        // Without the handler, Ctrl-C still leaves the last checkpoint.
        HANDLER.call_once(|| _ = ctrlc::set_handler(handle));
        Self
    }

    pub fn is_requested(&self) -> bool {
        !IS_WATCHED.load(SeqCst)
    }
}

impl Drop for Interruption {
    fn drop(&mut self) {
        IS_WATCHED.store(false, SeqCst);
    }
}
