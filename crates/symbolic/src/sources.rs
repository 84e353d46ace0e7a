//! For each short run of target stems, the source stems that its last one was aligned to: a phrase table read backwards.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::lists::Lists;
use crate::stem_links::Link;
use crate::stems::{Stem, hash};

/// The lengths of run. The lexicon has the runs of one.
pub(crate) const RUNS: [usize; 2] = [2, 3];

/// Sources kept for a run.
const MOST: usize = 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Sources {
    /// From a run's hash to its list, and how often it occurs.
    runs: FxHashMap<u64, (u32, u32)>,
    lists: Lists<(Stem, u32)>,
    /// For the runs that it lacks. Those that it has include the older counts.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

impl Sources {
    pub fn new(pairs: &[[Vec<Stem>; 2]], links: &Lists<Link>, older: Option<Arc<Self>>) -> Self {
        let mut all: Vec<(u64, Stem)> = Vec::new();
        for (number, [source, target]) in pairs.iter().enumerate() {
            for (position, link) in links.get(number).iter().enumerate() {
                all.extend(
                    RUNS.map(|len| (key(&target[..position], target[position], len), source[usize::from(link.source)])),
                );
            }
        }
        all.sort_unstable();
        let mut runs = FxHashMap::default();
        let mut lists = Lists::default();
        for run in all.chunk_by(|a, b| a.0 == b.0) {
            let mut list: Vec<_> = run.chunk_by(|a, b| a == b).map(|same| (same[0].1, same.len() as u32)).collect();
            let (before, sources) = older.as_ref().map_or((0, &[][..]), |older| older.of_key(run[0].0));
            for &(stem, count) in sources {
                match list.iter_mut().find(|entry| entry.0 == stem) {
                    Some(entry) => entry.1 += count,
                    None => list.push((stem, count)),
                }
            }
            list.sort_by_key(|entry| u32::MAX - entry.1);
            runs.insert(run[0].0, (lists.len() as u32, before + run.len() as u32));
            lists.push(list.into_iter().take(MOST));
        }
        Self { runs, lists, older }
    }

    /// How often the run of `len` that ends in `stem` occurs, and its commonest sources with their counts.
    pub fn of(&self, prefix: &[Stem], stem: Stem, len: usize) -> (u32, &[(Stem, u32)]) {
        self.of_key(key(prefix, stem, len))
    }

    fn of_key(&self, key: u64) -> (u32, &[(Stem, u32)]) {
        let own = self.runs.get(&key).map(|&(list, count)| (count, self.lists.get(list as usize)));
        own.or_else(|| Some(self.older.as_ref()?.of_key(key))).unwrap_or_default()
    }
}

/// Before the first stem stands that of the end.
fn key(prefix: &[Stem], stem: Stem, len: usize) -> u64 {
    hash(std::iter::once(&stem).chain(prefix.iter().rev()).chain(std::iter::repeat(&Stem(0))).take(len))
}
