//! Finds the paragraphs of a message, around the syntax that is no part of any sentence.

use std::ops::Range;

use super::chars::is_control;
use super::lines::{self, Paragraph};
use super::protected::syntax;
use super::tags::{is_block, partners};
use super::{Format, Placeholder, dates, elements, escape_codes, filters, placeholders};

/// The paragraphs of a message. No cell has a style sheet, a block of code, a filter's patterns, a date's fields, or
/// one half of a pair of marks.
pub fn paragraphs(text: &str) -> Vec<Paragraph> {
    if let Some(literals) = dates::literals(text) {
        let starts = [0].into_iter().chain(literals.iter().map(|literal| literal.end));
        let ends = literals.iter().map(|literal| literal.start).chain([text.len()]);
        return lines::paragraphs(text, &masked(text, starts.zip(ends).map(|(start, end)| start..end)));
    }
    let placeholders = placeholders(text, Format::default());
    let spans = syntax(text, &placeholders);
    let is_free = |range: &Range<usize>| {
        [&spans, &placeholders].iter().all(|all| !cuts(all, range.start) && !cuts(all, range.end))
    };
    let mut hidden: Vec<_> = filters::structure(text).into_iter().chain(table_bars(text)).filter(is_free).collect();
    let mut pairs = Vec::new();
    let mut is_paired = vec![false; spans.len()];
    for (opening, closing) in partners(text, &spans).into_iter().enumerate() {
        let Some(closing) = closing else { continue };
        pairs.push([&spans[opening].range, &spans[closing].range]);
        is_paired[opening] = true;
        is_paired[closing] = true;
    }
    for (span, is_paired) in spans.iter().zip(is_paired) {
        let spelling = &text[span.range.clone()];
        // A sentence is set on one line with single spaces, which would change these.
        let has_layout = spelling.contains(is_control) || spelling.contains("  ");
        if has_layout || elements::stands_apart(spelling) || !is_paired && escape_codes::codes(spelling).is_some() {
            hidden.push(span.range.clone());
        }
    }
    let paragraphs = lines::paragraphs(text, &masked(text, hidden.iter().cloned()));
    let paragraph_of = |mark: &Range<usize>| {
        let place = paragraphs.partition_point(|one| one.cells[0].range.start <= mark.start).checked_sub(1)?;
        paragraphs[place].cells.last().is_some_and(|last| mark.end <= last.range.end).then_some(place)
    };
    let blocks: Vec<_> = placeholders.iter().filter(|one| is_block(&text[one.range.clone()])).collect();
    let place =
        |mark: &Range<usize>| (paragraph_of(mark), blocks.partition_point(|block| block.range.start < mark.start));
    pairs.retain(|[opening, closing]| place(opening) != place(closing));
    if pairs.is_empty() {
        return paragraphs;
    }
    lines::paragraphs(text, &masked(text, hidden.into_iter().chain(pairs.into_iter().flatten().cloned())))
}

/// Whether an offset is inside one of `spans`.
fn cuts(spans: &[Placeholder], at: usize) -> bool {
    spans.get(spans.partition_point(|span| span.range.end <= at)).is_some_and(|span| span.range.start < at)
}

/// The bars in the rows of a Markdown table.
fn table_bars(text: &str) -> Vec<Range<usize>> {
    let mut bars = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("| ") && line.trim_end().ends_with(" |") {
            bars.extend(line.match_indices('|').map(|(at, _)| start + at..start + at + 1));
        }
        start += line.len();
    }
    bars
}

/// The text with a control character, which ends a cell, for each byte of the ranges but their line breaks.
fn masked(text: &str, ranges: impl Iterator<Item = Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        bytes[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = 1);
    }
    String::from_utf8(bytes).expect("the ranges are of whole characters")
}
