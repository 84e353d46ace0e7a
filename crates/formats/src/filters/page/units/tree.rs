//! A page's body as a tree. Its leaves are the page's blocks, and the other nodes are the elements that hold them.

use std::iter::Peekable;
use std::ops::Range;

use crate::filters::page::masks::overlapping;
use crate::filters::page::structure::{Region, Shape, Structure};

/// The node of the whole body.
pub(super) const ROOT: usize = 0;
/// The name of a leaf that is no element: a paragraph, or the text directly inside a list item or a pair of tags.
pub(super) const TEXT: &str = "text";
/// The depth at which an element is taken whole.
const MAX_DEPTH: usize = 64;
/// The longest margin that is looked for before a node.
const MAX_MARGIN: usize = 400;

pub(super) struct Node {
    pub name: String,
    pub range: Range<usize>,
    pub parent: usize,
    pub depth: usize,
    pub children: Vec<usize>,
    /// The node's place among its parent's children.
    pub place: usize,
    /// The places of the leaves under the node, in [`Tree::leaves`].
    pub leaves: Range<usize>,
    /// A checksum of the names of the node and of all that hold it.
    pub path: u32,
    /// Whether the node comes and goes only with its parent, as a table's header and a start tag with a title do.
    pub is_head: bool,
    /// Whether the node has half of a pair of tags in it, so that it can be neither added nor removed.
    pub is_unbalanced: bool,
}

pub(super) struct Tree<'a> {
    pub text: &'a str,
    pub is_markdown: bool,
    pub nodes: Vec<Node>,
    /// The nodes of the blocks, in the page's order.
    pub leaves: Vec<usize>,
}

impl<'a> Tree<'a> {
    /// `passages` has the places at which the page's passages start, in order.
    pub fn new(text: &'a str, structure: Structure, passages: &[usize]) -> Self {
        let Structure { mut regions, mut cuts, mut sentences, mut stray_tags, is_markdown, front_matter, .. } =
            structure;
        let mut starts = cuts.clone();
        starts.extend(regions.iter().filter(|one| one.shape != Shape::Inline).map(|one| one.range.start));
        starts.sort_unstable();
        cuts.sort_unstable();
        regions.retain(|one| one.shape != Shape::Inline || !within(&starts, &one.inside).is_empty());
        // A link may hold a block and then end in the middle of a sentence, which cannot be cut there.
        sentences.sort_by_key(|sentence| sentence.start);
        regions.retain(|one| {
            let tags = [one.range.start..one.inside.start, one.inside.end..one.range.end];
            let is_in_sentence = |tag: &Range<usize>| !overlapping(&sentences, tag, |sentence| sentence).is_empty();
            let cuts_sentence = one.shape == Shape::Inline && tags.iter().any(is_in_sentence);
            stray_tags.extend(tags.into_iter().filter(|_| cuts_sentence));
            !cuts_sentence
        });
        regions.sort_by_key(|one| (one.range.start, std::cmp::Reverse(one.range.end), one.shape == Shape::Leaf));

        let mut builder = Builder {
            tree: Self { text, is_markdown, nodes: Vec::new(), leaves: Vec::new() },
            regions: regions.into_iter().peekable(),
            cuts,
            passages,
            stray_tags: &mut stray_tags,
        };
        let body = front_matter.end..text.len();
        builder.add_node(ROOT, String::new(), body.clone());
        builder.fill(ROOT, body, false);
        let mut tree = builder.tree;
        for tag in stray_tags {
            let rest = &tree.leaves[tree.leaves.partition_point(|&leaf| tree.nodes[leaf].range.end <= tag.start)..];
            for &leaf in &rest[..rest.partition_point(|&leaf| tree.nodes[leaf].range.start < tag.end)] {
                tree.nodes[leaf].is_unbalanced = true;
            }
        }
        tree
    }

    /// The node at `depth` that holds a node, or is that node. `None` if the node is not as deep.
    pub fn ancestor(&self, node: usize, depth: usize) -> Option<usize> {
        let mut ancestors = std::iter::successors(Some(node), |&at| (at != ROOT).then(|| self.nodes[at].parent));
        ancestors.find(|&at| self.nodes[at].depth == depth)
    }

    /// The depth of the innermost node that holds two leaves, which are given by their places.
    pub fn shared_depth(&self, leaf: usize, other: usize) -> usize {
        let mut node = &self.nodes[self.leaves[leaf]];
        while !node.leaves.contains(&other) {
            node = &self.nodes[node.parent];
        }
        node.depth
    }

    pub fn previous(&self, node: usize) -> Option<usize> {
        Some(self.nodes[self.nodes[node].parent].children[self.nodes[node].place.checked_sub(1)?])
    }

    pub fn next(&self, node: usize) -> Option<usize> {
        self.nodes[self.nodes[node].parent].children.get(self.nodes[node].place + 1).copied()
    }

    /// How many line breaks there are between a node and a later one that is next to it.
    pub fn breaks(&self, node: usize, next: usize) -> usize {
        self.text[self.nodes[node].range.end..self.nodes[next].range.start].matches('\n').count()
    }

    /// Where a node's line starts, if there is only indentation before the node, or the marks of a quotation.
    pub fn line_start(&self, node: usize) -> Option<usize> {
        let start = self.nodes[node].range.start;
        self.margin(node).filter(|margin| self.text[..start].ends_with(margin)).map(|margin| start - margin.len())
    }

    /// What a line needs at its start to stand under a node. `None` if the node follows something else on its line.
    pub fn margin(&self, node: usize) -> Option<String> {
        let before = &self.text[..self.nodes[node].range.start];
        let marks: &[u8] = if self.is_markdown { b" \t>-+*:.)0123456789" } else { b" \t" };
        let length = before.bytes().rev().take(MAX_MARGIN).take_while(|byte| marks.contains(byte)).count();
        let (before, margin) = before.split_at(before.len() - length);
        let blanked = margin.chars().map(|c| if c == '\t' || c == '>' { c } else { ' ' });
        (before.is_empty() || before.ends_with('\n')).then(|| blanked.collect())
    }
}

impl Node {
    /// Whether a page has only one such element, which is never added or removed.
    pub fn is_frame(&self) -> bool {
        ["", "body", "head", "html"].contains(&&*self.name)
    }
}

/// Those of some ordered places that are in a range, or at its end.
fn within<'a>(places: &'a [usize], range: &Range<usize>) -> &'a [usize] {
    let rest = &places[places.partition_point(|&at| at < range.start)..];
    &rest[..rest.partition_point(|&at| at <= range.end)]
}

struct Builder<'a, 'b> {
    tree: Tree<'a>,
    regions: Peekable<std::vec::IntoIter<Region>>,
    cuts: Vec<usize>,
    passages: &'b [usize],
    stray_tags: &'b mut Vec<Range<usize>>,
}

impl Builder<'_, '_> {
    /// Adds the children of a node, whose content is at `inside`.
    fn fill(&mut self, parent: usize, inside: Range<usize>, is_quoted: bool) {
        let mut done = inside.start;
        while let Some(mut region) = self.regions.next_if(|region| region.range.start < inside.end) {
            let has_end_tag = region.inside.end < region.range.end;
            if region.range.end <= done || region.range.is_empty() {
                continue;
            }
            if region.range.start < done
                || region.inside.start > inside.end
                || has_end_tag && region.range.end > inside.end
            {
                self.stray_tags.extend([region.range.start..region.inside.start, region.inside.end..region.range.end]);
                continue;
            }
            if !has_end_tag {
                let end = self.tree.text[..region.range.end.min(inside.end)].trim_ascii_end().len();
                region.range.end = end.max(region.inside.start);
                region.inside.end = region.range.end;
            }
            self.add_texts(parent, done..region.range.start, is_quoted);
            done = region.range.end;
            self.add_region(parent, region, is_quoted);
        }
        self.add_texts(parent, done..inside.end, is_quoted);
        self.tree.nodes[parent].leaves.end = self.tree.leaves.len();
    }

    fn add_region(&mut self, parent: usize, Region { name, shape, range, inside }: Region, is_quoted: bool) {
        if shape == Shape::Leaf || self.tree.nodes[parent].depth == MAX_DEPTH {
            self.add_leaf(parent, name, range);
            return;
        }
        let node = self.add_node(parent, name.clone(), range.clone());
        let start_tag = range.start..inside.start;
        if within(self.passages, &start_tag).first().is_some_and(|&at| at < start_tag.end) {
            let head = self.add_leaf(node, format!("<{name}>"), start_tag);
            self.tree.nodes[head].is_head = true;
        }
        self.fill(node, inside, is_quoted || shape == Shape::Quoted);
        let nodes = &mut self.tree.nodes;
        if let Some(&first) = nodes[node].children.first().filter(|_| shape == Shape::Indented) {
            nodes[first].is_head = true;
        }
        // A row of plain cells is one block, as in Markdown, but a table may also lay out a whole page.
        let is_plain = |cell: &Node| [TEXT, "td", "th"].contains(&&*cell.name) || cell.is_head;
        if name == "tr" && nodes[node + 1..].iter().all(is_plain) {
            let first = nodes[node].leaves.start;
            nodes.truncate(node + 1);
            nodes[node].children.clear();
            nodes[node].leaves.end = first + 1;
            self.tree.leaves.splice(first.., [node]);
        }
    }

    /// Adds a leaf for each paragraph in a stretch that has no element.
    fn add_texts(&mut self, parent: usize, range: Range<usize>, is_quoted: bool) {
        let page = self.tree.text;
        let is_margin = |c: char| c.is_ascii_whitespace() || is_quoted && c == '>';
        let edges = [&[range.start], within(&self.cuts, &range), &[range.end]].concat();
        for (&start, &end) in edges.iter().zip(&edges[1..]) {
            let start = end - page[start..end].trim_start_matches(is_margin).len();
            let last = start + page[start..end].trim_end_matches(is_margin).len();
            // A `>` on the last line of the text ends a tag.
            let rest_of_line = page[last..end].split('\n').next().unwrap_or("");
            if start < end {
                self.add_leaf(parent, TEXT.to_owned(), start..last + rest_of_line.trim_ascii_end().len());
            }
        }
    }

    fn add_leaf(&mut self, parent: usize, name: String, range: Range<usize>) -> usize {
        let node = self.add_node(parent, name, range);
        self.tree.leaves.push(node);
        self.tree.nodes[node].leaves.end += 1;
        node
    }

    fn add_node(&mut self, parent: usize, name: String, range: Range<usize>) -> usize {
        let Tree { nodes, leaves, .. } = &mut self.tree;
        let number = nodes.len();
        let above = nodes.get(parent);
        let mut path = crc32fast::Hasher::new_with_initial(above.map_or(0, |above| above.path));
        path.update(name.as_bytes());
        let node = Node {
            name,
            range,
            parent,
            depth: above.map_or(0, |above| above.depth + 1),
            children: Vec::new(),
            place: above.map_or(0, |above| above.children.len()),
            leaves: leaves.len()..leaves.len(),
            path: path.finalize(),
            is_head: false,
            is_unbalanced: false,
        };
        if let Some(above) = nodes.get_mut(parent) {
            above.children.push(number);
        }
        nodes.push(node);
        number
    }
}
