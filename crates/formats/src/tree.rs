//! A binary tree over a text's words.

use std::fmt::{self, Display};

/// An unlabelled binary tree whose leaves are a text's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    words: Vec<String>,
    spans: Vec<[usize; 2]>,
}

impl Tree {
    /// A tree with an inner node for each span, which is its first word and the one after its last. `None` unless the
    /// spans make one binary tree, and each comes after its children.
    pub fn new(words: Vec<String>, spans: Vec<[usize; 2]>) -> Option<Self> {
        // Where the largest subtree so far that starts at each word ends.
        let mut ends: Vec<Option<usize>> = (1..=words.len()).map(Some).collect();
        for &[start, end] in &spans {
            let middle = (*ends.get(start)?)?;
            ends[start] = Some(ends.get_mut(middle)?.take().filter(|&found| found == end)?);
        }
        (spans.len() + 1 == words.len()).then_some(Self { words, spans })
    }

    /// The leaves, in order.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Each inner node's first word and the one after its last. Children come before their parents.
    pub fn spans(&self) -> &[[usize; 2]] {
        &self.spans
    }
}

/// Writes the tree as `((a b) c)`. A word's own brackets are spelled as in the Penn Treebank.
impl Display for Tree {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut brackets = vec![[0; 2]; self.words.len()];
        for &[start, end] in &self.spans {
            brackets[start][0] += 1;
            brackets[end - 1][1] += 1;
        }
        let shown = self.words.iter().zip(brackets).map(|(word, [opened, closed])| {
            ["(".repeat(opened), word.replace('(', "-LRB-").replace(')', "-RRB-"), ")".repeat(closed)].concat()
        });
        formatter.write_str(&shown.collect::<Vec<_>>().join(" "))
    }
}
