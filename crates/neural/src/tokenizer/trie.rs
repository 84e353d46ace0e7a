//! Finds the pieces that a text starts with, and their scores.

use rustc_hash::FxHashMap;

const ROOT: u32 = 0;

#[derive(Clone, Copy)]
struct Node {
    id: u32,
    /// NaN where no piece ends, which keeps an entry at 16 bytes.
    score: f32,
}

/// The edges sit in one hash table, which builds several times faster than a double array.
pub(super) struct Trie {
    edges: FxHashMap<(u32, char), Node>,
}

impl Trie {
    pub fn with_capacity(pieces: usize) -> Self {
        Self { edges: FxHashMap::with_capacity_and_hasher(2 * pieces, Default::default()) }
    }

    pub fn insert(&mut self, text: &str, score: f32) {
        let mut parent = ROOT;
        for (start, character) in text.char_indices() {
            let fresh = Node { id: self.edges.len() as u32 + 1, score: f32::NAN };
            let node = self.edges.entry((parent, character)).or_insert(fresh);
            if start + character.len_utf8() == text.len() {
                node.score = score;
            }
            parent = node.id;
        }
    }

    /// The length in bytes and the score of each piece that `text` starts with, shortest first.
    pub fn prefixes(&self, text: &str) -> impl Iterator<Item = (usize, f32)> {
        let path = text.char_indices().scan(ROOT, |parent, (start, character)| {
            let node = self.edges.get(&(*parent, character))?;
            *parent = node.id;
            Some((start + character.len_utf8(), node.score))
        });
        path.filter(|(_, score)| !score.is_nan())
    }

    pub fn score(&self, text: &str) -> Option<f32> {
        self.prefixes(text).find(|&(length, _)| length == text.len()).map(|(_, score)| score)
    }
}
