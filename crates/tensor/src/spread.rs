//! Lets one thread's products use the other threads, when those have nothing else to do.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// How long a thread waits for the next product before it goes to sleep. Waking it takes longer than most products do.
const PATIENCE: Duration = Duration::from_millis(1);
/// The most threads that wait so, in the whole process.
const MAX_WAITING: usize = 3;

static WAITING: AtomicUsize = AtomicUsize::new(0);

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

/// Has another of the pool's threads stay awake, and take whatever work comes.
pub(crate) fn keep_awake() {
    let most = MAX_WAITING.min(rayon::current_num_threads() - 1);
    if WAITING.fetch_update(Relaxed, Relaxed, |count| (count < most).then_some(count + 1)).is_err() {
        return;
    }
    rayon::spawn(|| {
        let mut last = Instant::now();
        while !is_spread() && last.elapsed() < PATIENCE {
            match rayon::yield_now() {
                Some(rayon::Yield::Executed) => last = Instant::now(),
                _ => std::hint::spin_loop(),
            }
        }
        WAITING.fetch_sub(1, Relaxed);
    });
}

pub(crate) fn is_spread() -> bool {
    IS_SPREAD.get()
}
