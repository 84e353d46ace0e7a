//! Counts two things from a corpus in the way that suits its size.

use lichen_mapped::release_spilled;

/// The most tokens, on both sides together, from which two things are counted at once.
const MAX_TOKENS: usize = 1 << 21;

/// Runs two jobs side by side, or one after the other for a corpus so large that memory is scarcer than time.
pub fn join_if_small<A: Send, B: Send>(
    tokens: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if tokens <= MAX_TOKENS { rayon::join(first, second) } else { (alone(first), alone(second)) }
}

fn alone<T>(job: impl FnOnce() -> T) -> T {
    release_spilled();
    let result = job();
    release_spilled();
    result
}
