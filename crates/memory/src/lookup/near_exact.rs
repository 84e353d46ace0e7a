//! Stored translations of a source that differs only in its first capital or its closing mark, adapted to match.

use lichen_core::text::{Format, placeholders};

use super::closing_marks::{Closed, Mark, SPELLINGS, close};
use super::first_letter::{begin_as, in_other_case};
use crate::entry::Entry;
use crate::memory::Memory;
use crate::request::{Request, with_edges_of};

/// The most letters that an abbreviation is taken to have, without its full stop.
const MAX_ABBREVIATION: usize = 5;

/// The adapted translations, best first. They have yet to be validated.
pub fn near_exact_matches(memory: &Memory, request: Request) -> Vec<String> {
    let source = Closed::of(request.text);
    if !source.body.contains(char::is_alphabetic) || !has_own_mark(request.text.trim(), request.format) {
        return Vec::new();
    }
    let other_case = in_other_case(source.body, request.format);
    let mut found: Vec<(&Entry, bool)> = Vec::new();
    for (body, is_recased) in [(source.body, false)].into_iter().chain(other_case.as_deref().map(|body| (body, true))) {
        let closed = SPELLINGS.iter().flat_map(|(mark, _)| [format!("{body}{mark}"), format!("{body} {mark}")]);
        for text in closed.chain([body.to_owned()]).filter(|text| text != request.text.trim()) {
            let entries = memory.ranked(Request { text: &text, ..request });
            let usable =
                entries.into_iter().filter(|entry| entry.suits(request) && has_own_mark(&text, request.format));
            found.extend(usable.filter(|entry| !memory.is_misaligned(entry)).map(|entry| (entry, is_recased)));
        }
    }
    // The sort is stable, so that the fewest changes win among equals.
    found.sort_by_key(|(entry, _)| (entry.context.as_deref() != request.context, !entry.is_correction()));
    let adapted = found.into_iter().map(|(entry, is_recased)| {
        let text = with_mark_of(memory, entry, source);
        let text = if is_recased { begin_as(memory, &text, source.body, request.format) } else { text };
        with_edges_of(request.text, &text)
    });
    adapted.collect()
}

/// Whether a text's closing mark, if it has one, stands by itself. That of `std::`, `Really?!` or `$!` does not.
fn has_own_mark(text: &str, format: Format) -> bool {
    let Closed { body, mark, .. } = Closed::of(text);
    let is_in_placeholder = || placeholders(text, format).last().is_some_and(|last| last.range.end > body.len());
    !body.ends_with(['?', '？']) && Closed::of(body).mark.is_none() && (mark.is_none() || !is_in_placeholder())
}

/// Whether a translation's last word is likely to be cut short, as "Min" is for "Minutes" and "z.B" for "For example".
fn ends_in_abbreviation(source: &str, target: &str) -> bool {
    let last = |text: &str| text.split_whitespace().next_back().unwrap_or_default().to_owned();
    let letters = last(target).chars().count();
    let is_clipped = letters <= MAX_ABBREVIATION && letters + 2 <= last(source).chars().count();
    last(target).contains('.') || is_clipped && source.split_whitespace().count() <= 2
}

/// A pair's translation, closed as `source` is.
fn with_mark_of(memory: &Memory, entry: &Entry, source: Closed) -> String {
    let stored = Closed::of(&entry.source);
    let target = Closed::of(&entry.target);
    if stored.mark == source.mark {
        return entry.target.trim().to_owned();
    }
    // A full stop that the stored source does not have belongs to an abbreviation, as in "Min." for "Minutes".
    let is_abbreviated =
        target.mark == Some(Mark::FullStop) && stored.mark.is_none() && ends_in_abbreviation(stored.body, target.body);
    let body = match target.mark {
        _ if is_abbreviated => entry.target.trim(),
        Some(Mark::Exclamation) => target.body.trim_start_matches('¡'),
        _ => target.body,
    };
    close(memory, body, source)
}
