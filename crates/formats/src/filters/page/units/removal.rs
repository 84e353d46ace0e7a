//! Takes blocks out of a page, with their blank lines and with the elements that held nothing else.

use std::ops::Range;

use super::tree::{TEXT, Tree};

/// What becomes of a block. An element has the greatest fate of those in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    /// The block goes only if the element that holds it does.
    Follows,
    Goes,
    Stays,
}

/// The edits that remove what goes from inside a node, in order. `fate` is asked for each leaf by its place.
pub(super) fn removals(tree: &Tree, node: usize, fate: &impl Fn(usize) -> Fate) -> Vec<(Range<usize>, String)> {
    let goes = |&at: &usize| {
        let node = &tree.nodes[at];
        !node.is_head && !node.is_frame() && node.leaves.clone().map(fate).max() == Some(Fate::Goes)
    };
    let children = Vec::from_iter(tree.nodes[node].children.iter().map(|child| (*child, goes(child))));
    let mut edits = Vec::new();
    for run in children.chunk_by(|a, b| a.1 && b.1) {
        match run[0] {
            (first, true) => edits.push(removal(tree, first, run[run.len() - 1].0)),
            (child, false) => edits.extend(removals(tree, child, fate)),
        }
    }
    edits
}

/// The edit that removes some neighbouring nodes, and the narrower of the spaces before and after them.
fn removal(tree: &Tree, first: usize, last: usize) -> (Range<usize>, String) {
    let start = |node: usize| tree.nodes[node].range.start;
    let end = |node: usize| tree.nodes[node].range.end;
    let up_to = |next: usize| match (tree.line_start(first), tree.line_start(next)) {
        (Some(from), Some(to)) => from..to,
        _ => start(first)..start(next),
    };
    match (tree.previous(first), tree.next(last)) {
        (None, None) => (start(first)..end(last), String::new()),
        (None, Some(next)) => (up_to(next), String::new()),
        (Some(previous), Some(next)) if tree.breaks(previous, first) > tree.breaks(last, next) => {
            (up_to(next), String::new())
        }
        (Some(previous), next) => {
            // A paragraph that followed a heading directly would run on from what is before the heading.
            let would_run_on =
                |&next: &usize| tree.is_markdown && tree.nodes[next].name == TEXT && tree.breaks(last, next) == 1;
            let blank_line = next.filter(would_run_on).and_then(|next| tree.margin(next));
            (end(previous)..end(last), blank_line.map_or(String::new(), |margin| format!("\n{}", margin.trim_end())))
        }
    }
}
