//! Segment: takes an ICU message apart into its branches, so that only their text is translated, and joins them again.
//!
//! `lichen-formats` has already cut files into their messages and passages.

use lichen_core::Result;
use lichen_decoding::{Alternative, Origin, Translation};
use lichen_formats::{Document, Passage, Suggestion};
use lichen_memory::Request;

use super::{Pipeline, Scope, look_up};

/// Some requests, each whole or as the branches of its ICU message.
pub struct Segments<'a> {
    requests: &'a [Request<'a>],
    /// For each request that is taken apart, the message as a small document, and its branches.
    messages: Vec<Option<(Box<Document>, Vec<Passage>)>>,
}

impl<'a> Segments<'a> {
    pub fn split(pipeline: &Pipeline, requests: &'a [Request<'a>]) -> Result<Self> {
        let may_split = !pipeline.memory.is_tokenized && pipeline.scope != Scope::Completion;
        let split = |&request: &Request| {
            let is_bare = may_split && request.passage.is_none() && request.format.is_plain();
            let message = is_bare.then(|| Document::of_message(request.text)).flatten();
            let message = message.filter(|_| look_up::exact(pipeline, request).is_none());
            message
                .map(|message| message.passages(&pipeline.memory.languages).map(|all| (message.into(), all)))
                .transpose()
        };
        Ok(Self { requests, messages: requests.iter().map(split).collect::<Result<_>>()? })
    }

    /// A request for each segment, in order.
    pub fn requests(&self) -> Vec<Request<'_>> {
        let mut all = Vec::with_capacity(self.requests.len());
        for (&request, message) in self.requests.iter().zip(&self.messages) {
            match message {
                Some((_, branches)) => all.extend(branches.iter().map(Request::of_passage)),
                None => all.push(request),
            }
        }
        all
    }

    /// A translation for each request, given one for each segment.
    pub fn join(&self, pipeline: &Pipeline, found: Vec<Translation>) -> Result<Vec<Translation>> {
        let mut found = found.into_iter();
        let join = |message: &Option<(Box<Document>, Vec<Passage>)>| match message {
            Some((message, branches)) => {
                join_branches(pipeline, message, found.by_ref().take(branches.len()).collect())
            }
            None => Ok(found.next().expect("one for each segment")),
        };
        self.messages.iter().map(join).collect()
    }
}

/// Puts an ICU message together. Its document asks first for the branches, and then for the pieces of any branch whose
/// draft does not fit.
fn join_branches(pipeline: &Pipeline, message: &Document, mut branches: Vec<Translation>) -> Result<Translation> {
    let mut all = Vec::new();
    let translate = |passages: &[&Passage]| {
        if branches.is_empty() {
            branches =
                pipeline.translate(&Vec::from_iter(passages.iter().map(|passage| Request::of_passage(passage))))?;
        }
        let texts = branches.iter().map(|one| Suggestion { text: one.text().to_owned(), note: None }).collect();
        all.append(&mut branches);
        Ok(texts)
    };
    let bytes = message.draft(&pipeline.memory.languages, translate)?.bytes;
    let worst = all.iter().min_by(|a, b| {
        (a.origin.is_given().cmp(&b.origin.is_given()))
            .then(a.alternatives[0].score.total_cmp(&b.alternatives[0].score))
    });
    let (origin, score) = worst.map_or((Origin::Copied, 0.0), |one| (one.origin, one.alternatives[0].score));
    let mut whole = Translation::new(vec![Alternative::new(String::from_utf8_lossy(&bytes), score)], origin);
    if all.iter().any(|one| one.origin == Origin::Llm) {
        let confidences = all.iter().filter_map(|one| Some(one.estimate.as_ref()?.0));
        whole.origin = Origin::Llm;
        whole.estimate = pipeline.reviser.map(|reviser| reviser.estimate(confidences.fold(1.0, f32::min)));
    }
    Ok(Translation {
        is_faulty: all.iter().any(|one| one.is_faulty),
        context_fit: all.iter().map(|one| one.context_fit).max().unwrap_or(whole.context_fit),
        notes: all.into_iter().flat_map(|one| one.notes).collect(),
        ..whole
    })
}
