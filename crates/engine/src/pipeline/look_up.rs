//! Look up: the translations that are known without a search, which could only make them worse.

use std::collections::BTreeSet;

use lichen_core::text::Format;
use lichen_decoding::{Alternative, ConstraintKind, Drafts, Origin, Translation};
use lichen_memory::{Request, context_fit, lone_term, near_exact_matches};
use lichen_quality::{Validator, Violation, check_markup};

use super::{Pipeline, Scope};

/// A segment's exact matches or, failing those, its adapted matches.
pub fn stored(pipeline: &Pipeline, request: Request) -> Option<Translation> {
    of_whole_message(pipeline, request).or_else(|| exact(pipeline, request)).or_else(|| adapted(pipeline, request))
}

/// For a branch of an ICU message, the same branch of the whole message's exact matches.
fn of_whole_message(pipeline: &Pipeline, request: Request) -> Option<Translation> {
    let passage = request.passage?;
    let whole = Request { context: request.context, comment: request.comment, ..Request::new(passage.message()?) };
    let parts = pipeline.memory.exact_matches(whole).filter_map(|translation| passage.part_of(&translation));
    listed(pipeline, parts.filter(|part| passage.fits(part)), Origin::Memory)
}

/// The stored translations that are valid in the request's file. A person has approved them, so they stand even against
/// the glossary, with a note.
pub fn exact(pipeline: &Pipeline, request: Request) -> Option<Translation> {
    let is_valid = |text: &String| check_markup(request, text).iter().all(|violation| !violation.is_fatal);
    let mut found = listed(pipeline, pipeline.memory.exact_matches(request).filter(is_valid), Origin::Memory)?;
    found.context_fit = context_fit(pipeline.memory, request);
    if !pipeline.validator.glossary.is_empty() {
        found.notes =
            glossary_notes(Validator { preferences: None, ..pipeline.validator }.check(request, found.text()));
    }
    let best = pipeline.memory.ranked(request).into_iter().find(|entry| entry.suits(request));
    if best.is_some_and(|entry| pipeline.memory.is_misaligned(entry)) {
        found.is_faulty = true;
        found.notes.insert(0, "it seems to translate something else".to_owned());
    }
    Some(found)
}

/// The translations of a source that differs only in its first capital or its closing mark. Nobody has approved them
/// here, so they must keep to the terms and preferences. The team may well have spelled a number out.
fn adapted(pipeline: &Pipeline, request: Request) -> Option<Translation> {
    let binds = |one: &Violation| one.is_fatal || matches!(one.kind, ConstraintKind::Term | ConstraintKind::Preference);
    let matches = if pipeline.memory.is_tokenized { Vec::new() } else { near_exact_matches(pipeline.memory, request) };
    let valid = matches.into_iter().filter(|text| !pipeline.validator.check(request, text).iter().any(binds));
    listed(pipeline, valid, Origin::Adapted)
}

/// The translation of a sentence that is nothing but a term.
pub fn term(pipeline: &Pipeline, text: &str, format: Format) -> Option<Drafts> {
    if pipeline.memory.is_tokenized || pipeline.scope == Scope::Completion {
        return None;
    }
    let mut terms = pipeline.validator.wording(text, format);
    terms.retain(|term| term.kind != ConstraintKind::Number);
    Some(Drafts::given(&lone_term(pipeline.memory, text, format, &terms)?, Origin::Glossary))
}

/// What a reviewer is told of a translation's violations.
pub fn glossary_notes(violations: Vec<Violation>) -> Vec<String> {
    let of_terms = violations.into_iter().filter(|violation| violation.kind == ConstraintKind::Term);
    BTreeSet::from_iter(of_terms.map(|violation| violation.message)).into_iter().collect()
}

/// As many distinct matches as were asked for, if there are any and the memory has a say.
fn listed(pipeline: &Pipeline, texts: impl Iterator<Item = String>, origin: Origin) -> Option<Translation> {
    let wanted = if pipeline.scope == Scope::Everything { pipeline.options.listed() } else { 0 };
    let mut seen = BTreeSet::new();
    let found = Vec::from_iter(
        texts.filter(|text| seen.insert(text.clone())).take(wanted).map(|text| Alternative::new(text, 0.0)),
    );
    (!found.is_empty()).then(|| Translation::new(found, origin))
}
