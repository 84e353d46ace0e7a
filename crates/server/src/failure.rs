//! Why a request was refused, and how each protocol says so.

use std::fmt::Display;
use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use lichen_core::Error;
use serde_json::json;

/// The result of a step in answering a request.
pub type Answer<T> = Result<T, Failure>;

/// Why a request was refused or could not be answered.
#[derive(Clone, Debug)]
pub struct Failure {
    pub status: StatusCode,
    /// The message, which reads "cause; remedy". It may quote the client's text, so it is never logged.
    pub message: String,
}

/// The protocol in whose form a failure is written. The request's path decides, unless the response names a protocol
/// among its extensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Lichen,
    DeepL,
    LibreTranslate,
    Apertium,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn bad(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn too_large(message: impl Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    }

    /// The failure for a review that has no engine to draft with. Its page stops asking, and the translator can work on.
    pub fn no_engine(message: impl Display) -> Self {
        Self::new(StatusCode::FAILED_DEPENDENCY, message)
    }

    pub fn busy() -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "the server has too much to do; try again in a moment")
    }

    /// The failure for an error in opening an engine or its base model. Those files are the server's own, so an invalid
    /// one is not the client's fault.
    pub fn opening(error: Error) -> Self {
        let failure = Self::from(error);
        Self { status: failure.status.max(StatusCode::INTERNAL_SERVER_ERROR), ..failure }
    }

    pub fn bug() -> Self {
        Error::internal("this request met a bug in Lichen; please report it").into()
    }

    pub fn response_in(&self, protocol: Protocol) -> Response {
        let Self { status, message } = self;
        let status = match (*status, protocol) {
            (StatusCode::UNAUTHORIZED, Protocol::DeepL | Protocol::LibreTranslate) => StatusCode::FORBIDDEN,
            _ => *status,
        };
        let body = match protocol {
            Protocol::Lichen | Protocol::LibreTranslate => json!({"error": message}),
            Protocol::DeepL => json!({"message": message}),
            // APy sends the first four. Its clients show the last two.
            Protocol::Apertium => json!({
                "status": "error", "code": status.as_u16(), "message": status.canonical_reason(), "explanation": message,
                "responseStatus": status.as_u16(), "responseDetails": message,
            }),
        };
        let mut response = (status, Json(body)).into_response();
        response.headers_mut().extend(match status {
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, HeaderValue::from_static("1"))),
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            _ => None,
        });
        response
    }
}

/// The one place where the kind of an error decides its status.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::InvalidRequest { .. } | Error::InvalidFile { .. } | Error::OtherLanguages { .. } => {
                StatusCode::BAD_REQUEST
            }
            // `FileTooLarge` comes from a limit on the size of the process's files, which is a quota too.
            Error::Write { kind: StorageFull | QuotaExceeded | FileTooLarge, .. } => StatusCode::INSUFFICIENT_STORAGE,
            Error::Download { .. } => StatusCode::BAD_GATEWAY,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error)
    }
}

/// A failure becomes a response with no body. The router's outer layer writes the body, since it knows the protocol.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}

#[cfg(unix)]
#[test]
fn the_kind_of_an_error_decides_its_status() {
    let path = std::path::Path::new("file");
    let system = std::io::Error::from_raw_os_error;
    for (error, status, while_opening) in [
        (Error::new("no such method"), 400, 500),
        (Error::at_line(path, 3, "no msgstr"), 400, 500),
        (Error::writing(path, system(libc::ENOSPC)), 507, 507),
        (Error::writing(path, system(libc::EDQUOT)), 507, 507),
        (Error::writing(path, system(libc::EACCES)), 500, 500),
        (Error::reading(path, system(libc::ENOENT)), 500, 500),
        (Error::in_engine(path, "a checksum is wrong"), 500, 500),
        (Error::Download { message: "the hub is down".into() }, 502, 502),
    ] {
        assert_eq!(Failure::from(error.clone()).status, status, "{error}");
        assert_eq!(Failure::opening(error.clone()).status, while_opening, "{error}");
    }
}
