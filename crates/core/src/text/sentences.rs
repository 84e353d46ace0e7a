//! Splits a paragraph into sentences. When in doubt it does not: a model copes with two sentences, not with half.

use std::ops::Range;
use std::sync::LazyLock;

use super::chars::{is_closing_bracket, is_opening_bracket, is_quote, is_unspaced};
use super::format::Format;
use super::protected::{Unbreakable, protected_spans};
use super::span::{Kind, Placeholder};
use super::tags::pairs;
use crate::Profile;

static NONBREAKING_PREFIXES: LazyLock<Vec<&str>> =
    LazyLock::new(|| Profile::in_any_language(|profile| &profile.nonbreaking_prefixes));

/// The byte ranges of the sentences of `text`, which is one trimmed line.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let may_have_several = text.trim_end_matches(is_stop).contains(is_stop);
    let spans = if may_have_several { protected_spans(text, Format::default()) } else { Vec::new() };
    let span_at = |rest: &str| {
        let place = spans.binary_search_by_key(&(text.len() - rest.len()), |span| span.range.start);
        place.ok().map(|place| &spans[place])
    };
    let after_tags = |mut rest, kind| {
        while let Some(tag) = span_at(rest).filter(|span| span.kind == kind) {
            rest = &text[tag.range.end..];
        }
        rest
    };
    let mut cuts = Vec::new();
    for (at, stop) in text.match_indices(is_stop) {
        let after = text[at + stop.len()..].trim_start_matches(is_closer);
        let sentence = &text[..text.len() - after.len()];
        let after = after_tags(after, Kind::ClosingTag);
        let next = after.trim_start();
        let end = text.len() - after.len();
        let gap = &after[..after.len() - next.len()];
        let is_cut = if stop.starts_with(is_unspaced) {
            // A quotation runs on into its sentence: 「はい。」と答える。
            !next.starts_with(is_stop) && (end == at + stop.len() || !gap.is_empty())
        } else {
            // Two spaces are the writer's own sign that the stop is no abbreviation's.
            let first = after_tags(next, Kind::OpeningTag);
            let begins = starts_sentence(first, span_at(first)) || begins_in_lower_case(sentence, first);
            gap.starts_with("  ") || (gap == " " && ends_sentence(sentence) && begins)
        };
        if is_cut && !next.is_empty() {
            cuts.push(end..end + gap.len());
        }
    }
    if !cuts.is_empty() {
        let mut unbreakable = Unbreakable::of(text);
        let mut enclosures = enclosures(text, &spans).into_iter().peekable();
        cuts.retain(|cut| {
            while enclosures.next_if(|enclosure| enclosure.end <= cut.start).is_some() {}
            !unbreakable.forbids(cut.start) && enclosures.peek().is_none_or(|enclosure| enclosure.start >= cut.start)
        });
    }
    let starts = [0].into_iter().chain(cuts.iter().map(|cut| cut.end));
    starts.zip(cuts.iter().map(|cut| cut.start).chain([text.len()])).map(|(start, end)| start..end).collect()
}

fn is_stop(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '。' | '！' | '？' | '؟' | '।' | '۔' | '።' | '։')
}

fn is_closer(c: char) -> bool {
    is_quote(c) || is_closing_bracket(c)
}

/// Whether `text` ends in a stop that is not an ellipsis, nor a quoted character as in `"."`.
pub fn ends_with_stop(text: &str) -> bool {
    let unclosed = text.trim_end_matches(is_closer);
    let Some(body) = unclosed.strip_suffix(is_stop) else { return false };
    let is_quoted = unclosed.len() < text.len() && body.ends_with(|c| is_quote(c) || is_opening_bracket(c));
    !is_quoted && !body.ends_with('.') && !body.ends_with('-')
}

/// Whether `text` ends in a stop that belongs to no abbreviation, initial or ordinal.
pub fn ends_sentence(text: &str) -> bool {
    let Some(body) = text.strip_suffix('.') else { return ends_with_stop(text) };
    let word = body.rsplit(char::is_whitespace).next().unwrap_or_default();
    let stands_alone = word.is_empty();
    let word = word.trim_start_matches(|c| is_quote(c) || is_opening_bracket(c));
    let is_short = |part: &str| (1..=2).contains(&part.chars().count());
    let is_initials = word.split('.').all(|part| is_short(part) && part.chars().all(char::is_alphabetic))
        && (word.contains('.') || (word.chars().count() == 1 && !word.starts_with(is_unspaced)));
    let is_ordinal = is_short(word) && word.bytes().all(|byte| byte.is_ascii_digit());
    let is_abbreviation = word.len() <= 6 && NONBREAKING_PREFIXES.contains(&word.to_lowercase().as_str());
    ends_with_stop(text) && !(stands_alone || is_initials || is_ordinal || is_abbreviation)
}

/// Whether `text` looks like the start of a sentence. `span` is the protected span that it starts with, if any.
fn starts_sentence(text: &str, span: Option<&Placeholder>) -> bool {
    let is_subject = span.is_some() && (text.starts_with(['`', ':']) || text.starts_with("<x"));
    let text = text.trim_start_matches(|c| is_quote(c) || is_opening_bracket(c) || "¿¡\u{a0}".contains(c));
    // A directive alone is no sentence.
    let is_directive = (is_subject || text.starts_with(['%', '{'])) && text.contains(' ');
    is_directive || text.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase())
}

/// Whether `next` is a sentence of a writer who uses no capitals. A word of five letters is seldom an abbreviation.
fn begins_in_lower_case(before: &str, next: &str) -> bool {
    let last = before.strip_suffix('.').and_then(|body| body.rsplit(' ').next()).unwrap_or_default();
    [before, next].iter().all(|text| text.starts_with(char::is_lowercase) && text.split(' ').nth(2).is_some())
        && last.chars().count() >= 5
        && last.chars().all(char::is_lowercase)
}

/// The spans between matching brackets or tags, ordered by their starts.
fn enclosures(text: &str, protected: &[Placeholder]) -> Vec<Range<usize>> {
    let mut spans = pairs(text, protected);
    let mut open = Vec::new();
    for (at, character) in text.char_indices() {
        if is_opening_bracket(character) {
            open.push(at);
        } else if is_closing_bracket(character) {
            spans.extend(open.pop().map(|start| start..at + 1));
        }
    }
    spans.sort_by_key(|span| span.start);
    spans
}

#[test]
fn a_writer_who_uses_no_capitals_still_writes_sentences() {
    for (text, count) in [
        ("zoom in to one image. also enable the overlay", 2),
        ("use the approx. value of this", 1),
        ("use an abbr. for this one", 1),
        ("Zoom in to one image. also enable the overlay", 1),
    ] {
        assert_eq!(sentences(text).len(), count, "{text}");
    }
}
