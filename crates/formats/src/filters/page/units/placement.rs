//! Where in a translation the blocks go that it lacks.

use super::blocks::Blocks;
use super::pairing::Pairing;
use super::tree::{ROOT, TEXT, Tree};

/// A node of the source, and the node of the translation that stands for it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Counterparts {
    pub source: usize,
    pub target: usize,
}

/// A place between two children of one element. It has neither neighbour if the translation has no body.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub previous: Option<Counterparts>,
    pub next: Option<Counterparts>,
}

/// The outermost node of the source that the translation lacks all of, and its place there.
pub(super) struct Absent {
    pub node: usize,
    pub place: Place,
}

/// All that can be added to a translation, in the source's order. What has no clear place is left out.
pub(super) fn absent_nodes(source: &Blocks, target: &Blocks, pairing: &Pairing) -> Vec<Absent> {
    let tree = &source.tree;
    let mut found = Vec::new();
    let mut waiting = Vec::from_iter(tree.nodes[ROOT].children.iter().rev().copied());
    while let Some(at) = waiting.pop() {
        let node = &tree.nodes[at];
        if !node.leaves.clone().all(|leaf| pairing.is_absent[leaf]) {
            waiting.extend(node.children.iter().rev());
        } else if !node.is_head && !node.is_frame() && !node.leaves.clone().any(|leaf| source.node(leaf).is_unbalanced)
        {
            found.extend(place(tree, &target.tree, pairing, at).map(|place| Absent { node: at, place }));
        }
    }
    found
}

fn place(source: &Tree, target: &Tree, pairing: &Pairing, at: usize) -> Option<Place> {
    let node = &source.nodes[at];
    if target.nodes[ROOT].children.is_empty() {
        return Some(Place { previous: None, next: None });
    }
    let parent = &source.nodes[node.parent];
    let before = pairing.anchors.range(..node.leaves.start).next_back();
    let after = pairing.anchors.range(node.leaves.end..).next();
    let sibling = |anchor: Option<(&usize, &usize)>, other: Option<(&usize, &usize)>| {
        let (&source_leaf, &target_leaf) = anchor.filter(|(leaf, _)| parent.leaves.contains(leaf))?;
        let found = Counterparts {
            source: source.ancestor(source.leaves[source_leaf], node.depth)?,
            target: target.ancestor(target.leaves[target_leaf], node.depth)?,
        };
        let counterpart = &target.nodes[found.target];
        // The translator may have made one element of the two that the node is between.
        let holds_both = other.is_some_and(|(_, leaf)| counterpart.leaves.contains(leaf));
        (target.nodes[counterpart.parent].path == parent.path && !holds_both).then_some(found)
    };
    let previous = sibling(before, after);
    let next = sibling(after, before).filter(|next| !target.nodes[next.target].is_head);
    let neighbours = [previous, next].into_iter().flatten();
    // In HTML, nothing would keep two stretches of bare text apart.
    let would_merge = !source.is_markdown
        && node.name == TEXT
        && neighbours.clone().any(|neighbour| target.nodes[neighbour.target].name == TEXT);
    // The translation may have the element already, with nothing in it.
    let beside = [previous.and_then(|one| target.next(one.target)), next.and_then(|one| target.previous(one.target))];
    let is_emptied =
        beside.into_iter().flatten().any(|at| target.nodes[at].path == node.path && target.nodes[at].leaves.is_empty());
    (neighbours.count() > 0 && !would_merge && !is_emptied).then_some(Place { previous, next })
}
