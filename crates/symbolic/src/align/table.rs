//! The translation table of both directions: a small hash table for each source word.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Bitext;

/// The entry for one source word and one target word.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cell {
    pub target: u32,
    /// The target's probability given the source, and the reverse.
    pub probabilities: [f32; 2],
    /// How alike the two words are spelled, from 0 to 1.
    pub similarity: f32,
}

/// The probability for two words that were never seen together, or have been dropped.
pub const UNSEEN: f32 = 1e-7;
const EMPTY: Cell = Cell { target: u32::MAX, probabilities: [UNSEEN; 2], similarity: 0.0 };

#[derive(Serialize, Deserialize)]
pub struct Table {
    /// For each source word, its first slot and one less than its number of slots, which is a power of two.
    rows: Vec<[u32; 2]>,
    /// The hash tables of all rows, end to end. Slot 0 is empty, and is the row of every word that has no other.
    pub slots: Vec<Cell>,
}

impl Table {
    /// A cell for each two words that come together. `start` is given their numbers and their Dice coefficient.
    pub fn of(bitext: &Bitext, start: impl Fn([u32; 2], f32) -> Option<([f32; 2], f32)> + Sync) -> Self {
        let target_frequency = bitext.postings(1);
        let target_frequency: Vec<f32> =
            (0..bitext.words).map(|word| target_frequency.get(word).len() as f32).collect();
        let postings = bitext.postings(0);
        // For each target word: the pairs that it shares with the source word, and the last of them.
        let row = |together: &mut Vec<[u32; 2]>, source: usize| {
            let mut targets = Vec::new();
            for &pair in postings.get(source) {
                for &target in bitext.sides[1].get(pair as usize) {
                    let [count, last] = together[target as usize];
                    targets.extend((count == 0).then_some(target));
                    together[target as usize] = [count + u32::from(count == 0 || last != pair), pair];
                }
            }
            let cell = |target: u32| {
                let count = std::mem::take(&mut together[target as usize][0]) as f32;
                let dice = 2.0 * count / (postings.get(source).len() as f32 + target_frequency[target as usize] + 1.0);
                start([source as u32, target], dice).map(|(probabilities, similarity)| Cell {
                    target,
                    probabilities,
                    similarity,
                })
            };
            targets.into_iter().filter_map(cell).collect::<Vec<_>>()
        };
        let sources = (0..bitext.words).into_par_iter().with_min_len(bitext.words / 64 + 1);
        Self::from_rows(sources.map_init(|| vec![[0; 2]; bitext.words], row).collect::<Vec<_>>())
    }

    pub fn from_rows(rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        let mut table = Self { rows: Vec::new(), slots: vec![EMPTY] };
        for (source, cells) in (0..).zip(rows) {
            let size = if cells.is_empty() { 0 } else { (cells.len() * 4 / 3 + 1).next_power_of_two() };
            let first = u32::try_from(table.slots.len() + size).expect("a table that fits in memory") - size as u32;
            table.rows.push(if size == 0 { [0; 2] } else { [first, size as u32 - 1] });
            table.slots.resize(table.slots.len() + size, EMPTY);
            for cell in cells {
                let slot = table.slot(table.row(source), cell.target);
                table.slots[slot as usize] = cell;
            }
        }
        table
    }

    pub fn sources(&self) -> u32 {
        self.rows.len() as u32
    }

    pub fn row(&self, source: u32) -> [u32; 2] {
        self.rows.get(source as usize).copied().unwrap_or_default()
    }

    /// The target's slot, or an empty one.
    #[inline]
    pub fn slot(&self, [first, mask]: [u32; 2], target: u32) -> u32 {
        let mut at = target.wrapping_mul(0x9e37_79b9) >> 8;
        loop {
            let found = self.slots[(first + (at & mask)) as usize].target;
            if (found == target) | (found == EMPTY.target) {
                return first + (at & mask);
            }
            at += 1;
        }
    }

    /// A source word's slots that are in use.
    pub fn cells(&self, source: u32) -> impl Iterator<Item = (usize, Cell)> {
        let [first, mask] = self.row(source).map(|number| number as usize);
        (first..=first + mask).map(|slot| (slot, self.slots[slot])).filter(|entry| entry.1.target != EMPTY.target)
    }
}
