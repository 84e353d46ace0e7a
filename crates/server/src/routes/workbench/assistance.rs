//! What helps a translator with a review's segments: drafts, matches, checks, findings and other languages.

use axum::routing::{get, post};
use axum::{Json, Router};
use lichen_engine::{Proposal, Segment, propose};
use serde_json::{Value, json};

use super::engines::pairs_with;
use super::named;
use crate::batcher::BATCH;
use crate::failure::{Answer, Failure};
use crate::guard::Access;
use crate::locked;
use crate::params::{Params, Reader};
use crate::server::Shared;
use crate::workbench::review::{KeptDraft, Review};

const MOST_DRAFTS: usize = 256;

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/workbench/reviews/{id}/drafts", post(drafts))
        .route("/workbench/reviews/{id}/instructive", get(instructive))
        .route("/workbench/reviews/{id}/findings", get(findings))
        .route("/workbench/reviews/{id}/pairs", post(pairs))
        .route("/workbench/reviews/{id}/surroundings", post(surroundings))
        .route("/workbench/reviews/{id}/details", post(details))
        .route("/workbench/reviews/{id}/check", post(check))
        .route("/workbench/reviews/{id}/complete", post(complete))
        .route("/workbench/reviews/{id}/enforced", post(enforced))
}

/// Answers a request about one segment, and about the text that it sends for it.
async fn about_one(
    params: Params,
    answer: impl FnOnce(&Review, &Segment, &str) -> Answer<Value> + Send + 'static,
) -> Answer<Json<Value>> {
    let open = named(&params).await?;
    let (id, text) = (params.needed("segment")?.to_owned(), params.text("text")?.unwrap_or_default().to_owned());
    let job = move || open.review.with_segments(&[id], |found| answer(&open.review, found[0], &text)).map(Json);
    params.server.work.quick(job).await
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

/// Drafts some segments, and keeps the drafts for other tabs and for the file that is downloaded.
fn propose_and_keep(review: &Review, segments: &[&Segment]) -> Answer<Vec<Proposal>> {
    let proposals = propose(&*review.subject.engine()?, segments)?;
    let drafts = &mut locked(&review.sheet).drafts;
    let changed = |(segment, proposal): (&&Segment, &Proposal)| {
        let new = KeptDraft { source: segment.source().to_owned(), draft: draft(proposal) };
        let is_needed =
            !segment.target.is_confirmed && drafts.get(&segment.id).is_none_or(|old| old.draft != new.draft);
        is_needed.then(|| (segment.id.clone(), Some(new)))
    };
    let changes = segments.iter().zip(&proposals).filter_map(changed).collect();
    drafts.record(changes)?;
    Ok(proposals)
}

async fn drafts(Reader(params): Reader) -> Answer<Json<Value>> {
    let open = named(&params).await?;
    let ids = params.texts("segments")?;
    if ids.len() > MOST_DRAFTS {
        return Err(Failure::too_large(format_args!("there are over {MOST_DRAFTS} segments; ask for fewer at a time")));
    }
    let job = move || {
        let proposals = open.review.with_segments(&ids, |segments| propose_and_keep(&open.review, segments))?;
        Ok(Json(proposals.iter().map(draft).collect()))
    };
    params.server.work.slow(job).await
}

async fn instructive(Reader(params): Reader) -> Answer<Json<Value>> {
    let open = named(&params).await?;
    let job = move || {
        let (engine, segments) = (open.review.subject.engine()?, locked(&open.review.sheet).segments.clone());
        Ok(Json(lichen_engine::most_instructive(&engine, &segments).into_iter().map(|at| &*segments[at].id).collect()))
    };
    params.server.work.slow(job).await
}

async fn findings(Reader(params): Reader) -> Answer<Json<Value>> {
    let open = named(&params).await?;
    params.server.work.slow(move || Ok(Json(json!(open.review.subject.findings()?)))).await
}

/// Searches the memory. Many searches would give all of it, which a key that may only translate is not to have.
async fn pairs(Reader(params): Reader) -> Answer<Json<Value>> {
    params.admit(Access::Learn)?;
    let (open, query) = (named(&params).await?, params.text("query")?.unwrap_or_default().to_owned());
    params.server.work.slow(move || Ok(Json(pairs_with(&*open.review.subject.engine()?, &query)))).await
}

/// What is known of a segment without an engine.
async fn surroundings(Reader(params): Reader) -> Answer<Json<Value>> {
    let project = params.server.reviews.project.clone();
    let answer = move |review: &Review, segment: &Segment, _: &str| {
        let mut others = project.map_or(Vec::new(), |project| project.translations_of(&segment.id));
        others.retain(|other| other.0 != review.subject.languages().to.tag());
        Ok(json!({"references": segment.references, "others": others}))
    };
    about_one(params, answer).await
}

async fn details(Reader(params): Reader) -> Answer<Json<Value>> {
    let answer = |review: &Review, segment: &Segment, _: &str| {
        let proposal = propose_and_keep(review, &[segment])?.swap_remove(0);
        let texts = Vec::from_iter(proposal.translation.alternatives.iter().map(|one| &one.text));
        Ok(json!({"draft": draft(&proposal), "alternatives": texts, "reasons": proposal.estimate}))
    };
    about_one(params, answer).await
}

async fn check(Reader(params): Reader) -> Answer<Json<Value>> {
    about_one(params, |review, segment, text| Ok(json!(segment.check(&*review.subject.checker()?, text)))).await
}

async fn complete(Reader(params): Reader) -> Answer<Json<Value>> {
    let answer = |review: &Review, segment: &Segment, typed: &str| {
        let source = segment.source().trim_matches('\n');
        if source.len().max(typed.len()) > BATCH {
            return Ok(json!(typed));
        }
        Ok(json!(lichen_engine::complete(&*review.subject.engine()?, source, typed)?))
    };
    about_one(params, answer).await
}

/// What the engine says of the words that a segment's confirmation now enforces.
async fn enforced(Reader(params): Reader) -> Answer<Json<Value>> {
    let answer = |review: &Review, segment: &Segment, _: &str| {
        Ok(json!(review.subject.engine()?.describe_enforced_words(&[segment.source().to_owned()])))
    };
    about_one(params, answer).await
}
