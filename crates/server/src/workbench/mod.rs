//! The workbench: its page, and the routes that only it calls. They may change in any release.

mod builds;
mod page;
mod reviews;

use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::guard::Access;
use crate::params::Reader;
use crate::server::Shared;

pub fn routes() -> Router<Shared> {
    page::routes().merge(builds::routes()).merge(reviews::routes()).route("/workbench/rights", get(rights))
}

async fn rights(Reader(params): Reader) -> Json<Value> {
    Json(json!({"may_teach": params.admit(Access::Learn).is_ok(), "has_dir": params.server.engines.dir.is_some()}))
}
