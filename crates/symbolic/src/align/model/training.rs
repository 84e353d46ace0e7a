//! Trains an aligner by expectation and maximisation.

use rayon::prelude::*;

use super::super::fertility::{self, FERTILITIES, Fertility};
use super::super::jumps::{self, JumpCounts, Jumps, Leanings, bucket};
use super::super::table::{Cell, Table, UNSEEN};
use super::super::{Bitext, normalize};
use super::{Aligner, Recipe, Stage};

/// A posterior below this adds nothing to the counts, so the table thins out as the model sharpens.
const NEGLIGIBLE: f32 = 0.002;

/// Pairs in one thread's task.
const TASK: usize = 64;

/// The counts of older pairs, to which those of the bitext are added.
pub struct Known<'a> {
    /// How often each of two words accounted for the other.
    pub counts: &'a (dyn Fn([u32; 2]) -> [f32; 2] + Sync),
    /// For each side and word: how often it came, and its share of the words that had no link.
    pub totals: [Vec<f32>; 2],
    pub unlinked: [Vec<f32>; 2],
}

/// What some pairs add to the counts.
#[derive(Default)]
struct Expected {
    cells: Vec<(u32, [f32; 2])>,
    /// For each direction: words and their chances of coming from no word, words and their fertilities, and jumps.
    nulls: [Vec<(u32, f32)>; 2],
    fertilities: [Vec<(u32, usize)>; 2],
    /// Each jump, with the word that it leads to and any word before that.
    jumps: [Vec<(usize, u32, Option<u32>)>; 2],
}

struct Counts {
    /// For each of the table's slots.
    cells: Vec<[f32; 2]>,
    nulls: [Vec<f32>; 2],
    fertilities: [Vec<Fertility>; 2],
    jumps: [JumpCounts; 2],
    leanings: [Vec<Leanings>; 2],
}

impl Aligner {
    /// `likeness` says how alike two words are spelled, from 0 to 1. `on_round` is shown, after each round, every two
    /// words with how often each accounted for the other.
    pub fn train(
        bitext: &Bitext,
        recipe: Recipe,
        known: Option<&Known>,
        likeness: impl Fn([u32; 2]) -> f32 + Sync,
        mut on_round: impl FnMut(&mut dyn Iterator<Item = ([u32; 2], [f32; 2])>),
    ) -> Self {
        // Starting from how surely two words come together saves rounds.
        let start = |words: [u32; 2], dice: f32| {
            let likeness = likeness(words);
            let own = 0.1 * dice * dice + 1e-5;
            let chances = known.map_or([own; 2], |Known { counts, totals, .. }| {
                let counts = counts(words);
                [0, 1].map(|side| (own + counts[side]) / (1.0 + totals[side][words[side] as usize]))
            });
            Some((chances.map(|chance| chance + recipe.likeness * likeness), likeness))
        };
        let table = Table::of(bitext, start);
        let stages = recipe.stages.clone();
        let nulls =
            [1, 0].map(|side| known.map_or_else(|| vec![1e-3; bitext.words], |known| known.unlinked[side].clone()));
        let (jumps, leanings, fertilities) = Default::default();
        let mut aligner = Self { recipe, table, nulls, jumps, leanings, fertilities };
        for (round, stage) in (1..).zip(stages) {
            let counts = aligner.count(bitext, stage, round);
            let table = &aligner.table;
            let cells = &counts.cells;
            let row = |source| table.cells(source).map(move |(slot, cell)| ([source, cell.target], cells[slot]));
            on_round(&mut (0..table.sources()).flat_map(row));
            aligner.maximize(counts, stage, known);
        }
        aligner
    }

    /// Expectations are found in parallel and summed in order, so the result is the same on any number of threads.
    fn count(&self, bitext: &Bitext, stage: Stage, round: usize) -> Counts {
        let mut counts = Counts {
            cells: vec![[0.0; 2]; self.table.slots.len()],
            nulls: [0, 1].map(|_| vec![0.0; bitext.words]),
            fertilities: [0, 1]
                .map(|_| vec![Fertility::default(); if stage == Stage::Fertility { bitext.words } else { 0 }]),
            jumps: Default::default(),
            leanings: [0, 1]
                .map(|_| vec![Leanings::default(); if self.learns_jumps(stage) { bitext.words } else { 0 }]),
        };
        let task = |first: usize| {
            let pairs = (first..bitext.len().min(first + TASK)).map(|number| bitext.pair(number));
            let mut expected = Expected::default();
            pairs
                .filter(|pair| pair.iter().all(|side| !side.is_empty()))
                .for_each(|pair| self.gather(pair, stage, round, &mut expected));
            expected
        };
        let firsts: Vec<usize> = (0..bitext.len()).step_by(TASK).collect();
        let mut done: Vec<Expected> = Vec::new();
        for firsts in firsts.chunks(8 * rayon::current_num_threads()).chain([&[][..]]) {
            let add = || done.iter().for_each(|expected| counts.add(expected));
            done = rayon::join(add, || firsts.par_iter().copied().map(task).collect()).1;
        }
        counts
    }

    fn gather(&self, pair: [&[u32]; 2], stage: Stage, round: usize, expected: &mut Expected) {
        let (slots, both) = self.expect(pair, stage, round);
        for (i, (backward, slots)) in both[1].rows().zip(slots.chunks_exact(pair[1].len())).enumerate() {
            let forward = both[0].grid[i..].iter().step_by(pair[0].len());
            let first = expected.cells.len();
            expected.cells.resize(first + slots.len(), Default::default());
            let mut end = first;
            for ((&forward, &backward), &slot) in forward.zip(backward).zip(slots) {
                expected.cells[end] = (slot, [forward, backward]);
                end += usize::from(forward + backward > NEGLIGIBLE);
            }
            expected.cells.truncate(end);
        }
        for (direction, found) in both.iter().enumerate() {
            expected.nulls[direction].extend(pair[1 - direction].iter().copied().zip(found.nulls.iter().copied()));
            if self.learns_jumps(stage) {
                let mut last = 0;
                let mut used = vec![0; pair[direction].len()];
                let rows = pair[1 - direction];
                for (row, column) in found.best().enumerate().filter_map(|(row, best)| Some((row, best?))) {
                    expected.jumps[direction].push((bucket(last, column + 1), rows[row], rows[..row].last().copied()));
                    last = column + 1;
                    used[column] = used[column] + 1;
                }
                let words = pair[direction].iter().copied().zip(used);
                expected.fertilities[direction].extend(words.filter(|_| stage == Stage::Fertility));
            }
        }
    }

    fn learns_jumps(&self, stage: Stage) -> bool {
        self.recipe.learns_jumps && matches!(stage, Stage::Jumps | Stage::Fertility)
    }

    fn maximize(&mut self, counts: Counts, stage: Stage, known: Option<&Known>) {
        let mut totals = [0, 1].map(|_| vec![0.5; counts.nulls[0].len()]);
        for (totals, older) in totals.iter_mut().zip(known.into_iter().flat_map(|known| &known.totals)) {
            totals.iter_mut().zip(older).for_each(|(total, &older)| *total += f64::from(older));
        }
        for source in 0..self.table.sources() {
            for (slot, cell) in self.table.cells(source) {
                totals[0][source as usize] += f64::from(counts.cells[slot][0]);
                totals[1][cell.target as usize] += f64::from(counts.cells[slot][1]);
            }
        }
        let weight = |count: f32| if self.recipe.is_sparse { exp_digamma(count + 0.01) } else { count };
        let row = |source: u32| {
            let estimate = |(slot, cell): (usize, Cell)| {
                let count = counts.cells[slot];
                let words = [source, cell.target];
                let older = known.map_or([0.0; 2], |known| (known.counts)(words));
                let chance =
                    |side: usize| weight(count[side] + older[side]) / totals[side][words[side] as usize] as f32;
                let chances = [0, 1].map(|side| chance(side) + self.recipe.likeness * cell.likeness + UNSEEN);
                (count != [0.0; 2]).then_some(Cell { chances, ..cell })
            };
            self.table.cells(source).filter_map(estimate).collect::<Vec<_>>()
        };
        self.table = Table::from_rows((0..self.table.sources()).into_par_iter().map(row).collect::<Vec<_>>());
        if known.is_some() {
            return;
        }
        self.nulls = counts.nulls;
        for nulls in &mut self.nulls {
            nulls.iter_mut().for_each(|null| *null += 0.01);
            normalize(nulls);
        }
        if self.learns_jumps(stage) {
            self.jumps = counts.jumps.each_ref().map(Jumps::estimated);
            let of_words =
                |side: usize| counts.leanings[side].iter().map(move |word| jumps::leanings(word, &counts.jumps[side]));
            self.leanings = [0, 1].map(|side| of_words(side).collect());
        }
        self.fertilities = counts.fertilities.map(|words| words.iter().map(fertility::estimated).collect());
    }
}

impl Counts {
    fn add(&mut self, expected: &Expected) {
        for &(slot, [forward, backward]) in &expected.cells {
            let count = &mut self.cells[slot as usize];
            *count = [count[0] + forward, count[1] + backward];
        }
        for direction in 0..2 {
            expected.nulls[direction].iter().for_each(|&(word, chance)| self.nulls[direction][word as usize] += chance);
            for &(word, fertility) in &expected.fertilities[direction] {
                self.fertilities[direction][word as usize][fertility.min(FERTILITIES - 1)] += 1.0;
            }
            for &(jump, word, before) in &expected.jumps[direction] {
                self.jumps[direction][jump] += 1.0;
                self.leanings[direction][word as usize][0][jump] += 1.0;
                before.into_iter().for_each(|before| self.leanings[direction][before as usize][1][jump] += 1.0);
            }
        }
    }
}

/// About `count - 0.5` for a large count, and far less than the count for a small one.
fn exp_digamma(count: f32) -> f32 {
    let shifted = count + 1.5;
    (shifted + (24.0 * shifted).recip()) * (-count.recip() - (count + 1.0).recip()).exp()
}

#[test]
fn digamma_has_its_known_values() {
    // Minus Euler's constant at 1, and that less twice the logarithm of 2 at a half.
    for (count, digamma) in [(1.0, -0.577_216), (0.5, -1.963_51), (10.0, 2.251_753)] {
        assert!((exp_digamma(count).ln() - digamma).abs() < 1e-3);
    }
}
