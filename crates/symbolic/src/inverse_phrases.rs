//! For each short phrase of target stems, the source stems that its last one was aligned to.

use std::sync::Arc;

use lichen_mapped::{ListSpool, Lists, Map};
use serde::{Deserialize, Serialize};

use crate::stem_links::Link;
use crate::stems::{Stem, hash};

/// The lengths of target phrase that are counted. The lexicon has those of one stem.
pub(crate) const PHRASE_LENGTHS: [usize; 2] = [2, 3];

/// The most source stems that are kept for a phrase.
const MOST: usize = 10;
/// About the most occurrences of phrases that are in memory while a table is counted.
const PART: usize = 8 << 20;

/// A source stem, and how often a phrase was aligned to it.
#[derive(Clone, Copy, Serialize, Deserialize, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Source(pub Stem, pub u32);

#[derive(Serialize, Deserialize)]
pub(crate) struct InversePhraseTable {
    /// For each phrase's hash, the number of its list and how often the phrase occurs.
    phrases: Map<u64, [u32; 2]>,
    lists: Lists<Source>,
    /// An older layer, for the phrases that this one lacks. Those that this one has include the older counts.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

impl InversePhraseTable {
    pub fn new([sources, targets]: &[Lists<Stem>; 2], links: &Lists<Link>, older: Option<Arc<Self>>) -> Self {
        let mut lists = ListSpool::default();
        let phrases = Map::in_parts(PHRASE_LENGTHS.len() * targets.total() / PART + 1, |is_in_part| {
            let mut all: Vec<(u64, Stem)> = Vec::new();
            for ((source, target), links) in sources.iter().zip(targets.iter()).zip(links.iter()) {
                for (position, link) in links.iter().enumerate() {
                    let keys = PHRASE_LENGTHS.map(|len| key(&target[..position], target[position], len));
                    all.extend(
                        keys.into_iter()
                            .filter(|&key| is_in_part(key))
                            .map(|key| (key, source[usize::from(link.source)])),
                    );
                }
            }
            all.sort_unstable();
            let mut list = Vec::new();
            let of_phrase = |phrase: &[(u64, Stem)]| {
                list.clear();
                list.extend(phrase.chunk_by(|a, b| a == b).map(|same| Source(same[0].1, same.len() as u32)));
                let (before, sources) = older.as_ref().map_or((0, &[][..]), |older| older.of_key(phrase[0].0));
                for &source in sources {
                    match list.iter_mut().find(|entry| entry.0 == source.0) {
                        Some(entry) => entry.1 += source.1,
                        None => list.push(source),
                    }
                }
                list.sort_by_key(|entry| u32::MAX - entry.1);
                (phrase[0].0, [lists.push(&list[..list.len().min(MOST)]), before + phrase.len() as u32])
            };
            all.chunk_by(|a, b| a.0 == b.0).map(of_phrase).collect()
        });
        Self { phrases, lists: lists.finish(), older }
    }

    /// How often the phrase of `len` that ends in `stem` occurs, and its commonest sources with their counts.
    pub fn of(&self, prefix: &[Stem], stem: Stem, len: usize) -> (u32, &[Source]) {
        self.of_key(key(prefix, stem, len))
    }

    fn of_key(&self, key: u64) -> (u32, &[Source]) {
        let own = self.phrases.get(key).map(|[list, count]| (count, self.lists.get(list as usize)));
        own.or_else(|| Some(self.older.as_ref()?.of_key(key))).unwrap_or_default()
    }
}

/// The hash of the `len` stems that end in `stem`. Before the first stem of a sentence stands that of the end.
fn key(prefix: &[Stem], stem: Stem, len: usize) -> u64 {
    hash(std::iter::once(&stem).chain(prefix.iter().rev()).chain(std::iter::repeat(&Stem(0))).take(len))
}
