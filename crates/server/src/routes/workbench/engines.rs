//! Looks into a served engine, removes one of its pairs, exports it and deletes it. All of it needs a full key.

use std::sync::Arc;

use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use lichen_engine::{Engine, Entry, GlossaryEntry, export_tmx};
use serde_json::{Value, json};

use crate::drafting::attachment;
use crate::engines::Served;
use crate::failure::{Answer, Failure};
use crate::params::{Params, Writer};
use crate::server::Shared;
use crate::upload::Upload;

/// The most pairs or terms in one answer.
const MOST_FOUND: usize = 100;

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/workbench/engines/{engine}/pairs", post(pairs))
        .route("/workbench/engines/{engine}/terms", post(terms))
        .route("/workbench/engines/{engine}/forget", post(forget))
        .route("/workbench/engines/{engine}/memory", get(export))
        .route("/workbench/engines/{engine}/delete", post(delete))
}

fn served(params: &Params) -> Answer<Arc<Served>> {
    params.server.engines.named(params.needed("engine")?)
}

/// The first items of which some text has the query in any letter case, and the number of all such.
fn found<T>(
    items: impl Iterator<Item = T>,
    query: &str,
    texts: impl Fn(&T) -> [String; 2],
    shown: impl Fn(T) -> Value,
) -> Value {
    let query = query.trim().to_lowercase();
    let mut fitting = items.filter(|item| query.is_empty() || texts(item).iter().any(|text| text.contains(&query)));
    let first = Vec::from_iter(fitting.by_ref().take(MOST_FOUND).map(shown));
    json!({"total": first.len() + fitting.count(), "found": first})
}

/// An engine's newest pairs that have a text on either side.
pub fn pairs_with(engine: &Engine, query: &str) -> Value {
    let shown = |entry: &Entry| {
        let origin = if entry.is_correction() { "confirmed" } else { &entry.origin };
        json!({"source": entry.source, "target": entry.target, "origin": origin})
    };
    found(
        engine.memory.entries().rev(),
        query,
        |entry| [entry.source.to_lowercase(), entry.target.to_lowercase()],
        shown,
    )
}

async fn pairs(Writer(params): Writer) -> Answer<Json<Value>> {
    let (served, query) = (served(&params)?, params.text("query")?.unwrap_or_default().to_owned());
    params.server.work.slow(move || Ok(Json(pairs_with(&*served.engine()?, &query)))).await
}

async fn terms(Writer(params): Writer) -> Answer<Json<Value>> {
    let (served, query) = (served(&params)?, params.text("query")?.unwrap_or_default().to_owned());
    let job = move || {
        let engine = served.engine()?;
        let terms = engine.terms().flat_map(|entry| entry.sources.iter().map(move |source| (source, entry)));
        let texts = |(source, entry): &(&String, &GlossaryEntry)| {
            [source.to_lowercase(), entry.allowed().join("; ").to_lowercase()]
        };
        let shown = |(source, entry): (&String, &GlossaryEntry)| {
            let origin = Some(entry.forbidden.join("; "))
                .filter(|words| !words.is_empty())
                .map(|words| format!("never {words}"));
            json!({"source": source, "target": entry.allowed().join("; "), "origin": origin.unwrap_or_default()})
        };
        Ok(Json(found(terms, &query, texts, shown)))
    };
    params.server.work.slow(job).await
}

async fn forget(Writer(params): Writer) -> Answer<Json<Value>> {
    let (served, source, target) =
        (served(&params)?, params.needed("source")?.to_owned(), params.needed("target")?.to_owned());
    let job = move || served.folder().forget_pair(&source, &target).map_err(Failure::opening);
    Ok(Json(json!({"warning": params.server.work.uncancellable(job).await?.warning()})))
}

async fn export(Writer(params): Writer) -> Answer<Response> {
    let served = served(&params)?;
    let job = move || {
        let text = String::from_iter(export_tmx(&served.engine()?.memory));
        Ok(attachment(Upload::new(&format!("{}.tmx", served.name), text.into())))
    };
    params.server.work.slow(job).await
}

async fn delete(Writer(params): Writer) -> Answer<Json<Value>> {
    let served = served(&params)?;
    if params.text("confirmation")? != Some(&served.name) {
        return Err(Failure::bad("that is not the engine's name; type its name to delete it"));
    }
    let engines = params.server.engines.clone();
    params.server.work.uncancellable(move || engines.delete(&served).map(|()| Json(json!({})))).await
}
