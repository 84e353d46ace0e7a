//! Gives a page a review's segments and the changes to them, and takes its edits.

use std::ops::Range;

use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use lichen_engine::Segment;
use serde::Serialize;
use serde_json::{Value, json};

use super::named;
use crate::failure::Answer;
use crate::guard::Access;
use crate::locked;
use crate::params::{BodyLimit, Params, Reader, Writer, missing};
use crate::server::Shared;
use crate::workbench::review::{Edits, Sheet, State};
use crate::workbench::reviews::{Kind, Open};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/workbench/reviews/{id}", get(list))
        .route("/workbench/reviews/{id}/changes", post(changes))
        .route("/workbench/reviews/{id}/edits", post(edit).layer(Extension(BodyLimit::FILES)))
        .route("/workbench/reviews/{id}/terms", post(add_term))
        .route("/workbench/reviews/{id}/undo", post(undo))
}

/// A segment as the page is first sent it.
#[derive(Serialize)]
struct Listed<'a> {
    source: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_length: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    numbers: Vec<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    placeholders: Vec<Range<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    draft: Option<&'a Value>,
    state: State,
}

#[derive(Serialize)]
struct Listing<'a> {
    about: Value,
    epoch: &'a str,
    serial: u64,
    errors: Vec<String>,
    segments: Vec<Listed<'a>>,
}

impl<'a> Listed<'a> {
    fn of(segment: &'a Segment, sheet: &'a Sheet) -> Self {
        let Segment { id, file, key, comment, max_length, .. } = segment;
        let request = segment.request();
        Self {
            source: request.text,
            file: file.as_deref(),
            key: key.as_deref(),
            context: request.context.filter(|&context| key.as_deref() != Some(context)),
            comment: comment.as_deref(),
            max_length: *max_length,
            numbers: segment.numbers(),
            placeholders: segment.placeholders(),
            draft: sheet.drafts.get(id).filter(|kept| kept.source == request.text).map(|kept| &kept.draft),
            state: sheet.state(segment),
        }
    }
}

async fn list(Reader(params): Reader) -> Answer<Response> {
    let open = named(&params).await?;
    let languages = open.review.subject.languages();
    let mut about = json!({"from": languages.from.tag(), "to": languages.to.tag(), "may_teach": params.admit(Access::Learn).is_ok()});
    match (&open.kind, &params.server.reviews.project) {
        (Kind::Upload(upload), _) => {
            (about["name"], about["engine"]) = (json!(upload.about.name), json!(upload.about.engine))
        }
        (_, project) => about["name"] = json!(project.as_ref().map(|project| project.name())),
    }
    let job = move || {
        open.review.subject.clone().synchronize();
        let (errors, sheet) = (open.review.subject.errors(), &*locked(&open.review.sheet));
        let segments = sheet.segments.iter().map(|segment| Listed::of(segment, sheet)).collect();
        Ok(Json(Listing { about, epoch: &sheet.epoch, serial: sheet.serial, errors, segments }).into_response())
    };
    params.server.work.quick(job).await
}

async fn changes(Reader(params): Reader) -> Answer<Json<Value>> {
    let open = named(&params).await?;
    let since = params.parsed("serial")?.ok_or_else(|| missing("serial"))?;
    let epoch = params.needed("epoch")?.to_owned();
    let job = move || {
        open.review.subject.clone().synchronize();
        let (errors, sheet) = (open.review.subject.errors(), locked(&open.review.sheet));
        let states = Vec::from_iter(sheet.changed_since(if epoch == sheet.epoch { since } else { u64::MAX }));
        Ok(Json(json!({"epoch": sheet.epoch, "serial": sheet.serial, "errors": errors, "states": states})))
    };
    params.server.work.quick(job).await
}

/// The review that a request wants to change. A key that may only read can work on its own uploads, but not in a project.
async fn changeable(params: &Params) -> Answer<std::sync::Arc<Open>> {
    if params.server.reviews.project.is_some() {
        params.admit(Access::Learn)?;
    }
    named(params).await
}

impl Open {
    fn note_change(&self) {
        if let Kind::Upload(upload) = &self.kind {
            upload.recount();
        }
    }
}

async fn edit(Reader(params): Reader) -> Answer<Response> {
    let open = changeable(&params).await?;
    let edits: Edits = params.parsed("change")?.ok_or_else(|| missing("change"))?;
    let (may_teach, metrics) = (params.admit(Access::Learn).is_ok(), params.server.metrics.clone());
    let job = move || {
        let saved = open.review.save(edits, may_teach)?;
        metrics.learned.inc_by(saved.learned as u64);
        open.note_change();
        Ok(Json(saved).into_response())
    };
    params.server.work.quick(job).await
}

async fn add_term(Writer(params): Writer) -> Answer<Json<Value>> {
    let open = named(&params).await?;
    let [tab, source, target] =
        [params.needed("tab")?, params.needed("source")?, params.needed("target")?].map(|text| text.trim().to_owned());
    lichen_formats::check_term(&source).and(lichen_formats::check_term(&target))?;
    params.server.work.quick(move || open.review.add_term(&tab, &source, &target).map(|()| Json(json!({})))).await
}

async fn undo(Reader(params): Reader) -> Answer<Response> {
    let open = changeable(&params).await?;
    let tab = params.needed("tab")?.to_owned();
    // Taking a pair back may count an engine's models again.
    let job = move || Ok(Json(open.review.undo(&tab).inspect(|_| open.note_change())?).into_response());
    params.server.work.uncancellable(job).await
}
