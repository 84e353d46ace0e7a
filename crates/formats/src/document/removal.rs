//! Takes entries out of a file of strings, and changes nothing else in it.

use std::ops::Range;

use lichen_core::text::spliced;

use super::{Container, Entry, Notation, Outline, margin};
use crate::yaml;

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
    let comma_after = |entry: &Entry| outline.comma_after(entry);
    let is_yaml_block = outline.notation == Notation::Yaml && !text[..container.inside.start].ends_with(['{', '[']);
    let mut last_kept = None;
    // Where the lines that are cut from the very start of the file end.
    let mut head = 0;
    for entry in &container.entries {
        // What YAML has through an alias is written elsewhere.
        if outline.notation == Notation::Yaml && entry.span.is_empty() {
            continue;
        }
        if container.is_list || !is_removed(entry, parent) {
            last_kept = Some(entry);
            entry.container().into_iter().for_each(|inner| cut_from(outline, inner, Some(entry), is_removed, cuts));
            continue;
        }
        if is_yaml_block {
            cuts.push(yaml_lines(text, entry));
            continue;
        }
        let mut start = entry.span.start - margin(text, entry.span.start).len();
        let comma = comma_after(entry);
        let mut end = outline.after_line_comment(comma.map_or(entry.span.end, |at| at + 1));
        // What follows on the entry's line must not move up to the line before, which may end in a comment.
        let ends_line = text[end..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
        let has_line_comments = matches!(outline.notation, Notation::Json | Notation::Yaml);
        if has_line_comments && !ends_line && text[start..entry.span.start].contains('\n') {
            start = entry.span.start;
        }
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

/// The lines of an entry in a block of YAML, with the comments under it that are indented further. Left behind, those
/// could become text of a block scalar above them.
fn yaml_lines(text: &str, entry: &Entry) -> Range<usize> {
    // The first entry of a list's item shares its line with the dash.
    let Some(start) = yaml::line_start(text, entry.span.start) else { return entry.span.clone() };
    let mut lines = text[entry.span.end..].split_inclusive('\n');
    let mut end = entry.span.end + lines.next().map_or(0, str::len);
    let mut seen = end;
    for line in lines {
        seen += line.len();
        match line.trim_ascii().chars().next() {
            None => {}
            Some('#') if yaml::indentation(line) > entry.span.start - start => end = seen,
            Some(_) => break,
        }
    }
    start..end
}
