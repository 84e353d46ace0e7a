//! What a user says about a language model.

use std::time::Duration;

/// Which language model to ask, and how. The key is not among these, since it comes from the environment.
#[derive(Clone, Debug)]
pub struct LlmSettings {
    /// The server's address, up to the `/chat/completions` that is added to it.
    pub url: String,
    /// The name by which the server knows the model.
    pub model: String,
    /// The longest that one request may take.
    pub timeout: Duration,
    /// The most requests that are under way at once.
    pub parallel: usize,
}

impl LlmSettings {
    /// The usual [`timeout`](Self::timeout), in seconds.
    pub const TIMEOUT: u64 = 60;
    /// The usual number of [`parallel`](Self::parallel) requests.
    pub const PARALLEL: usize = 4;
}
