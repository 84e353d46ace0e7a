//! A source page with drafts in it, from which single blocks can be taken.

use std::collections::BTreeMap;
use std::ops::Range;

use super::blocks::Blocks;
use crate::codes::Part;

/// The character that marks a place while the drafts are put in. No page that can be read has one.
const MARK: char = '\0';

pub(super) struct Drafted {
    text: String,
    /// For each place in the source at which a node or a field begins or ends, that place in `text`.
    places: BTreeMap<usize, usize>,
}

impl Drafted {
    /// Takes a draft for each of the page's passages. The page's plan cannot be written again afterwards.
    pub fn new(page: &mut Blocks, drafts: &[String]) -> Self {
        let ranges = page.tree.nodes.iter().map(|node| &node.range).chain(page.all.iter().map(|block| &block.range));
        let mut edges = Vec::from_iter(ranges.flat_map(|range| [range.start, range.end]));
        edges.sort_unstable();
        edges.dedup();
        for at in edges {
            page.plan.replace(at..at, vec![Part::Written(format!("{MARK}{at}{MARK}"))]);
        }
        let marked = page.plan.written(&Vec::from_iter(drafts.iter().map(|draft| draft.replace(MARK, ""))));
        let mut drafted = Self { text: String::new(), places: BTreeMap::new() };
        let mut stretches = marked.split(MARK);
        while let Some(stretch) = stretches.next() {
            drafted.text += stretch;
            drafted.places.extend(stretches.next().and_then(|at| Some((at.parse().ok()?, drafted.text.len()))));
        }
        drafted
    }

    /// What has become of a `range` of the source, with LF for its line ends and with some further `edits` inside it.
    /// `None` if a draft runs across one of their edges.
    pub fn stretch(&self, range: &Range<usize>, edits: Vec<(Range<usize>, String)>) -> Option<String> {
        let mut text = String::new();
        let mut done = *self.places.get(&range.start)?;
        for (range, replacement) in edits {
            text.extend([self.text.get(done..self.place(range.start)?)?, &replacement]);
            done = self.place(range.end)?;
        }
        text += self.text.get(done..*self.places.get(&range.end)?)?;
        Some(text.replace("\r\n", "\n"))
    }

    /// The place in `text` of an edge, or of the margin before one.
    fn place(&self, at: usize) -> Option<usize> {
        let (edge, place) = self.places.range(at..).next()?;
        place.checked_sub(edge - at)
    }
}
