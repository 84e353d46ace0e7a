//! Indexes a large corpus a segment at a time, in this process or in others, and merges the segments.

use lichen_core::{Result, Word};
use lichen_mapped::{ListSpool, Lists, release_spilled, spill};
use serde::{Deserialize, Serialize};

use super::SuffixArrayTable;
use crate::align::Lexicon;
use crate::phrases::suffixes::SuffixArray;
use crate::sharding::{Sharding, Work};

/// About the most words in a segment, on both sides together.
const MAX_WORDS: usize = if cfg!(test) { 2000 } else { 3 << 20 };

/// A pair of sentences as word ids, and its links.
pub(super) type LinkedPair<'a> = ([&'a [u32]; 2], &'a [[u32; 2]]);

/// Aligned pairs, as a table stores them.
#[derive(Serialize, Deserialize)]
pub(crate) struct AlignedPairs {
    pub(super) sides: [Lists<Word>; 2],
    pub(super) links: Lists<[u8; 2]>,
}

impl<'a> FromIterator<LinkedPair<'a>> for AlignedPairs {
    fn from_iter<I: IntoIterator<Item = LinkedPair<'a>>>(pairs: I) -> Self {
        let mut sides = <[ListSpool<Word>; 2]>::default();
        let mut links = ListSpool::default();
        for (pair, own) in pairs {
            sides.iter_mut().zip(pair).for_each(|(side, words)| _ = side.push(bytemuck::cast_slice(words)));
            links.push(&Vec::from_iter(own.iter().map(|link| link.map(|position| position as u8))));
        }
        release_spilled();
        Self { sides: sides.map(ListSpool::finish), links: links.finish() }
    }
}

impl SuffixArrayTable {
    /// The table that [`Self::new`] would make, in memory that does not grow with the corpus. If it has several segments,
    /// any workers build them.
    pub fn in_segments<'a>(
        mut pairs: impl Iterator<Item = LinkedPair<'a>> + Clone,
        sharding: Option<&Sharding>,
    ) -> Result<Self> {
        let sizes = Vec::from_iter(pairs.clone().map(|([source, target], _)| source.len() + target.len()));
        let runs = crate::runs::even(sizes.iter().copied(), MAX_WORDS);
        if runs.len() == 1 {
            return Ok(Self::new(pairs, None));
        }
        let shards = runs.into_iter().map(|run| AlignedPairs::from_iter(pairs.by_ref().take(run.len())));
        let segments = match sharding {
            Some(sharding) => sharding.run(Work::PhraseTable, shards)?,
            None => Vec::from_iter(shards.map(|shard| spill(&Self::of_pairs(shard, None)))),
        };
        Ok(Self::merged(&segments))
    }

    /// The table of the pairs of several in turn, none of which has an older layer.
    fn merged(all: &[Self]) -> Self {
        let sides = [0, 1].map(|side| SuffixArray::merged(&Vec::from_iter(all.iter().map(|one| &*one.sides[side]))));
        let lexicon = Lexicon::merged(&Vec::from_iter(all.iter().map(|one| &*one.lexicon)));
        Self::of(sides, Lists::concatenated(all.iter().map(|one| &one.links)), lexicon, None)
    }
}
