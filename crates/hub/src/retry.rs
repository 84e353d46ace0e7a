//! How long to wait before the hub is asked again, and when to give up.

use std::time::Duration;

use super::failure::Failure;

/// The waits before each retry, in seconds, as in Python's `huggingface_hub`.
const BACK_OFF: [u64; 5] = [1, 2, 4, 8, 8];
/// The retries when no connection can be made. A machine with no network should soon get its cached model, or its
/// error.
const RETRIES_IF_UNREACHABLE: usize = 1;
/// The most time spent waiting for one request. The hub counts its rate limits over five minutes.
const MOST_WAITED: Duration = Duration::from_mins(6);

/// The retries of one request.
#[derive(Default)]
pub(super) struct Retries {
    made: usize,
    waited: Duration,
}

impl Retries {
    /// The wait before the next try, or `None` if the failure is final.
    pub fn next_wait(&mut self, failure: &Failure) -> Option<Duration> {
        let asked = match failure {
            Failure::Transient { retry_after, .. } => retry_after.unwrap_or_default(),
            Failure::Unreachable(_) if self.made < RETRIES_IF_UNREACHABLE => Duration::ZERO,
            _ => return None,
        };
        let wait = asked.max(Duration::from_secs(*BACK_OFF.get(self.made)?));
        self.made += 1;
        self.waited = self.waited.saturating_add(wait);
        (self.waited <= MOST_WAITED).then_some(wait)
    }
}
