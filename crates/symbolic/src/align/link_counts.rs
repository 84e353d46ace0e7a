//! How often each two words are linked.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Lexicon {
    counts: FxHashMap<[u32; 2], u32>,
    /// For each side and word: its links, and the times that it had none.
    totals: [Vec<[u32; 2]>; 2],
    /// For each side, the words that had none.
    unlinked: [u32; 2],
}

impl Lexicon {
    pub fn add(&mut self, pair: [&[u32]; 2], links: &[[u32; 2]]) {
        links
            .iter()
            .for_each(|&[i, j]| *self.counts.entry([pair[0][i as usize], pair[1][j as usize]]).or_default() += 1);
        for (side, totals) in self.totals.iter_mut().enumerate() {
            let mut own = vec![0; pair[side].len()];
            links.iter().for_each(|link| own[link[side] as usize] += 1);
            for (&word, own) in pair[side].iter().zip(own) {
                totals.resize(totals.len().max(word as usize + 1), [0; 2]);
                totals[word as usize][usize::from(own == 0)] += own.max(1);
                self.unlinked[side] += u32::from(own == 0);
            }
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = ([u32; 2], u32)> {
        self.counts.iter().map(|(&words, &count)| (words, count))
    }

    /// For two words that have been linked: the target's chance given the source, and the reverse. Having no link is
    /// one of the outcomes.
    pub fn chances(&self, words: [u32; 2]) -> [f32; 2] {
        let total = |side: usize| self.totals[side][words[side] as usize].iter().sum::<u32>();
        [0, 1].map(|side| self.counts[&words] as f32 / total(side) as f32)
    }

    /// A word's share of those on its side that had no link.
    pub fn unlinked_share(&self, side: usize, word: u32) -> f32 {
        self.totals[side][word as usize][1].max(1) as f32 / self.unlinked[side].max(1) as f32
    }
}
