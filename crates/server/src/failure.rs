//! Why a request was refused, and how each protocol says so.

use std::fmt::Display;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

pub type Answer<T> = Result<T, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub status: StatusCode,
    /// It reads "cause; remedy". It goes to the client alone, and never to a log.
    pub message: String,
}

/// A request's path decides it, unless the response has one among its extensions.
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

    pub fn busy() -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "the server has too much to do; try again in a moment")
    }

    /// For what is no fault of the request's, such as a full disk.
    pub fn internal(message: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    pub fn bug() -> Self {
        Self::internal("this request met a bug in Lichen; please report it")
    }

    pub fn spoken_in(&self, protocol: Protocol) -> Response {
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

/// An engine mostly objects to its input. Where it cannot be the input, use [`Failure::internal`].
impl From<lichen_core::Error> for Failure {
    fn from(error: lichen_core::Error) -> Self {
        Self::bad(error)
    }
}

/// The router's outer layer writes the body, since it knows the protocol.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}
