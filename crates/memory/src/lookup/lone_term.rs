//! A sentence that is nothing but a term.

use lichen_core::text::{Format, Kind, placeholders};
use lichen_decoding::Constraint;

use super::closing_marks::{Closed, close};
use super::first_letter::begin_as;
use crate::memory::Memory;

/// The term's target with the marks and tags around it, if `terms` are one that leaves no word of `text` over.
pub fn lone_term(memory: &Memory, text: &str, format: Format, terms: &[Constraint]) -> Option<String> {
    // A plural or another form of the source needs another form of the target, which only a search can find.
    let [term @ Constraint { is_inflected: false, .. }] = terms else { return None };
    let target = term.targets.first()?;
    let source = Closed::of(text);
    let before = &text[..term.range.start];
    let after = source.body.get(term.range.end..).unwrap_or_default();
    let mut rest = [before, " ", after].concat();
    let found = placeholders(&rest, format);
    for markup in
        found.iter().rev().filter(|one| matches!(one.kind, Kind::OpeningTag | Kind::ClosingTag | Kind::Symbol))
    {
        rest.replace_range(markup.range.clone(), "");
    }
    if rest.contains(char::is_alphanumeric) || found.iter().any(|one| matches!(one.kind, Kind::Text | Kind::Number)) {
        return None;
    }
    let written = &text[term.range.clone()];
    let target = match term.is_kept {
        false if written.starts_with(char::is_uppercase) => begin_as(memory, target, written, Format::default()),
        _ => target.clone(),
    };
    let target = if format.doubles_apostrophes() && !term.is_kept { target.replace('\'', "''") } else { target };
    let body = [before, &target, after].concat();
    // The mark may be the term's own, as in "Yahoo!".
    Some(if term.range.end > source.body.len() { body + &text[term.range.end..] } else { close(memory, &body, source) })
}
