//! For each short phrase of target stems, the source stems that its last one was aligned to.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::lists::Lists;
use crate::stem_links::Link;
use crate::stems::{Stem, hash};

/// The lengths of target phrase that are counted. The lexicon has those of one stem.
pub(crate) const PHRASE_LENGTHS: [usize; 2] = [2, 3];

/// The most source stems that are kept for a phrase.
const MOST: usize = 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct InversePhraseTable {
    /// For each phrase's hash, the number of its list and how often the phrase occurs.
    phrases: FxHashMap<u64, (u32, u32)>,
    lists: Lists<(Stem, u32)>,
    /// An older layer, for the phrases that this one lacks. Those that this one has include the older counts.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

impl InversePhraseTable {
    pub fn new(pairs: &[[Vec<Stem>; 2]], links: &Lists<Link>, older: Option<Arc<Self>>) -> Self {
        let mut all: Vec<(u64, Stem)> = Vec::new();
        for (number, [source, target]) in pairs.iter().enumerate() {
            for (position, link) in links.get(number).iter().enumerate() {
                all.extend(
                    PHRASE_LENGTHS
                        .map(|len| (key(&target[..position], target[position], len), source[usize::from(link.source)])),
                );
            }
        }
        all.sort_unstable();
        let mut phrases = FxHashMap::default();
        let mut lists = Lists::default();
        for phrase in all.chunk_by(|a, b| a.0 == b.0) {
            let mut list: Vec<_> = phrase.chunk_by(|a, b| a == b).map(|same| (same[0].1, same.len() as u32)).collect();
            let (before, sources) = older.as_ref().map_or((0, &[][..]), |older| older.of_key(phrase[0].0));
            for &(stem, count) in sources {
                match list.iter_mut().find(|entry| entry.0 == stem) {
                    Some(entry) => entry.1 += count,
                    None => list.push((stem, count)),
                }
            }
            list.sort_by_key(|entry| u32::MAX - entry.1);
            phrases.insert(phrase[0].0, (lists.len() as u32, before + phrase.len() as u32));
            lists.push(list.into_iter().take(MOST));
        }
        Self { phrases, lists, older }
    }

    /// How often the phrase of `len` that ends in `stem` occurs, and its commonest sources with their counts.
    pub fn of(&self, prefix: &[Stem], stem: Stem, len: usize) -> (u32, &[(Stem, u32)]) {
        self.of_key(key(prefix, stem, len))
    }

    fn of_key(&self, key: u64) -> (u32, &[(Stem, u32)]) {
        let own = self.phrases.get(&key).map(|&(list, count)| (count, self.lists.get(list as usize)));
        own.or_else(|| Some(self.older.as_ref()?.of_key(key))).unwrap_or_default()
    }
}

/// The hash of the `len` stems that end in `stem`. Before the first stem of a sentence stands that of the end.
fn key(prefix: &[Stem], stem: Stem, len: usize) -> u64 {
    hash(std::iter::once(&stem).chain(prefix.iter().rev()).chain(std::iter::repeat(&Stem(0))).take(len))
}
