//! Lets one thread's products use the other threads, when those have nothing else to do.

use std::cell::Cell;

thread_local! {
    static IS_SPREAD: Cell<bool> = const { Cell::new(false) };
}

/// Puts the flag back, even if the work unwinds.
struct Restore(bool);

impl Drop for Restore {
    fn drop(&mut self) {
        IS_SPREAD.set(self.0);
    }
}

/// Runs some work with each of its int8 products split among the pool's threads. The results are the same as without.
pub fn spread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    // On one of the pool's own threads, handing out a part costs no waiting.
    rayon::scope(|_| {
        let _restore = Restore(IS_SPREAD.replace(rayon::current_num_threads() > 1));
        work()
    })
}

pub(crate) fn is_spread() -> bool {
    IS_SPREAD.get()
}
