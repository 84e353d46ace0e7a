//! Finds the pieces that a text starts with, and their scores.

use rustc_hash::FxHashMap;

/// Each piece's score, in a hash map. Trying each length is a little slower than walking a trie, but a trie is slow to
/// build, and every start pays for that.
pub(super) struct Scores {
    scores: FxHashMap<Box<str>, f32>,
    /// The length of the longest piece, in characters.
    longest: usize,
}

impl Scores {
    pub fn with_capacity(pieces: usize) -> Self {
        Self { scores: FxHashMap::with_capacity_and_hasher(pieces, Default::default()), longest: 0 }
    }

    pub fn insert(&mut self, text: &str, score: f32) {
        self.scores.insert(text.into(), score);
        self.longest = self.longest.max(text.chars().count());
    }

    /// The length in bytes and the score of each piece that `text` starts with, shortest first.
    pub fn prefixes(&self, text: &str) -> impl Iterator<Item = (usize, f32)> {
        let ends = text.char_indices().take(self.longest).map(|(start, character)| start + character.len_utf8());
        ends.filter_map(|end| Some((end, self.score(&text[..end])?)))
    }

    pub fn score(&self, text: &str) -> Option<f32> {
        self.scores.get(text).copied()
    }
}
