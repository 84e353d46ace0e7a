//! Files under review. The browser keeps the file and the work, so one that is forgotten here is simply sent again.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderName, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Extension, Json, Router};
use lichen_engine::{Proposal, Review, Segment};
use lichen_formats::Target;
use serde_json::{Value, json};

use crate::engines::Served;
use crate::failure::{Answer, Failure};
use crate::guard::Access;
use crate::params::{BodyLimit, Params, Reader, missing, unfit};
use crate::server::Shared;
use crate::{locked, random_id};

const MOST_OPEN: usize = 32;
/// The most bytes of all the open files together. They take several times as much memory once they are parsed.
const MOST_BYTES: usize = 64 << 20;
const MOST_SEGMENTS: usize = 100_000;
const MOST_DRAFTS: usize = 256;
/// The header that says how many of the targets were not written.
const LEFT_OUT: HeaderName = HeaderName::from_static("lichen-left-out");

struct Open {
    id: String,
    bytes: usize,
    served: Arc<Served>,
    review: Review,
}

/// The files that are open for review, the most recently used last.
#[derive(Clone, Default)]
struct Reviews(Arc<Mutex<VecDeque<Arc<Open>>>>);

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/workbench/reviews", post(open).layer(Extension(BodyLimit::FILES)))
        .route("/workbench/reviews/{id}/drafts", post(drafts))
        .route("/workbench/reviews/{id}/details", post(details))
        .route("/workbench/reviews/{id}/check", post(check))
        .route("/workbench/reviews/{id}/confirm", post(confirm))
        .route("/workbench/reviews/{id}/file", post(file).layer(Extension(BodyLimit::FILES)))
        .layer(Extension(Reviews::default()))
}

impl Reviews {
    fn add(&self, new: Open) {
        let mut all = locked(&self.0);
        all.push_back(new.into());
        while all.len() > MOST_OPEN || all.iter().map(|open| open.bytes).sum::<usize>() > MOST_BYTES {
            all.pop_front();
        }
    }

    fn named_in(&self, params: &Params) -> Answer<Arc<Open>> {
        let mut all = locked(&self.0);
        let id = params.needed("id")?;
        let found = all.iter().position(|open| open.id == id).and_then(|at| all.remove(at));
        all.extend(found.clone());
        found.ok_or_else(|| Failure::new(StatusCode::GONE, "the file is no longer open; send it again"))
    }
}

impl Open {
    fn segment(&self, place: usize) -> Answer<&Segment> {
        self.review.segments().get(place).ok_or_else(|| unfit("segment", "the place of one in the file"))
    }

    fn propose(&self, places: &[usize]) -> Answer<Vec<Proposal>> {
        let segments = places.iter().map(|&place| self.segment(place)).collect::<Answer<Vec<_>>>()?;
        Ok(lichen_engine::propose(&*self.served.engine()?, &segments)?)
    }
}

fn place(params: &Params) -> Answer<usize> {
    params.number("segment", MOST_SEGMENTS)?.ok_or_else(|| missing("segment"))
}

async fn open(Extension(reviews): Extension<Reviews>, Reader(params): Reader) -> Answer<Json<Value>> {
    let served = params.server.engines.named(params.needed("engine")?)?;
    let upload = params.uploads("file").next().ok_or_else(|| missing("file"))?;
    let job = move || {
        let engine = served.engine()?;
        let review = Review::open(upload.input(), &engine)?;
        if review.segments().len() > MOST_SEGMENTS {
            return Err(Failure::too_large(format_args!("the file has over {MOST_SEGMENTS} segments; split it")));
        }
        let describe = |segment: &Segment| {
            let Segment { source, context, numbers, target: Target { text, is_confirmed }, .. } = segment;
            json!({
                "source": source, "context": context, "numbers": numbers, "placeholders": segment.placeholders(),
                "target": text, "is_confirmed": is_confirmed,
            })
        };
        let id = random_id();
        let segments = Value::from_iter(review.segments().iter().map(describe));
        let answer = json!({"id": id, "segments": segments, "instructive": review.most_instructive(&engine)});
        reviews.add(Open { id, bytes: upload.bytes.len(), served, review });
        Ok(Json(answer))
    };
    params.server.work.slow(job).await
}

/// A draft as its row in the workbench shows it.
fn draft(Proposal { translation, estimate }: &Proposal) -> Value {
    let words = estimate.words.iter().map(|word| {
        json!({"start": word.span.start, "end": word.span.end, "origin": word.origin, "confidence": word.confidence})
    });
    let text = &translation.alternatives[0].text;
    let origin = translation.origin;
    json!({"text": text, "origin": origin, "confidence": estimate.confidence, "words": Value::from_iter(words)})
}

async fn drafts(Extension(reviews): Extension<Reviews>, Reader(params): Reader) -> Answer<Json<Value>> {
    let open = reviews.named_in(&params)?;
    let places = params.parsed::<Vec<usize>>("segments")?.unwrap_or_default();
    if places.len() > MOST_DRAFTS {
        return Err(Failure::too_large(format_args!("there are over {MOST_DRAFTS} segments; ask for fewer at a time")));
    }
    params.server.work.slow(move || Ok(Json(open.propose(&places)?.iter().map(draft).collect()))).await
}

async fn details(Extension(reviews): Extension<Reviews>, Reader(params): Reader) -> Answer<Json<Value>> {
    let open = reviews.named_in(&params)?;
    let place = place(&params)?;
    let job = move || {
        let proposal = open.propose(&[place])?.swap_remove(0);
        let texts = Vec::from_iter(proposal.translation.alternatives.iter().map(|one| &one.text));
        Ok(Json(json!({"draft": draft(&proposal), "alternatives": texts, "reasons": proposal.estimate})))
    };
    params.server.work.quick(job).await
}

async fn check(Extension(reviews): Extension<Reviews>, Reader(params): Reader) -> Answer<Json<Value>> {
    let open = reviews.named_in(&params)?;
    let place = place(&params)?;
    let text = params.text("text")?.unwrap_or_default().to_owned();
    let job = move || Ok(Json(json!({"problems": open.segment(place)?.check(&*open.served.engine()?, &text)})));
    params.server.work.quick(job).await
}

/// Checks a translation, and learns it if it passes. With `overrules`, only a fatal problem stands in the way. A key
/// that may only read confirms the segment without teaching the engine.
async fn confirm(Extension(reviews): Extension<Reviews>, Reader(params): Reader) -> Answer<Json<Value>> {
    let open = reviews.named_in(&params)?;
    let place = place(&params)?;
    let overrules = params.flag("overrules")?;
    let text = params.text("text")?.unwrap_or_default().to_owned();
    let may_teach = params.admit(Access::Learn).is_ok();
    let metrics = params.server.metrics.clone();
    let job = move || {
        let segment = open.segment(place)?;
        let problems = segment.check(&*open.served.engine()?, &text);
        let is_confirmed = problems.iter().all(|problem| overrules && !problem.is_fatal);
        let is_learned = is_confirmed && may_teach;
        let mut enforced = Vec::new();
        if is_learned {
            let learned = open.served.folder().correct(&[segment.correction(&text)])?;
            metrics.learned.inc_by(learned.pairs as u64);
            enforced = open.served.engine()?.describe_enforced_words(&learned.corrected);
        }
        Ok(Json(
            json!({"problems": problems, "is_confirmed": is_confirmed, "is_learned": is_learned, "enforced": enforced}),
        ))
    };
    params.server.work.quick(job).await
}

/// Writes the reviewed file. The targets are as large as a file, so they come as an upload: a JSON list of texts, each
/// with whether it is confirmed.
async fn file(Extension(reviews): Extension<Reviews>, Reader(params): Reader) -> Answer<impl IntoResponse> {
    let open = reviews.named_in(&params)?;
    let upload = params.uploads("targets").next().ok_or_else(|| missing("targets"))?;
    let job = move || {
        let pairs: Vec<(String, bool)> =
            serde_json::from_slice(&upload.bytes).map_err(|_| unfit("targets", "a list of texts with their states"))?;
        let targets = Vec::from_iter(pairs.into_iter().map(|(text, is_confirmed)| Target { text, is_confirmed }));
        let (bytes, left_out) = open.review.write(&targets)?;
        Ok(([(CONTENT_TYPE, "application/octet-stream".to_owned()), (LEFT_OUT, left_out.len().to_string())], bytes))
    };
    params.server.work.slow(job).await
}
