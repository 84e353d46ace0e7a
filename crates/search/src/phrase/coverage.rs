//! Which source words a hypothesis has translated.

use std::ops::Range;

/// The highest distortion limit. All that is covered beyond the first gap then fits in one machine word.
pub const MAX_DISTORTION: usize = 62;

/// A coverage vector, held as a window that starts at the first uncovered word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Coverage {
    /// The first word that is not covered.
    pub gap: usize,
    /// A bit for each word from `gap` on, which is set if the word is covered.
    pub beyond: u64,
}

impl Coverage {
    pub fn has(self, position: usize) -> bool {
        position < self.gap || position - self.gap < 64 && self.beyond >> (position - self.gap) & 1 == 1
    }

    /// The whole run of free words around a free one, which lies at most `MAX_DISTORTION` past the gap.
    pub fn free_around(self, position: usize, len: usize) -> Range<usize> {
        let offset = position - self.gap;
        let below = self.beyond & ((1 << offset) - 1);
        let above = self.beyond >> offset;
        let end = if above == 0 { len } else { position + above.trailing_zeros() as usize };
        self.gap + (u64::BITS - below.leading_zeros()) as usize..end
    }

    /// The coverage with `span` added. The span is free, and either starts at the gap or ends at most `MAX_DISTORTION`
    /// past it.
    pub fn with(self, span: &Range<usize>) -> Self {
        if span.start > self.gap {
            return Self { beyond: self.beyond | ((1 << span.len()) - 1) << (span.start - self.gap), ..self };
        }
        let rest = self.beyond.unbounded_shr(span.len() as u32);
        Self { gap: span.end + rest.trailing_ones() as usize, beyond: rest >> rest.trailing_ones() }
    }
}
