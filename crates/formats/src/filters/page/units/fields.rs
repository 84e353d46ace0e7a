//! Pairs the texts of two pages' front matter by their keys, and finds the place for one that is missing.

use std::ops::Range;

use crate::filters::page::front_matter::FrontMatter;
use crate::filters::page::masks::lines;

/// The place among the target's fields of the one with the key of the source's `field`.
pub(super) fn counterpart(source: &FrontMatter, target: &FrontMatter, field: usize) -> Option<usize> {
    target.fields.iter().position(|other| other.key.eq_ignore_ascii_case(&source.fields[field].key))
}

/// Where a field goes that the target lacks, and what is written around it.
pub(super) struct Slot {
    pub range: Range<usize>,
    pub before: &'static str,
    pub after: &'static str,
}

/// The slot in the target `page` for a `field` that has no [`counterpart`]. `None` if the two pages write their front
/// matter in different syntaxes, or if the target has the key with a value that is no text.
pub(super) fn slot(source: &FrontMatter, target: &FrontMatter, page: &str, field: usize) -> Option<Slot> {
    if source.opening != target.opening {
        return None;
    }
    let key = source.fields[field].key.to_ascii_lowercase();
    let is_json = target.opening == "{";
    let mut lines = lines(page, target.first_line_end..target.end).peekable();
    while let Some((span, line)) = lines.next() {
        let line = if is_json { line.trim_ascii_start() } else { line }.to_ascii_lowercase();
        let rest = line.trim_start_matches(['"', '\'']).strip_prefix(&key);
        if let Some(value) = rest.and_then(|rest| rest.trim_start_matches(['"', '\'', ' ']).strip_prefix([':', '='])) {
            let continues =
                lines.peek().is_some_and(|(_, next)| next.starts_with([' ', '\t']) || next.starts_with("- "));
            let is_blank = !is_json && !continues && ["", "\"\"", "''"].contains(&value.trim_ascii());
            return is_blank.then_some(Slot { range: span, before: "", after: "" });
        }
    }
    if is_json {
        let at = target.first_line_end;
        return (!target.fields.is_empty()).then_some(Slot { range: at..at, before: "\n  ", after: "," });
    }
    let previous = (0..field).rev().find_map(|earlier| counterpart(source, target, earlier));
    let end = previous.map_or(target.first_line_end, |previous| target.fields[previous].range.end);
    let at = end + page[end..].find(['\r', '\n'])?;
    Some(Slot { range: at..at, before: "\n", after: "" })
}
