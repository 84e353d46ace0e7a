//! The routes that only the workbench's page calls. They may change in any release.

mod assistance;
mod builds;
mod engines;
mod page;
mod reviews;
mod work;

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::failure::Answer;
use crate::guard::Access;
use crate::params::{Params, Reader};
use crate::server::Shared;
use crate::workbench::reviews::Open;

pub fn routes() -> Router<Shared> {
    let all =
        [page::routes(), builds::routes(), engines::routes(), reviews::routes(), work::routes(), assistance::routes()];
    all.into_iter().fold(Router::new().route("/workbench/server", get(describe)), Router::merge)
}

async fn describe(Reader(params): Reader) -> Json<Value> {
    Json(json!({
        "may_teach": params.admit(Access::Learn).is_ok(),
        "has_dir": params.server.engines.dir.is_some(),
        "is_project": params.server.reviews.project.is_some(),
    }))
}

/// The review that a request's path names.
async fn named(params: &Params) -> Answer<Arc<Open>> {
    let (reviews, id, owner) = (params.server.reviews.clone(), params.needed("id")?.to_owned(), params.reader_id());
    params.server.work.quick(move || reviews.get(&id, owner.as_deref())).await
}
