//! DeepL's API for documents: a client uploads one, asks after it until it is done, and then downloads it once.

use std::time::Duration;

use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::post;
use axum::{Extension, Json, Router};
use lichen_formats::FileFormat;
use serde_json::{Value, json};

use super::{languages, named_glossaries};
use crate::downloads::{Stage, Ticket};
use crate::drafting::{FileRequest, attachment};
use crate::failure::{Answer, Failure};
use crate::params::{BodyLimit, Params, Reader, missing, unfit};
use crate::server::Shared;
use crate::upload::Upload;

/// How long an upload's answer waits for the translation. DeepL's clients sleep for five seconds if it is not done when
/// they first ask.
const BRIEF_WAIT: Duration = Duration::from_secs(1);

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v2/document", post(upload).layer(Extension(BodyLimit::FILES)))
        .route("/v2/document/{document_id}", post(status))
        .route("/v2/document/{document_id}/result", post(result))
}

fn request_of(params: &Params) -> Answer<FileRequest> {
    let mut file = params.uploads("file").next().ok_or_else(|| missing("file"))?;
    if let Some(name) = params.text("filename")? {
        file = Upload::new(name, file.bytes);
    }
    let engines = params.engines()?;
    let to = languages::target(params, &engines)?;
    let from = params.source_language("source_lang")?.map(|from| languages::source(from, &to, &engines));
    let formality = languages::formality(params)?;
    let request = FileRequest { file, engines, from, to, formality, glossaries: named_glossaries(params)? };
    let format = request.check()?;
    let is_other = |ending: &str| FileFormat::of_ending(format!("a.{ending}").as_ref()) != Some(format);
    if params.text("output_format")?.is_some_and(is_other) {
        return Err(unfit("output_format", "the file's own format, since none is converted"));
    }
    Ok(request)
}

async fn upload(Reader(params): Reader) -> Answer<Json<Value>> {
    let request = request_of(&params)?;
    let server = params.server.clone();
    let ticket = Ticket::with_key();
    server.downloads.set(&ticket, Stage::Queued);
    let job = tokio::spawn(translate(params, request, ticket.clone()));
    _ = tokio::time::timeout(BRIEF_WAIT, job).await;
    // A client tries again after this status, but not after a document that has failed.
    if let Some(Stage::Failed(failure)) = server.downloads.get(&ticket)
        && failure.status == StatusCode::TOO_MANY_REQUESTS
    {
        server.downloads.remove(&ticket);
        return Err(failure);
    }
    Ok(Json(json!({"document_id": ticket.id, "document_key": ticket.key})))
}

/// Translates a document after its upload has been answered. While `params` lives, the upload counts among the request
/// bodies that the server holds.
async fn translate(params: Params, request: FileRequest, ticket: Ticket) {
    let downloads = params.server.downloads.clone();
    let begun = ticket.clone();
    let job = move || {
        downloads.set(&begun, Stage::Translating);
        request.draft()
    };
    let stage = params.server.work.uncancellable(job).await.map_or_else(Stage::Failed, Stage::Done);
    params.server.downloads.finish(ticket, stage);
}

/// The document that a request names. A wrong key gets the same answer as a wrong id.
fn find(params: &Params) -> Answer<(Ticket, Stage)> {
    let ticket = Ticket { id: params.needed("document_id")?.into(), key: params.needed("document_key")?.into() };
    let unknown = "no document has this id and key, or it has been downloaded or has expired; upload it again";
    let stage = params.server.downloads.get(&ticket).ok_or_else(|| Failure::not_found(unknown))?;
    Ok((ticket, stage))
}

async fn status(Reader(params): Reader) -> Answer<Json<Value>> {
    let (ticket, stage) = find(&params)?;
    let mut shown = match stage {
        Stage::Queued => json!({"status": "queued"}),
        Stage::Translating => json!({"status": "translating"}),
        Stage::Done(_) => json!({"status": "done"}),
        Stage::Failed(failure) => json!({"status": "error", "error_message": failure.message}),
    };
    shown["document_id"] = ticket.id.into();
    Ok(Json(shown))
}

async fn result(Reader(params): Reader) -> Answer<Response> {
    match find(&params)? {
        (ticket, Stage::Done(file)) => {
            params.server.downloads.remove(&ticket);
            Ok(attachment(file))
        }
        (_, Stage::Failed(failure)) => Err(failure),
        (_, Stage::Queued | Stage::Translating) => {
            let problem = "the document is not translated yet; wait until its status is done";
            Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, problem))
        }
    }
}
