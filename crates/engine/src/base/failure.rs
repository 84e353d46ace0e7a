//! Why a model could not be had. `auto` treats the kinds differently, and each has its own remedy.

use lichen_core::Error;

#[derive(Debug)]
pub(super) enum Failure {
    /// The hub said no, with this status. It answers 401 for a model that does not exist.
    Refused(u16),
    Offline,
    /// No answer, a server's error or a damaged transfer: a later try may work.
    Network(String),
    /// Already worded: the cache cannot be written, or the model is not one that Lichen reads.
    Other(Error),
}

pub(super) type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub fn cause(&self) -> String {
        match self {
            Self::Refused(status) => format!("the hub does not offer it (HTTP {status})"),
            Self::Offline => "it is not cached and HF_HUB_OFFLINE is set".to_owned(),
            Self::Network(cause) => cause.clone(),
            Self::Other(error) => error.to_string(),
        }
    }

    pub fn explain(&self, model: &str) -> Error {
        let remedy = match self {
            Self::Refused(_) => "; check the name, or set HF_TOKEN if the model is private or gated",
            Self::Offline => "; unset that once to download it, or give --base a folder that holds a model",
            Self::Network(_) => "; check the connection and try again, or give --base a folder that holds a model",
            Self::Other(_) => "",
        };
        Error::new(format_args!("cannot download {model}: {}{remedy}", self.cause()))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}
