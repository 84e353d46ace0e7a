//! Lichen's own routes, for what the tools' protocols cannot say.

use std::path::Path;
use std::sync::Arc;

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use lichen_engine::{Correction, EngineFolder, Learned, Rank, Translation};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::batcher::{BATCH, Translated, weight};
use crate::engines::Served;
use crate::failure::{Answer, Failure};
use crate::metrics;
use crate::options::RequestOptions;
use crate::params::{BodyLimit, Params, Reader, Writer};
use crate::server::Shared;
use crate::upload::Upload;

pub const MOST_ALTERNATIVES: usize = 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    source: String,
    target: String,
    context: Option<String>,
}

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/health", get(async || Json(json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}))))
        .route("/metrics", get(show_metrics))
        .route("/openapi.json", get(async || ([(CONTENT_TYPE, "application/json")], include_str!("openapi.json"))))
        .route("/api/engines", get(list))
        .route("/api/translate", post(translate))
        .route("/api/complete", post(complete))
        .route("/api/learn", post(learn).layer(Extension(BodyLimit::FILES)))
        .route("/api/forget", post(forget).layer(Extension(BodyLimit::FILES)))
}

async fn show_metrics(Reader(params): Reader) -> impl IntoResponse {
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], params.server.metrics.text())
}

async fn list(Reader(params): Reader) -> Answer<Json<Value>> {
    let all = params.server.engines.all();
    let describe = |served: &Arc<Served>| match served.engine().map(|engine| engine.info()) {
        Ok(info) => {
            json!({"name": served.name, "from": info.from, "to": info.to, "pairs": info.pairs, "terms": info.terms})
        }
        Err(failure) => json!({"name": served.name, "from": served.from, "to": served.to, "error": failure.message}),
    };
    params.server.work.quick(move || Ok(Json(json!({"engines": Vec::from_iter(all.iter().map(describe))})))).await
}

/// The engine that a request names. The name may be left out if the server has only one.
fn engine(params: &Params) -> Answer<Arc<Served>> {
    match &params.engines()?.0[..] {
        [only] => Ok(only.clone()),
        _ => Err(Failure::bad("the parameter engine is missing; give a name that /api/engines lists")),
    }
}

async fn translate(Reader(params): Reader) -> Answer<Json<Value>> {
    let served = engine(&params)?;
    let texts = params.texts("texts")?;
    let needs_estimate = params.flag("reasons")?;
    let others = params.number("alternatives", MOST_ALTERNATIVES)?.unwrap_or(0);
    let options = RequestOptions { n_best: 1 + others, needs_estimate, ..RequestOptions::default() };
    let is_long = weight(&texts, &options) > BATCH;
    let Translated { engine, translations } = served.translate(texts.clone(), options).await?;
    let describe = move || {
        let one = |(source, translation): (&String, &Translation)| {
            let Translation { alternatives, origin, notes, .. } = translation;
            let rest: Vec<&str> = alternatives.iter().skip(1).take(others).map(|other| other.text.as_str()).collect();
            let mut shown =
                json!({"text": alternatives[0].text, "origin": origin, "notes": notes, "alternatives": rest});
            if needs_estimate {
                shown["reasons"] = json!(engine.explain(source, translation));
            }
            shown
        };
        Ok(Json(json!({"translations": Vec::from_iter(texts.iter().zip(&translations).map(one))})))
    };
    match (needs_estimate, is_long) {
        (false, _) => describe(),
        (true, false) => params.server.work.quick(describe).await,
        (true, true) => params.server.work.slow(describe).await,
    }
}

async fn complete(Reader(params): Reader) -> Answer<Json<Value>> {
    let served = engine(&params)?;
    let source = params.needed("source")?.to_owned();
    let typed = params.text("typed")?.unwrap_or_default().to_owned();
    if source.len().max(typed.len()) > BATCH {
        return Err(Failure::too_large(format_args!("a text is over {} KiB; complete a part of it", BATCH >> 10)));
    }
    params
        .server
        .work
        .quick(move || Ok(Json(json!({"text": lichen_engine::complete(&*served.engine()?, &source, &typed)?}))))
        .await
}

async fn learn(Writer(params): Writer) -> Answer<Json<Learned>> {
    let served = engine(&params)?;
    let rank = params.parsed::<Rank>("as")?;
    let memories = Vec::from_iter(params.uploads("memory"));
    let glossaries = Vec::from_iter(params.uploads("glossary"));
    let learned = match (params.parsed::<Vec<Pair>>("pairs")?, &memories[..], &glossaries[..]) {
        (Some(pairs), [], []) => {
            let correction = |Pair { source, target, context }| {
                let mut correction = Correction::new(source, target);
                correction.context = context;
                correction
            };
            return correct(&params, served, pairs.into_iter().map(correction).collect()).await.map(Json);
        }
        (None, [file], []) => {
            with_file(&params, served, file, move |folder, path| folder.learn_upload(path, rank)).await
        }
        (None, [], [file]) => with_file(&params, served, file, EngineFolder::learn_glossary).await,
        _ => Err(Failure::bad("it is unclear what to learn; give pairs, or upload one file as memory or glossary")),
    }?;
    params.server.metrics.learned.inc_by(learned.pairs as u64);
    Ok(Json(learned))
}

/// Teaches an engine corrections, which are on disk when this returns.
pub async fn correct(params: &Params, served: Arc<Served>, corrections: Vec<Correction>) -> Answer<Learned> {
    let learned = params.server.work.quick(move || Ok(served.folder().correct(&corrections)?)).await?;
    params.server.metrics.learned.inc_by(learned.pairs as u64);
    Ok(learned)
}

async fn forget(Writer(params): Writer) -> Answer<Json<Value>> {
    let served = engine(&params)?;
    let work = &params.server.work;
    let source = params.text("source")?.map(str::to_owned);
    let term = params.text("term")?.map(str::to_owned);
    let forgotten = match (source, term, &Vec::from_iter(params.uploads("memory"))[..]) {
        // The models may have to be counted again, which opens the base.
        (Some(source), None, []) => {
            work.uncancellable(move || served.folder().forget_source(&source).map_err(Failure::opening)).await
        }
        (None, Some(term), []) => work.quick(move || Ok(served.folder().forget_term(&term)?)).await,
        (None, None, [file]) => with_file(&params, served, file, EngineFolder::forget_memory).await,
        _ => Err(Failure::bad("it is unclear what to forget; give a source or a term, or upload one file as memory")),
    }?;
    Ok(Json(json!({"pairs": forgotten.pairs, "terms": forgotten.terms, "warning": forgotten.warning()})))
}

async fn with_file<T: Send + 'static>(
    params: &Params,
    served: Arc<Served>,
    file: &Upload,
    change: impl FnOnce(&EngineFolder, &Path) -> lichen_core::Result<T> + Send + 'static,
) -> Answer<T> {
    let file = file.clone();
    let job = move || {
        let saved = file.save()?;
        change(served.folder(), &saved.path).map_err(|error| saved.blame(error))
    };
    params.server.work.uncancellable(job).await
}
