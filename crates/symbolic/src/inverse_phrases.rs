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
    pub fn new([sources, targets]: &[Lists<Stem>; 2], links: &Lists<Link>) -> Self {
        let mut all: Vec<(u64, Stem)> = Vec::with_capacity(PHRASE_LENGTHS.len() * targets.total());
        for ((source, target), links) in sources.iter().zip(targets.iter()).zip(links.iter()) {
            for (position, link) in links.iter().enumerate() {
                let keys = PHRASE_LENGTHS.map(|len| key(&target[..position], target[position], len));
                all.extend(keys.map(|key| (key, source[usize::from(link.source)])));
            }
        }
        all.sort_unstable();
        let mut lists = ListSpool::default();
        let mut list = Vec::new();
        let of_phrase = |phrase: &[(u64, Stem)]| {
            list.splice(.., phrase.chunk_by(|a, b| a == b).map(|same| Source(same[0].1, same.len() as u32)));
            (phrase[0].0, [lists.push(commonest(&mut list)), phrase.len() as u32])
        };
        Self { phrases: all.chunk_by(|a, b| a.0 == b.0).map(of_phrase).collect(), lists: lists.finish(), older: None }
    }

    /// The table of the counts of several, none of which has an older layer, as a layer on `older`.
    pub fn merged(all: &[&Self], older: Option<Arc<Self>>) -> Self {
        let mut lists = ListSpool::default();
        let mut list = Vec::<Source>::new();
        let phrases = Map::merged(&Vec::from_iter(all.iter().map(|one| &one.phrases)), |key, found| {
            let own = found.iter().map(|&(table, [list, count])| (count, all[table].lists.get(list as usize)));
            let mut total = 0;
            list.clear();
            for (count, sources) in own.chain(older.as_ref().map(|older| older.of_key(key))) {
                total += count;
                for &source in sources {
                    match list.iter_mut().find(|entry| entry.0 == source.0) {
                        Some(entry) => entry.1 += source.1,
                        None => list.push(source),
                    }
                }
            }
            [lists.push(commonest(&mut list)), total]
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

fn commonest(sources: &mut [Source]) -> &[Source] {
    sources.sort_by_key(|source| u32::MAX - source.1);
    &sources[..sources.len().min(MOST)]
}

/// The hash of the `len` stems that end in `stem`. Before the first stem of a sentence stands that of the end.
fn key(prefix: &[Stem], stem: Stem, len: usize) -> u64 {
    hash(std::iter::once(&stem).chain(prefix.iter().rev()).chain(std::iter::repeat(&Stem(0))).take(len))
}
