//! Why a model could not be had. `auto` treats the kinds differently, and each has its own remedy.

use std::time::Duration;

use lichen_core::Error;

/// Why a model could not be had. It is displayed as the cause alone, without a remedy.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// The hub has definitely no such model or file, and said so with this status.
    #[error("the hub does not offer it (HTTP {0})")]
    Absent(u16),
    /// The hub answered 401 to a token, which says nothing about the model.
    #[error("the hub rejects your token (HTTP 401), which may have expired")]
    InvalidToken,
    /// Any other answer that trying again would not change.
    #[error("{0}")]
    Rejected(String),
    /// The model is not cached, and `HF_HUB_OFFLINE` is set.
    #[error("it is not cached and HF_HUB_OFFLINE is set")]
    Offline,
    /// No connection to the hub could be made at all, as on a machine with no network.
    #[error("{0}")]
    Unreachable(String),
    /// A rate limit, a server's error, or a cut or damaged transfer. A later try may work.
    #[error(
        "{cause}{}",
        .retry_after.map_or(String::new(), |wait| format!(", and asks for a wait of {} s", wait.as_secs()))
    )]
    Transient { cause: String, retry_after: Option<Duration> },
    /// The model exists, but Lichen cannot translate with it.
    #[error(transparent)]
    Unusable(Error),
    /// The cache cannot be read or written.
    #[error(transparent)]
    Cache(#[from] Error),
}

pub(super) type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub fn transient(cause: String) -> Self {
        Self::Transient { cause, retry_after: None }
    }

    /// Whether it is certain that the model cannot serve. No other failure may change which base an engine gets.
    pub fn is_definite(&self) -> bool {
        matches!(self, Self::Absent(_) | Self::Unusable(_))
    }

    /// The same failure for a file of a model that is known to exist, where a refusal cannot mean that the model is
    /// absent.
    pub fn of_existing_model(self, file: &str) -> Self {
        match self {
            Self::Absent(status) => Self::Rejected(format!("the hub answered HTTP {status} for {file}")),
            other => other,
        }
    }

    /// The error for the user, which names the model and gives a remedy.
    pub fn explain(&self, model: &str) -> Error {
        let remedy = match self {
            Self::Absent(_) => "; check the name, or set HF_TOKEN if the model is private or gated",
            Self::InvalidToken => {
                "; renew HF_TOKEN or run `hf auth login`, or set HF_HUB_DISABLE_IMPLICIT_TOKEN=1 to send no token"
            }
            Self::Rejected(_) => "; check HF_ENDPOINT and what your token may read, or give --base a model's folder",
            Self::Offline => "; unset that once to download it, or give --base a folder that holds a model",
            Self::Unreachable(_) | Self::Transient { .. } => {
                "; check the connection and try again later, or give --base a folder that holds a model"
            }
            Self::Unusable(error) => return error.clone().map_message(|cause| format!("cannot use {model}: {cause}")),
            Self::Cache(_) => "",
        };
        let message = format!("cannot download {model}: {self}{remedy}");
        match self {
            // A full disk is not the hub's fault, and trying again later would not help.
            Self::Cache(error @ Error::Write { .. }) => error.clone().map_message(|_| message),
            _ => Error::Download { message },
        }
    }
}
