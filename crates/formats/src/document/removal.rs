//! Takes entries out of a file of strings, and changes nothing else in it.

use std::ops::Range;

use lichen_core::text::spliced;

use super::merge::skip_json_comments;
use super::{Container, Entry, Notation, Outline, margin};

/// The outline's text without the entries that `is_removed` chooses. It is given each entry and the one that holds it.
/// The items of a list are known by their places, so a list stays whole or goes whole.
pub(super) fn without(outline: &Outline, is_removed: &mut impl FnMut(&Entry, Option<&Entry>) -> bool) -> String {
    let mut cuts = Vec::new();
    cut_from(outline, &outline.root, None, is_removed, &mut cuts);
    cuts.sort_by_key(|cut| cut.start);
    let mut done = 0;
    let apart = cuts.into_iter().map(|cut| {
        let start = cut.start.max(done);
        done = cut.end.max(start);
        (start..done, String::new())
    });
    spliced(outline.text, apart)
}

fn cut_from(
    outline: &Outline,
    container: &Container,
    parent: Option<&Entry>,
    is_removed: &mut impl FnMut(&Entry, Option<&Entry>) -> bool,
    cuts: &mut Vec<Range<usize>>,
) {
    let text = outline.text;
    let comma_after = |entry: &Entry| {
        let rest = skip_json_comments(&text[entry.span.end..]);
        (outline.notation == Notation::Json && rest.starts_with(',')).then_some(text.len() - rest.len())
    };
    let mut last_kept = None;
    // Where the lines that are cut from the very start of the file end.
    let mut head = 0;
    for entry in &container.entries {
        if container.is_list || !is_removed(entry, parent) {
            last_kept = Some(entry);
            entry.container().into_iter().for_each(|inner| cut_from(outline, inner, Some(entry), is_removed, cuts));
            continue;
        }
        let start = entry.span.start - margin(text, entry.span.start).len();
        let comma = comma_after(entry);
        let mut end = outline.after_line_comment(comma.map_or(entry.span.end, |at| at + 1));
        // The first line has no line end before it to take along.
        if start <= head && outline.notation == Notation::Lines {
            end += text[end..].find('\n').map_or(0, |at| at + 1);
            head = end;
        }
        cuts.push(start..end);
        if comma.is_none() {
            cuts.extend(last_kept.and_then(comma_after).map(|at| at..at + 1));
        }
    }
}
