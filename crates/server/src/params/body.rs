//! Reads a body within the limits of size, time and memory.

use std::pin::pin;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use http_body_util::BodyExt;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;

use crate::connections::CLIENT_TIMEOUT;
use crate::failure::{Answer, Failure};
use crate::server::Server;

const LONGEST_DISCARDING: Duration = Duration::from_secs(5);

/// The largest body that a route takes, in MiB. A route that takes more than [`BodyLimit::TEXTS`] has its limit as an
/// [`axum::Extension`].
#[derive(Clone, Copy)]
pub struct BodyLimit(pub usize);

impl BodyLimit {
    pub const TEXTS: Self = Self(1);
    pub const FILES: Self = Self(32);
}

/// Reads a body, and returns it with its share of the server's room for bodies. Room is taken as bytes arrive, so a
/// declared length takes none.
pub async fn read(head: &Parts, mut body: Body, server: &Server) -> Answer<(Bytes, Option<OwnedSemaphorePermit>)> {
    let BodyLimit(limit) = head.extensions.get().copied().unwrap_or(BodyLimit::TEXTS);
    let mut bytes = Vec::new();
    let mut held = None::<OwnedSemaphorePermit>;
    let mut grace = pin!(server.shutdown.grace());
    let failure = loop {
        if head.headers.get(header::CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
            break Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the body is compressed; send it as it is");
        }
        if body.size_hint().lower().saturating_add(bytes.len() as u64) > (limit as u64) << 20 {
            break Failure::too_large(format_args!("the body is over {limit} MiB; send less at a time"));
        }
        let frame = tokio::select! {
            frame = timeout(CLIENT_TIMEOUT, body.frame()) => frame,
            () = &mut grace => {
                return Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping; send it again later"));
            }
        };
        let data = match frame {
            Ok(None) => return Ok((bytes.into(), held)),
            Ok(Some(Ok(frame))) => frame.into_data().unwrap_or_default(),
            Ok(Some(Err(_))) => return Err(Failure::bad("the body was cut short; send it again")),
            Err(_) => return Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "the body stopped coming; send it again")),
        };
        match (server.room_for_bodies.clone().try_acquire_many_owned(data.len() as u32), &mut held) {
            (Ok(room), Some(held)) => held.merge(room),
            (Ok(room), None) => held = Some(room),
            (Err(_), _) => break Failure::busy(),
        }
        bytes.extend_from_slice(&data);
    };
    discard(body);
    Err(failure)
}

/// Reads and drops a refused request's body. Many clients look for the refusal only when they have sent everything.
pub fn discard(mut body: Body) {
    tokio::spawn(timeout(LONGEST_DISCARDING, async move { while let Some(Ok(_)) = body.frame().await {} }));
}
