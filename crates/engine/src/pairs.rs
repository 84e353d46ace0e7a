//! A memory's sentences, and those that are set aside to tune on.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::memory::Entry;
use crate::message::Habits;

/// Fewer dev pairs make weights that are worse than the defaults.
pub const FEWEST_TO_TUNE: usize = 100;
const MOST_SET_ASIDE: usize = 1000;

/// A source and its translation.
pub type Texts<'a> = [Cow<'a, str>; 2];

pub fn sentences(entries: &[Entry], habits: Habits, tokenized: bool) -> Vec<Texts<'_>> {
    if tokenized {
        return entries.iter().map(|entry| [&entry.source, &entry.target].map(Cow::from)).collect();
    }
    let segments = entries.par_iter().flat_map_iter(|entry| habits.segments(&entry.source, &entry.target));
    segments.map(|(source, target)| [source.into(), target.into()]).collect()
}

/// Up to a tenth of the pairs, or none if that is too few. One whose source comes twice would be an exact match, so it
/// teaches nothing.
///
/// The texts alone decide which and in what order, so that a part added to an engine later is tuned on pairs that its
/// network has not seen.
pub fn set_aside<'a>(texts: &[Texts<'a>]) -> Vec<Texts<'a>> {
    let mut counts: FxHashMap<&str, u32> = FxHashMap::default();
    texts.iter().for_each(|pair| *counts.entry(&pair[0]).or_default() += 1);
    let is_fit = |pair: &&Texts| pair.iter().all(|side| (10..=400).contains(&side.len())) && counts[&*pair[0]] == 1;
    let mut fit: Vec<_> = texts.iter().filter(is_fit).collect();
    fit.sort_by_cached_key(|pair| crc32fast::hash(pair[0].as_bytes()));
    fit.truncate(MOST_SET_ASIDE.min(texts.len() / 10));
    if fit.len() < FEWEST_TO_TUNE { Vec::new() } else { fit.into_iter().cloned().collect() }
}
