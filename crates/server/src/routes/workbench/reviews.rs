//! Lists the reviews, and takes, hands back and removes uploaded files.

use std::time::SystemTime;

use axum::http::HeaderName;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

use super::named;
use crate::failure::{Answer, Failure};
use crate::params::{BodyLimit, Reader, missing};
use crate::random_id;
use crate::server::Shared;
use crate::workbench::reviews::Kind;
use crate::workbench::uploads::About;

/// The header that says how many of the targets were not written.
const LEFT_OUT: HeaderName = HeaderName::from_static("lichen-left-out");

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/workbench/project", get(project))
        .route("/workbench/reviews", get(list).post(upload).layer(Extension(BodyLimit::FILES)))
        .route("/workbench/reviews/{id}/file", get(file))
        .route("/workbench/reviews/{id}/remove", post(remove))
}

async fn project(Reader(params): Reader) -> Answer<Json<Value>> {
    let none = || Failure::not_found("this server has no project; run `lichen review` in one");
    let project = params.server.reviews.project.as_ref().ok_or_else(none)?;
    project.summarize();
    Ok(Json(project.overview()))
}

async fn list(Reader(params): Reader) -> Answer<Json<Value>> {
    let (reviews, owner) = (params.server.reviews.clone(), params.reader_id());
    let describe = |(id, About { name, engine, total, confirmed, .. }, time): (String, About, Option<SystemTime>)| {
        let time = time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default();
        json!({"id": id, "name": name, "engine": engine, "total": total, "confirmed": confirmed, "time": time.as_millis()})
    };
    params
        .server
        .work
        .quick(move || Ok(Json(reviews.uploads(owner.as_deref()).into_iter().map(describe).collect())))
        .await
}

/// Keeps a file for review. One that a browser has kept until now comes with its id.
async fn upload(Reader(params): Reader) -> Answer<Json<Value>> {
    let file = params.uploads("file").next().ok_or_else(|| missing("file"))?;
    let id = params.text("id")?.map_or_else(random_id, str::to_owned);
    let about = About {
        name: file.name.clone(),
        engine: params.needed("engine")?.to_owned(),
        from: params.needed("from")?.parse().map_err(Failure::bad)?,
        to: params.needed("to")?.parse().map_err(Failure::bad)?,
        owner: params.reader_id(),
        total: 0,
        confirmed: 0,
    };
    let reviews = params.server.reviews.clone();
    params.server.work.slow(move || reviews.add(&id, about, &file.bytes).map(|()| Json(json!({"id": id})))).await
}

async fn file(Reader(params): Reader) -> Answer<impl IntoResponse> {
    let Kind::Upload(upload) = &named(&params).await?.kind else {
        return Err(Failure::bad("a project's files are written in place; read them there"));
    };
    let upload = upload.clone();
    let (bytes, left_out) = params.server.work.slow(move || upload.written()).await?;
    Ok(([(CONTENT_TYPE, "application/octet-stream".to_owned()), (LEFT_OUT, left_out.to_string())], bytes))
}

async fn remove(Reader(params): Reader) -> Answer<Json<Value>> {
    let (reviews, id, owner) = (params.server.reviews.clone(), params.needed("id")?.to_owned(), params.reader_id());
    params.server.work.quick(move || reviews.remove(&id, owner.as_deref()).map(|()| Json(json!({})))).await
}
