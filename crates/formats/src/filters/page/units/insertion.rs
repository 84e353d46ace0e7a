//! Lays out new blocks among those of a translation, with its indentation, its list markers and its blank lines.

use std::ops::Range;

use super::placement::{Counterparts, Place};
use super::tree::Tree;
use crate::filters::page::structure::{BULLET_ITEM, NUMBERED_ITEM};

/// A node of the source, and its text with drafts in it.
pub(super) struct Addition {
    pub node: usize,
    pub text: String,
}

/// The indentation of a block in the source, and that of its counterpart in the translation.
#[derive(Default)]
pub(super) struct Margins {
    from: String,
    to: String,
}

impl Margins {
    pub fn new(source: &Tree, target: &Tree, nodes: Counterparts) -> Self {
        let margin = |tree: &Tree, at: usize| {
            let node = &tree.nodes[at];
            let is_indented_code =
                tree.is_markdown && node.name == "pre" && !tree.text[node.range.start..].starts_with(['`', '~', '<']);
            tree.margin(at).filter(|_| !is_indented_code)
        };
        let both = margin(source, nodes.source).zip(margin(target, nodes.target));
        both.map_or_else(Self::default, |(from, to)| Self { from, to })
    }

    /// A stretch of the source, with each line after the first moved to the translation's margin.
    pub fn moved(&self, text: &str, is_markdown: bool) -> String {
        // In HTML, the indentation inside these elements is their content.
        if !is_markdown && (text.contains("<pre") || text.contains("<textarea")) {
            return text.to_owned();
        }
        let mut lines = text.split('\n');
        let first = lines.next().unwrap_or_default().to_owned();
        let moved =
            |line: &str| if line == self.from.trim_end() { self.to.trim_end().to_owned() } else { self.line(line) };
        lines.fold(first, |text, line| text + "\n" + &moved(line))
    }

    fn line(&self, line: &str) -> String {
        line.strip_prefix(&self.from).map_or_else(|| line.to_owned(), |rest| [&self.to, rest].concat())
    }
}

/// One place in a translation at which blocks are added.
pub(super) struct Insertion<'a> {
    source: &'a Tree<'a>,
    target: &'a Tree<'a>,
    place: Place,
    /// The translation's node before the place.
    left: Option<usize>,
    /// The translation's node after the place.
    right: Option<usize>,
    margins: Margins,
}

impl<'a> Insertion<'a> {
    /// `is_copy` says for each block of the translation whether it quotes the source.
    pub fn new(source: &'a Tree<'a>, target: &'a Tree<'a>, place: Place, is_copy: &[bool]) -> Self {
        let mut left = place.previous.map(|previous| previous.target);
        // A quotation of the original stays with its translation, and a comment with the line that it ends.
        while let Some(at) = left
            && let Some(next) = target.next(at).filter(|&next| place.next.is_none_or(|anchor| anchor.target != next))
            && let leaves = target.nodes[next].leaves.clone()
            && (!leaves.is_empty() && is_copy[leaves].iter().all(|&is| is)
                || target.breaks(at, next) == 0
                    && target.next(next).is_some_and(|after| target.breaks(next, after) > 0))
        {
            left = Some(next);
        }
        let right = left.map_or(place.next.map(|next| next.target), |left| target.next(left));
        let margins = place.previous.or(place.next).map(|nodes| Margins::new(source, target, nodes));
        Self { source, target, place, left, right, margins: margins.unwrap_or_default() }
    }

    /// The edit that adds some nodes, which are in order. Its line ends are LF.
    pub fn edit(&self, additions: &[Addition]) -> (Range<usize>, String) {
        let first = additions[0].node;
        let last = additions[additions.len() - 1].node;
        let mut text = self.restyled(&additions[0]);
        for (previous, addition) in additions.iter().zip(&additions[1..]) {
            let breaks = self.breaks_in_source(previous.node, addition.node);
            text.extend([self.space_before(addition.node, breaks), self.restyled(addition)]);
        }

        let page = self.target.text;
        let before = self.left.map_or(0, |left| self.breaks_beside(left, self.place.previous, first));
        let after = self.right.map_or(0, |right| self.breaks_beside(right, self.place.next, last));
        let present = self.left.zip(self.right).map(|(left, right)| self.target.breaks(left, right));
        let blank_lines = |count: usize| format!("\n{}", self.margin(last).trim_end()).repeat(count);
        let (at, text) = match (self.left, self.right) {
            // The space that is there already serves on the side that it suits.
            (Some(left), _) if present.is_none_or(|present| present <= after || present < before) => {
                let end = self.target.nodes[left].range.end;
                let rest = page[end..].trim_start_matches([' ', '\t']);
                let at = if rest.starts_with(['\r', '\n']) { page.len() - rest.len() } else { end };
                let padding = blank_lines(after.saturating_sub(present.unwrap_or(after)));
                (at, self.space_before(first, before) + &text + &padding)
            }
            (_, Some(right)) => match self.target.line_start(right).filter(|_| after > 0) {
                Some(at) => (at, self.margin(first) + &text + &blank_lines(after - 1) + "\n"),
                None => (self.target.nodes[right].range.start, text + &self.space_before(last, after)),
            },
            _ => (page.len(), space_at_end(page) + &text + "\n"),
        };
        (at..at, text)
    }

    /// A new node's text, with the margin and the list marker of its neighbours.
    fn restyled(&self, addition: &Addition) -> String {
        let mut text = self.margins.moved(&addition.text, self.source.is_markdown);
        if let Some(item) = self.neighbour_like(addition.node) {
            // Another bullet, or `)` for `.`, would begin another list.
            let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
            let model = &self.target.text[self.target.nodes[item].range.clone()];
            let at = digits(&text);
            if let Some(mark) = model.get(digits(model)..=digits(model)).filter(|_| text.get(at..=at).is_some()) {
                text.replace_range(at..=at, mark);
            }
        }
        text
    }

    /// If a new node is an item of a Markdown list, an item of its kind beside the place.
    fn neighbour_like(&self, node: usize) -> Option<usize> {
        let name = &*self.source.nodes[node].name;
        let mut neighbours = [self.left, self.right].into_iter().flatten();
        neighbours
            .find(|&at| self.target.nodes[at].name == name)
            .filter(|_| [BULLET_ITEM, NUMBERED_ITEM].contains(&name))
    }

    /// How many line breaks part the items of the list that a new node joins, if it has two.
    fn breaks_in_list(&self, node: usize) -> Option<usize> {
        let item = self.neighbour_like(node)?;
        let is_item = |&at: &usize| self.target.nodes[at].name == self.target.nodes[item].name;
        let before = self.target.previous(item).filter(is_item).map(|previous| self.target.breaks(previous, item));
        before.or_else(|| self.target.next(item).filter(is_item).map(|next| self.target.breaks(item, next)))
    }

    /// How many line breaks go between two children of one element of the source, when those between are left out.
    fn breaks_in_source(&self, first: usize, last: usize) -> usize {
        let nodes = &self.source.nodes;
        let between = &nodes[nodes[first].parent].children[nodes[first].place..=nodes[last].place];
        let most = between.windows(2).map(|pair| self.source.breaks(pair[0], pair[1])).max().unwrap_or(0);
        if !self.source.is_markdown {
            most
        } else if nodes[nodes[first].parent].name == "table" {
            most.min(1)
        } else if nodes[first].name == nodes[last].name && [BULLET_ITEM, NUMBERED_ITEM].contains(&&*nodes[first].name) {
            self.breaks_in_list(first).unwrap_or(most)
        } else if between.len() > 2 {
            most.max(2)
        } else {
            most
        }
    }

    /// How many line breaks go between a new node and a `neighbour` in the translation, which may be the `anchor`.
    fn breaks_beside(&self, neighbour: usize, anchor: Option<Counterparts>, node: usize) -> usize {
        let name = &self.target.nodes[neighbour].name;
        let Some(anchor) = anchor.filter(|one| one.target == neighbour && self.source.nodes[one.source].name == *name)
        else {
            let is_alike = *name == self.source.nodes[node].name;
            return match self.source.is_markdown {
                false => usize::from(self.source.line_start(node).is_some()),
                true if is_alike && name == "tr" => 1,
                true => self.breaks_in_list(node).filter(|_| is_alike).unwrap_or(2),
            };
        };
        self.breaks_in_source(anchor.source.min(node), anchor.source.max(node))
    }

    fn margin(&self, node: usize) -> String {
        self.source.margin(node).map_or(self.margins.to.clone(), |margin| self.margins.line(&margin))
    }

    /// The white space before a new node, with some line breaks in it.
    fn space_before(&self, node: usize, breaks: usize) -> String {
        if breaks == 0 {
            let before = &self.source.text[..self.source.nodes[node].range.start];
            return before[before.trim_end_matches([' ', '\t']).len()..].to_owned();
        }
        let margin = self.margin(node);
        format!("\n{}", margin.trim_end()).repeat(breaks - 1) + "\n" + &margin
    }
}

/// The line breaks that a page needs to end in a blank line.
pub(super) fn space_at_end(page: &str) -> String {
    "\n".repeat(2usize.saturating_sub(page[page.trim_ascii_end().len()..].matches('\n').count()))
}
