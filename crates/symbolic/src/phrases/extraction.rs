//! The target phrases that one pair's links allow for a source phrase (Och and Ney, 2004).

use std::ops::Range;

use lichen_core::Orientation;

use super::MAX_PAIR_WORDS;

/// How many unlinked words a target phrase may take in at each edge.
const LOOSE_WORDS: usize = 2;
const LONGEST_TARGET: usize = 12;

const UNLINKED: [u8; 2] = [u8::MAX, 0];

/// One pair's word alignment, arranged for phrase extraction.
pub struct PairAlignment<'a> {
    links: &'a [[u8; 2]],
    /// For each target word, the first and the last source word that it is linked to.
    sources: [[u8; 2]; MAX_PAIR_WORDS],
    len: usize,
    /// A bit for each source word that has a link, and one for the end.
    linked: u128,
    source_len: usize,
}

impl<'a> PairAlignment<'a> {
    pub fn new(links: &'a [[u8; 2]], [source_len, len]: [usize; 2]) -> Self {
        let mut sources = [UNLINKED; MAX_PAIR_WORDS];
        let mut linked = 1 << source_len;
        for &[source, target] in links {
            let [first, last] = sources[usize::from(target)];
            sources[usize::from(target)] = [first.min(source), last.max(source)];
            linked |= 1 << source;
        }
        Self { links, sources, len, linked, source_len }
    }

    /// The narrowest target span that has all of a source span's links, if there are any.
    fn projection(&self, span: &Range<usize>) -> Option<Range<usize>> {
        let own = self.links.iter().filter(|link| span.contains(&link[0].into())).map(|link| usize::from(link[1]));
        Some(own.clone().min()?..own.max()? + 1)
    }

    /// The narrowest target span with all of the source span's links, unless it has a link that leads elsewhere.
    pub fn tight(&self, span: &Range<usize>) -> Option<Range<usize>> {
        let ends = |target: usize| self.sources[target].map(usize::from);
        let targets = self.projection(span)?;
        let is_inside = |target: usize| ends(target)[0] >= span.start && ends(target)[1] < span.end;
        let is_whole = targets.clone().all(|target| self.sources[target] == UNLINKED || is_inside(target));
        (is_whole && targets.len() <= LONGEST_TARGET).then_some(targets)
    }

    /// The narrowest source span around `span` that no link leaves, and its target span.
    pub fn closure(&self, mut span: Range<usize>, widest: usize) -> Option<[Range<usize>; 2]> {
        while span.len() <= widest {
            let targets = self.projection(&span)?;
            let wider = self.origin(&targets).map(|from| from.start.min(span.start)..from.end.max(span.end))?;
            if wider == span {
                return Some([span, targets]);
            }
            span = wider;
        }
        None
    }

    /// The source span from the first to the last word that some target words are linked to.
    pub fn origin(&self, targets: &Range<usize>) -> Option<Range<usize>> {
        let [first, last] =
            self.sources[targets.clone()].iter().fold(UNLINKED, |all, one| [all[0].min(one[0]), all[1].max(one[1])]);
        (first <= last).then(|| usize::from(first)..usize::from(last) + 1)
    }

    /// A tight span, and each that adds unlinked words to it.
    pub fn loosened(&self, tight: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let is_free = |&&sources: &&[u8; 2]| sources == UNLINKED;
        let before = self.sources[..tight.start].iter().rev().take(LOOSE_WORDS).take_while(is_free).count();
        let after = self.sources[tight.end..self.len].iter().take(LOOSE_WORDS).take_while(is_free).count();
        (tight.start - before..=tight.start)
            .flat_map(move |start| (tight.end..=tight.end + after).map(move |end| start..end))
    }

    /// The phrase's orientation, and that of what is written after it.
    pub fn orientations(&self, span: &Range<usize>, targets: &Range<usize>) -> [Orientation; 2] {
        // Positions count from 1 here, so that the sentence's edges can stand as words. Unlinked words are passed over.
        let sources = |&ends: &[u8; 2]| (ends != UNLINKED).then(|| usize::from(ends[0]) + 1..usize::from(ends[1]) + 2);
        let start = (u128::BITS - (self.linked & ((1 << span.start) - 1)).leading_zeros()) as usize + 1;
        let own = start..span.end + (self.linked >> span.end).trailing_zeros() as usize + 1;
        let last = self.sources[..targets.start].iter().rev().find_map(sources).unwrap_or(0..1);
        let next =
            self.sources[targets.end..self.len].iter().find_map(sources).unwrap_or(self.source_len + 1..usize::MAX);
        [Orientation::between(&last, &own), Orientation::between(&own, &next)]
    }
}
