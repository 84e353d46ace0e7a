//! Why a request failed, and so whether it is worth another try.

use std::time::{Duration, SystemTime};

use ureq::http::Response;

/// The most characters of a server's complaint that are shown.
const SHOWN: usize = 200;

/// A request that has brought no answer.
#[derive(Clone)]
pub struct Failure {
    pub kind: Kind,
    /// What the server did, in words that follow its address.
    pub cause: String,
    /// The server's own words, which may quote the user's text.
    pub complaint: String,
    pub remedy: &'static str,
    /// The wait that the server has asked for.
    pub asked_wait: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The address, the key or the model's name is wrong, so no request can succeed.
    Refused,
    /// No connection could be made.
    Unreachable,
    TimedOut,
    /// A rate limit that names no wait. Most are counted by the minute.
    Limited,
    /// A server's error, a cut response, or a rate limit that names its wait.
    Transient,
    /// The server will not take this one request, as when it is too long for the model.
    Rejected,
}

impl Failure {
    pub fn new(kind: Kind, cause: impl Into<String>, remedy: &'static str) -> Self {
        Self { kind, cause: cause.into(), complaint: String::new(), remedy, asked_wait: Duration::ZERO }
    }

    /// The failure of a request that got no whole response.
    pub fn of_transport(error: &ureq::Error) -> Self {
        match error {
            _ if lichen_http::is_unreachable(error) => {
                Self::new(Kind::Unreachable, format!("cannot be reached ({error})"), "start the server, or check --llm")
            }
            ureq::Error::Timeout(_) => {
                Self::new(Kind::TimedOut, "did not answer in time", "raise --llm-timeout, or lower --llm-parallel")
            }
            ureq::Error::BodyExceedsLimit(_) => {
                Self::new(Kind::Rejected, "sent an answer of over a megabyte", "check the server")
            }
            _ => Self::new(Kind::Transient, format!("broke off ({error})"), "check the server and the connection"),
        }
    }

    /// The failure that a response stands for, given what its body complains of.
    pub fn of_response<T>(response: &Response<T>, complaint: &str) -> Self {
        let status = response.status().as_u16();
        let asked_wait = lichen_http::asked_wait(response.headers(), SystemTime::now());
        let lower = complaint.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let is_of_key = matches!(status, 401 | 403) || status == 400 && has(&["api key"]);
        let lacks_model =
            has(&["model"]) && has(&["not found", "not_found", "not exist", "invalid model", "valid model"]);
        let (kind, remedy) = match status {
            _ if is_of_key => (Kind::Refused, "put a key that may use the model in LICHEN_LLM_KEY"),
            300..400 => (Kind::Refused, "a redirect is not followed, so give --llm the address that it leads to"),
            400 | 404 if lacks_model => (Kind::Refused, "give --llm-model a name that the server lists"),
            404 | 405 => (Kind::Refused, "check --llm-model, and that the URL ends in /v1"),
            _ if status == 402 || has(&["insufficient_quota"]) => (Kind::Refused, "check the account's credit"),
            429 => (
                if asked_wait.is_some() { Kind::Transient } else { Kind::Limited },
                "lower --llm-parallel, or try again later",
            ),
            ..300 | 408 | 409 | 500.. => (Kind::Transient, "check the server, and that the URL ends in /v1"),
            _ => (Kind::Rejected, "check the model and the size of its context"),
        };
        let cause = if status < 300 { "sent no chat completion".to_owned() } else { format!("answered HTTP {status}") };
        Self {
            // A complaint about a key often quotes a part of it.
            complaint: if is_of_key { String::new() } else { complaint.chars().take(SHOWN).collect() },
            asked_wait: asked_wait.unwrap_or_default(),
            ..Self::new(kind, cause, remedy)
        }
    }

    /// The waits before each further try, in seconds.
    pub fn back_off(&self) -> &'static [u64] {
        match self.kind {
            Kind::Limited => &[1, 5, 20],
            Kind::Transient => &[1, 2, 4],
            Kind::Unreachable | Kind::TimedOut => &[1],
            Kind::Refused | Kind::Rejected => &[],
        }
    }
}
