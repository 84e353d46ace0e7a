//! Every route, and what happens around each request.

mod apertium;
mod deepl;
mod files;
mod libre;
mod own;
mod workbench;

use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use lichen_core::Language;

use crate::engines::Offered;
use crate::failure::{Failure, Protocol};
use crate::params::discard;
use crate::server::Shared;

/// The prefix under which the tools' protocols offer one engine alone.
const ONE_ENGINE: &str = "/engines/{engine}";

/// The headers of every response that does not set its own.
const HEADERS: [(&str, &str); 4] = [
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub fn all(server: Shared) -> Router {
    let tools = deepl::routes().merge(libre::routes()).merge(files::routes()).merge(apertium::routes());
    let of_engines = own::routes().merge(tools.clone()).nest(ONE_ENGINE, tools);
    workbench::routes()
        .merge(if server.reviews.project.is_some() { Router::new() } else { of_engines })
        .fallback(async |request| refuse(request, Failure::not_found("there is no such route; see /openapi.json")))
        .method_not_allowed_fallback(async |request| {
            refuse(
                request,
                Failure::new(StatusCode::METHOD_NOT_ALLOWED, "the route takes another method; see /openapi.json"),
            )
        })
        .layer(from_fn_with_state(server.clone(), around))
        .with_state(server)
}

/// Refuses a request and drains its body. One that is left unread would close a connection that the client means to use
/// again.
fn refuse(request: Request, failure: Failure) -> Response {
    discard(request.into_body());
    failure.into_response()
}

/// The layer around every route: it checks the site, writes a failure's body, and counts and logs the request.
async fn around(State(server): State<Shared>, request: Request, next: Next) -> Response {
    let began = Instant::now();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let method = request.method().clone();
    let protocol = protocol(&method, request.uri().path());
    let mut response = match server.guard.check_site(&method, request.headers()) {
        Ok(()) => next.run(request).await,
        Err(failure) => refuse(request, failure),
    };
    if let Some(failure) = response.extensions().get::<Failure>() {
        response = failure.response_in(response.extensions().get().copied().unwrap_or(protocol));
    }
    for (name, value) in HEADERS {
        response.headers_mut().entry(HeaderName::from_static(name)).or_insert(HeaderValue::from_static(value));
    }
    let route = route.as_ref().map_or("none", MatchedPath::as_str);
    let time = began.elapsed();
    server.metrics.count_request(route, response.status(), time);
    // Only the route's pattern is logged, since a path or a query may hold text or a key.
    tracing::info!(%method, route, status = response.status().as_u16(), ?time, "answered");
    response
}

/// Whether a request is Weblate's test, and no engine can answer it. Weblate saves a service's settings only if it
/// translates "test" from English to German, whatever languages it lists, so such a server gives the word back.
fn weblate_probe(offered: &Offered, texts: &[String], from: Option<&Language>, to: &Language) -> bool {
    texts == ["test"]
        && from.is_some_and(|from| from.code() == "en")
        && to.code() == "de"
        && offered.choose(from, to, "").is_err()
}

fn protocol(method: &Method, path: &str) -> Protocol {
    match path.split('/').nth(if path.starts_with("/engines/") { 3 } else { 1 }).unwrap_or_default() {
        "v1" | "v2" | "v3" => Protocol::DeepL,
        "listPairs" => Protocol::Apertium,
        "translate" if method == Method::GET => Protocol::Apertium,
        "translate" | "languages" | "detect" | "suggest" | "translate_file" | "download_file" | "frontend" => {
            Protocol::LibreTranslate
        }
        _ => Protocol::Lichen,
    }
}
