//! Chooses the pairs on which something is tried that is to translate new strings.

use rustc_hash::FxHashSet;

use crate::entry::Entry;
use crate::memory::Memory;

/// The pairs are the most unusual of this many times their number.
const CANDIDATES: usize = 3;

/// Up to `most` of the newest entries that are short, and unlike the others as new strings are. Most pairs of a memory
/// have a near twin in it, from which anything translates well.
///
/// A source that comes twice is never chosen, so leaving an entry out of the memory hides its translation.
pub fn unusual_entries(memory: &Memory, most: usize) -> Vec<&Entry> {
    let is_short = |entry: &&Entry| (15..=150).contains(&entry.source.len()) && !entry.source.contains('\n');
    let is_plain = |entry: &&Entry| entry.plural_form.is_none() && entry.source != entry.target;
    let mut fit = Vec::from_iter(memory.newest().filter(is_short).filter(is_plain));
    // This is the order of `set_aside`, whose first pairs a network of the engine's own has not been trained on.
    fit.sort_by_cached_key(|entry| crc32fast::hash(entry.source.as_bytes()));
    let unique = fit.into_iter().filter(|entry| memory.ranked(entry.request()).len() == 1);
    let mut candidates = Vec::from_iter(unique.take(CANDIDATES * most));
    candidates.sort_by_cached_key(|entry| {
        let matches = memory.index().matches(&memory.source_reader.keys(&entry.source));
        let other = matches.into_iter().find(|&(number, _)| memory.entry(number).source != entry.source);
        other.map_or(0, |(_, similarity)| (1000.0 * similarity) as u32)
    });
    candidates.truncate(most);
    candidates
}

impl Memory {
    /// A memory of the newest pairs, without any that has the source of one of the `held`.
    pub fn without(&self, held: &[&Entry]) -> Self {
        let hidden: FxHashSet<&str> = held.iter().map(|entry| &*entry.source).collect();
        let mut rest = Vec::from_iter(self.newest().filter(|entry| !hidden.contains(&*entry.source)).cloned());
        rest.reverse();
        Self::new(&self.languages, false, rest)
    }
}
