//! Lays out what a merge adds to a YAML file, where indentation and brackets decide what a text means.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use lichen_core::Result;

use super::{Container, Entry};
use crate::input::newline_of;
use crate::yaml::{Member, Node, Position, Writer, line_end, line_start, parse, skip_comments};

type Edit = (Range<usize>, String);

/// What goes from the source into the existing file. Each entry is known by where it starts in its file.
#[derive(Default)]
pub(super) struct Transfers {
    /// The source's entries whose values replace those of existing ones.
    fills: BTreeMap<usize, usize>,
    /// The source's entries that follow an existing one.
    after: BTreeMap<usize, Vec<usize>>,
    /// The source's entries that go before the first of a collection.
    before: BTreeMap<usize, Vec<usize>>,
    /// The source's entries for a file that has none.
    only: Vec<usize>,
}

impl Transfers {
    pub fn fill(&mut self, source: &Entry, existing: &Entry) {
        self.fills.insert(existing.span.start, source.span.start);
    }

    /// Adds entries after the one that is at `previous` in `existing`, or else before all the others.
    pub fn add(&mut self, entries: &[&Entry], existing: &Container, previous: Option<usize>) {
        let list = match existing.entries.get(previous.unwrap_or(0)) {
            None => &mut self.only,
            // Ruby lets a merge key override the keys before it.
            Some(neighbour) if previous.is_some() || neighbour.span.is_empty() => {
                self.after.entry(neighbour.span.start).or_default()
            }
            Some(first) => self.before.entry(first.span.start).or_default(),
        };
        list.extend(entries.iter().map(|entry| entry.span.start));
    }

    /// The edits to `text`, the existing file at `path`. Those at one place are in the order in which they apply.
    pub fn edits(&self, source: &str, text: &str, path: &Path) -> Result<Vec<Edit>> {
        if self.fills.is_empty() && self.after.is_empty() && self.before.is_empty() && self.only.is_empty() {
            return Ok(Vec::new());
        }
        let source_root = parse(path, source)?;
        let root = parse(path, text)?;
        let sources = by_start(&source_root);
        let existing = by_start(&root);
        let taken = |starts: &[usize]| Vec::from_iter(starts.iter().map(|start| sources[start]));
        let layout = Layout { text, writer: Writer::new(source, text, &root) };

        let mut edits = Vec::from_iter(self.fills.iter().map(|(at, from)| layout.filled(existing[at], sources[from])));
        // A collection and its last member end at one place, and the member's neighbours must come first.
        for (at, starts) in self.after.iter().rev() {
            edits.extend(layout.after(existing[at], taken(starts)));
        }
        edits.extend(self.before.iter().map(|(at, starts)| layout.before(existing[at], taken(starts))));
        if !self.only.is_empty() {
            edits.extend(layout.in_empty_file(&root, taken(&self.only)));
        }
        Ok(edits)
    }
}

/// The members that are written in a tree, by where they start.
fn by_start(root: &Node) -> HashMap<usize, &Member> {
    let mut members = HashMap::new();
    let mut waiting = Vec::from_iter(&root.members);
    while let Some(member) = waiting.pop() {
        members.insert(member.span.start, member);
        if !member.is_alias {
            waiting.extend(&member.node.members);
        }
    }
    members
}

struct Layout<'a> {
    /// The existing file.
    text: &'a str,
    writer: Writer<'a>,
}

impl Layout<'_> {
    /// Gives an existing member the value of the source's. Its anchor and its comments stay.
    fn filled(&self, existing: &Member, source: &Member) -> Edit {
        let node = &existing.node;
        let old = &self.text[existing.value.clone()];
        let own = (!existing.is_alias).then_some(node);
        // Comments may stand between the colon and the value, and after the header of a block scalar.
        let lead_end = own.map_or(existing.value.start, |node| match node.is_block_scalar() {
            true => line_end(self.text, node.span.start),
            false => node.span.start,
        });
        let lead = old[..lead_end - existing.value.start].lines();
        let comments = Vec::from_iter(lead.filter_map(|line| Some(&line[line.find('#')?..]))).join(" ");
        let has_comments = !comments.is_empty() && existing.position != Position::Flow;
        let writer = match has_comments {
            true => self.writer.without_block_scalars(),
            false => self.writer.ending_at(existing.value.end, existing.position),
        };

        let mut value = writer.value(source, existing.position);
        // After a dash, an anchor would be that of the mapping's first key.
        let has_place = existing.key.is_some() || source.node.is_scalar() || source.node.is_flow;
        let anchor = own.and_then(|node| node.anchor.clone()).filter(|_| has_place);
        if let Some(anchor) = anchor.map(|anchor| &self.text[anchor]) {
            value = if value.starts_with([' ', '\r', '\n']) {
                format!(" {anchor}{value}")
            } else {
                format!("{anchor} {value}")
            };
        }
        if has_comments {
            value += &format!(" {comments}");
        }
        let mut range = existing.value.clone();
        // The space of an empty `key: ` would be left at the line's end.
        if range.is_empty() && self.text[range.end..].trim_start_matches(' ').starts_with(['\r', '\n']) {
            range.end = line_end(self.text, range.end);
        }
        (range, value)
    }

    fn after(&self, previous: &Member, members: Vec<&Member>) -> Vec<Edit> {
        let end = previous.span.end;
        let position = previous.position;
        if position != Position::Flow {
            let at = line_end(self.text, end);
            let added = self.writer.ending_at(at, position).members(members, position);
            return vec![(at..at, self.writer.separator(position) + &added)];
        }
        let rest = self.text[end..].trim_start_matches(' ');
        let has_comma = skip_comments(rest).starts_with(',');
        let rest = if has_comma { rest.strip_prefix(',') } else { Some(rest) };
        let ends_line = rest.is_some_and(|rest| rest.trim_start_matches(' ').starts_with(['#', '\r', '\n']));
        let Some(start) = line_start(self.text, previous.span.start).filter(|_| ends_line) else {
            return vec![(end..end, format!(", {}", self.writer.members(members, position)))];
        };
        // Each member has a line of its own here.
        let margin = self.writer.separator(Position::Block(previous.span.start - start));
        let lines =
            Vec::from_iter(members.into_iter().map(|one| margin.clone() + &self.writer.members([one], position)));
        let at = line_end(self.text, end);
        let (own_comma, last_comma) = if has_comma { ("", ",") } else { (",", "") };
        vec![(end..end, own_comma.to_owned()), (at..at, lines.join(",") + last_comma)]
    }

    fn before(&self, first: &Member, members: Vec<&Member>) -> Edit {
        // The comment above the first member is its own, unless it heads the file.
        let comment = first.lines_above(self.text).filter(|lines| lines.start > 0 && !lines.is_empty());
        match (first.position, comment) {
            (Position::Block(column), Some(Range { start, .. })) => {
                let writer = self.writer.ending_at(self.text[..start - 1].trim_end_matches('\r').len(), first.position);
                let added = writer.members(members, first.position);
                (start..start, [&" ".repeat(column), &added, newline_of(self.text)].concat())
            }
            (position, _) => {
                let start = first.span.start;
                (start..start, self.writer.members(members, position) + &self.writer.separator(position))
            }
        }
    }

    /// Adds members to a file that has only comments, a null or a pair of brackets.
    fn in_empty_file(&self, root: &Node, members: Vec<&Member>) -> [Edit; 2] {
        let newline = newline_of(self.text);
        let kept = [&self.text[..root.span.start], &self.text[root.span.end..]].concat();
        let is_bare = kept.trim_ascii().is_empty();
        let start = if is_bare || kept.ends_with('\n') { "" } else { newline };
        let end = self.text.len();
        [
            (if is_bare { 0..end } else { root.span.clone() }, String::new()),
            (end..end, [start, &self.writer.members(members, Position::Block(0)), newline].concat()),
        ]
    }
}
