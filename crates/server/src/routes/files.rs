//! LibreTranslate's API for files: an upload is drafted, and kept for a while at an address that nobody can guess.

use axum::extract::{FromRequest, Request, State};
use axum::http::HeaderMap;
use axum::http::header::HOST;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

use crate::downloads::{Stage, Ticket};
use crate::drafting::{FileRequest, attachment};
use crate::failure::{Answer, Failure};
use crate::params::{BodyLimit, Params, Reader, missing};
use crate::random_id;
use crate::server::Shared;

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/translate_file", post(translate_file).layer(Extension(BodyLimit::FILES)))
        .route("/download_file/{name}", get(download))
}

async fn translate_file(State(server): State<Shared>, request: Request) -> Answer<Json<Value>> {
    let site = site(request.headers());
    let Reader(params) = Reader::from_request(request, &server).await?;
    let request = FileRequest {
        formality: None,
        file: params.uploads("file").next().ok_or_else(|| missing("file"))?,
        from: params.source_language("source")?,
        to: params.language("target")?,
        engines: params.engines()?,
        glossaries: Vec::new(),
    };
    request.check()?;
    let drafted = server.work.slow(move || request.draft()).await?;
    let plain_name = drafted.name.replace(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c), "_");
    let id = random_id();
    server.downloads.finish(Ticket::of_id(id.clone()), Stage::Done(drafted));
    Ok(Json(json!({"translatedFileUrl": format!("{site}/download_file/{id}.{plain_name}")})))
}

/// The server as the client reached it.
fn site(headers: &HeaderMap) -> String {
    let scheme =
        if headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https") { "https" } else { "http" };
    headers.get(HOST).and_then(|host| host.to_str().ok()).map_or(String::new(), |host| format!("{scheme}://{host}"))
}

/// The address is as good as a key, since clients fetch it with none.
async fn download(params: Params) -> Answer<Response> {
    let id = params.needed("name")?.split('.').next().unwrap_or_default();
    match params.server.downloads.get(&Ticket::of_id(id.to_owned())) {
        Some(Stage::Done(file)) => Ok(attachment(file)),
        _ => Err(Failure::not_found("there is no such file, or it has expired; translate it again")),
    }
}
