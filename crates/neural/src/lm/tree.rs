//! The hierarchy of an output layer: a word's probability is a product of choices, each within a group of nodes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A hierarchical softmax's tree. The words are the first nodes. Each group but the last, the root, is a node too.
pub(super) struct Tree {
    pub groups: Vec<Vec<u32>>,
    /// Each node's group, and its place there.
    places: Vec<[u32; 2]>,
    /// The total count of the words under each node.
    pub counts: Vec<u64>,
}

impl Tree {
    /// Builds a Huffman tree, so that common words are few choices away.
    pub fn new(counts: &[u64], arity: usize) -> Self {
        let mut tree = Self { groups: Vec::new(), places: vec![[0; 2]; counts.len()], counts: counts.into() };
        let mut loose: BinaryHeap<_> = counts.iter().copied().zip(0u32..).map(Reverse).collect();
        // Only the first group, of the rarest words, is not full.
        let mut size = (counts.len() - 2) % (arity - 1) + 2;
        loop {
            let mut group: Vec<u32> = std::iter::from_fn(|| loose.pop()).take(size).map(|node| node.0.1).collect();
            group.sort_unstable();
            (0..).zip(&group).for_each(|(at, &node)| tree.places[node as usize] = [tree.groups.len() as u32, at]);
            let count = group.iter().map(|&node| tree.counts[node as usize]).sum();
            tree.groups.push(group);
            if loose.is_empty() {
                return tree;
            }
            loose.push(Reverse((count, tree.places.len() as u32)));
            tree.places.push([0; 2]);
            tree.counts.push(count);
            size = arity;
        }
    }

    /// The group and the place of each choice, from the word up.
    pub fn path(&self, word: u32) -> impl Iterator<Item = [u32; 2]> {
        let words = self.places.len() + 1 - self.groups.len();
        std::iter::successors(Some(self.places[word as usize]), move |place| {
            self.places.get(words + place[0] as usize).copied()
        })
    }
}
