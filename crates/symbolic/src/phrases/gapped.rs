//! The rule with gaps that one pair's links allow for some source words (Chiang, 2007).
//!
//! There is at most one. It has a gap at an edge only if the translation of its words would otherwise be interrupted by
//! that of others, since the phrases and their orientations already say the rest.

use std::ops::Range;

use lichen_core::{Pattern, Word};
use smallvec::SmallVec;

use super::extraction::PairAlignment;

pub const MOST_GAPS: usize = 2;
const MOST_TARGET_WORDS: usize = 12;

/// A short list with an entry for each chunk, gap or piece of a rule.
pub type ChunkVec<T> = SmallVec<[T; MOST_GAPS + 1]>;

/// The shape of a rule within one sentence pair.
#[derive(Debug, PartialEq)]
pub struct GappedRule {
    /// The gaps in the order that they are written, numbered as in a `Pattern`.
    pub gaps: ChunkVec<usize>,
    /// The target words before the first gap, and after each.
    pub pieces: ChunkVec<Range<usize>>,
}

impl GappedRule {
    pub fn new(linked: &PairAlignment, chunks: &[Range<usize>]) -> Option<Self> {
        let [span, targets] = linked.closure(chunks[0].start..chunks[chunks.len() - 1].end, Pattern::MAX_SPAN)?;
        let starts = std::iter::once(span.start).chain(chunks.iter().map(|chunk| chunk.end));
        let ends = chunks.iter().map(|chunk| chunk.start).chain([span.end]);
        let words = starts.zip(ends).map(|(start, end)| start..end).enumerate().filter(|gap| !gap.1.is_empty());
        if !(1..=MOST_GAPS).contains(&words.clone().count()) {
            return None;
        }
        let mut gaps: ChunkVec<_> =
            words.map(|(gap, words)| Some((gap, linked.tight(&words)?))).collect::<Option<_>>()?;
        gaps.sort_unstable_by_key(|gap| gap.1.start);
        let starts = std::iter::once(targets.start).chain(gaps.iter().map(|gap| gap.1.end));
        let ends = gaps.iter().map(|gap| gap.1.start).chain([targets.end]);
        let pieces: ChunkVec<_> = starts.zip(ends).map(|(start, end)| start..end).collect();
        let is_fit = pieces.iter().map(Range::len).sum::<usize>() <= MOST_TARGET_WORDS
            && pieces.iter().any(|piece| linked.origin(piece).is_some());
        is_fit.then(|| Self { gaps: gaps.iter().map(|gap| gap.0).collect(), pieces })
    }
}

/// Where some chunks of words are in a sentence, each as near as a gap allows to the one whose place is known.
pub fn around(sentence: &[Word], chunks: &[&[Word]], known: usize, start: usize) -> Option<ChunkVec<Range<usize>>> {
    let own = start..start + chunks[known].len();
    let near = &sentence[..sentence.len().min(start + Pattern::MAX_SPAN)];
    let is_at = |chunk: &[Word], at: usize| near[at] == chunk[0] && near[at..].starts_with(chunk);
    let mut found: ChunkVec<_> = SmallVec::new();
    let mut edge = start;
    for chunk in chunks[..known].iter().rev() {
        edge = (own.end.saturating_sub(Pattern::MAX_SPAN)..edge.saturating_sub(chunk.len()))
            .rfind(|&at| is_at(chunk, at))?;
        found.insert(0, edge..edge + chunk.len());
    }
    edge = own.end;
    found.push(own);
    for chunk in &chunks[known + 1..] {
        edge = (edge + 1..near.len()).find(|&at| is_at(chunk, at))? + chunk.len();
        found.push(edge - chunk.len()..edge);
    }
    Some(found)
}
