//! Which queries attend to which keys, in a batch without padding.

use super::Segments;

/// Which query rows attend to which key rows. Scores and weights are `[query rows, heads × longest]`, with zeros where
/// there is no key.
#[derive(Clone)]
pub struct AttentionMask {
    /// The query rows of each sequence.
    pub queries: Segments,
    /// The key rows of each sequence.
    pub keys: Segments,
    /// The number of attention heads.
    pub heads: usize,
    /// Whether a query sees only the keys up to its own place.
    pub is_causal: bool,
    /// The most keys that any sequence has.
    pub longest: usize,
}

/// The shape of a tensor's block for one sequence and head: `[queries, size]`, `[keys, size]` or `[queries, keys]`.
#[derive(Clone, Copy, PartialEq)]
pub enum Block {
    Queries,
    Keys,
    Weights,
}

impl AttentionMask {
    /// A mask in which each segment of `queries` attends to the same segment of `keys`.
    pub fn new(queries: &Segments, keys: &Segments, heads: usize, is_causal: bool) -> Self {
        assert_eq!(queries.count(), keys.count());
        let longest = keys.ranges().map(|keys| keys.len()).max().unwrap_or(1);
        Self { queries: queries.clone(), keys: keys.clone(), heads, is_causal, longest }
    }

    /// For each query row, its position in its sequence and the number of keys that it sees.
    pub fn visible_keys(&self) -> Vec<[usize; 2]> {
        let pairs = self.queries.ranges().zip(self.keys.ranges());
        let visible = |at: usize, keys: usize| [at, if self.is_causal { at + 1 } else { keys }];
        pairs.flat_map(|(queries, keys)| (0..queries.len()).map(move |at| visible(at, keys.len()))).collect()
    }
}
