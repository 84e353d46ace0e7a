//! Trains an aligner by expectation maximisation.

use rayon::prelude::*;

use super::super::fertility::{self, FERTILITIES, Fertility};
use super::super::hmm::{self, JumpCounts, JumpFactors, Jumps, bucket};
use super::super::table::{Cell, Table, UNSEEN};
use super::super::{Bitext, normalize};
use super::{Aligner, AlignerSettings, Stage};

/// The posterior below which a link adds nothing to the counts, so that the table thins out as the model sharpens.
const NEGLIGIBLE: f32 = 0.002;

/// How many pairs are in one thread's task.
const TASK: usize = 64;

/// The counts of older pairs, to which those of the bitext are added.
pub struct PriorCounts<'a> {
    /// How often each of two words accounted for the other.
    pub counts: &'a (dyn Fn([u32; 2]) -> [f32; 2] + Sync),
    /// For each side and word, how often the word occurred.
    pub totals: [Vec<f32>; 2],
    /// For each side and word, its share of the occurrences that had no link.
    pub unlinked: [Vec<f32>; 2],
}

/// What some pairs add to the counts.
#[derive(Default)]
struct ExpectedCounts {
    cells: Vec<(u32, [f32; 2])>,
    /// For each direction, words and their probabilities of coming from the null word.
    nulls: [Vec<(u32, f32)>; 2],
    fertilities: [Vec<(u32, usize)>; 2],
    /// Each jump, with the word that it leads to and any word before that.
    jumps: [Vec<(usize, u32, Option<u32>)>; 2],
}

struct Counts {
    /// The expected counts in both directions, for each of the table's slots.
    cells: Vec<[f32; 2]>,
    nulls: [Vec<f32>; 2],
    fertilities: [Vec<Fertility>; 2],
    jumps: [JumpCounts; 2],
    jump_factors: [Vec<JumpFactors>; 2],
}

impl Aligner {
    /// Trains both directions at once. `similarity` says how alike two words are spelled, from 0 to 1. After each
    /// round, `on_round` is shown every two words with how often each accounted for the other.
    pub fn train(
        bitext: &Bitext,
        settings: AlignerSettings,
        prior_counts: Option<&PriorCounts>,
        similarity: impl Fn([u32; 2]) -> f32 + Sync,
        mut on_round: impl FnMut(&mut dyn Iterator<Item = ([u32; 2], [f32; 2])>),
    ) -> Self {
        // Starting from how surely two words come together saves rounds.
        let start = |words: [u32; 2], dice: f32| {
            let similarity = similarity(words);
            let own = 0.1 * dice * dice + 1e-5;
            let probabilities = prior_counts.map_or([own; 2], |PriorCounts { counts, totals, .. }| {
                let counts = counts(words);
                [0, 1].map(|side| (own + counts[side]) / (1.0 + totals[side][words[side] as usize]))
            });
            Some((probabilities.map(|probability| probability + settings.similarity * similarity), similarity))
        };
        let table = Table::of(bitext, start);
        let stages = settings.stages.clone();
        let nulls = [1, 0].map(|side| {
            prior_counts.map_or_else(|| vec![1e-3; bitext.words], |prior_counts| prior_counts.unlinked[side].clone())
        });

        let mut aligner = Self {
            settings,
            table,
            nulls,
            jumps: Default::default(),
            jump_factors: Default::default(),
            fertilities: Default::default(),
        };
        for (round, stage) in (1..).zip(stages) {
            let counts = aligner.count(bitext, stage, round);
            let table = &aligner.table;
            let cells = &counts.cells;
            let row = |source| table.cells(source).map(move |(slot, cell)| ([source, cell.target], cells[slot]));
            on_round(&mut (0..table.sources()).flat_map(row));
            aligner.maximize(counts, stage, prior_counts);
        }
        aligner
    }

    /// The E-step. Expectations are found in parallel and summed in order, so the result is the same on any number of
    /// threads.
    fn count(&self, bitext: &Bitext, stage: Stage, round: usize) -> Counts {
        let mut counts = Counts {
            cells: vec![[0.0; 2]; self.table.slots.len()],
            nulls: [0, 1].map(|_| vec![0.0; bitext.words]),
            fertilities: [0, 1]
                .map(|_| vec![Fertility::default(); if stage == Stage::Fertility { bitext.words } else { 0 }]),
            jumps: Default::default(),
            jump_factors: [0, 1]
                .map(|_| vec![JumpFactors::default(); if self.learns_jumps(stage) { bitext.words } else { 0 }]),
        };
        let task = |first: usize| {
            let mut expected = ExpectedCounts::default();
            for number in first..bitext.len().min(first + TASK) {
                let pair = bitext.pair(number);
                if pair.iter().all(|side| !side.is_empty()) {
                    self.gather(pair, bitext.link_prior(number), stage, round, &mut expected);
                }
            }
            expected
        };
        let firsts: Vec<usize> = (0..bitext.len()).step_by(TASK).collect();
        let mut done: Vec<ExpectedCounts> = Vec::new();
        for firsts in firsts.chunks(8 * rayon::current_num_threads()).chain([&[][..]]) {
            let add = || done.iter().for_each(|expected| counts.add(expected));
            done = rayon::join(add, || firsts.par_iter().copied().map(task).collect()).1;
        }
        counts
    }

    fn gather(&self, pair: [&[u32]; 2], prior: &[f32], stage: Stage, round: usize, expected: &mut ExpectedCounts) {
        let (slots, both) = self.expect(pair, prior, stage, round);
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
                    used[column] += 1;
                }
                let words = pair[direction].iter().copied().zip(used);
                expected.fertilities[direction].extend(words.filter(|_| stage == Stage::Fertility));
            }
        }
    }

    fn learns_jumps(&self, stage: Stage) -> bool {
        self.settings.learns_jumps && matches!(stage, Stage::Jumps | Stage::Fertility)
    }

    fn maximize(&mut self, counts: Counts, stage: Stage, prior_counts: Option<&PriorCounts>) {
        let mut totals = [0, 1].map(|_| vec![0.5; counts.nulls[0].len()]);
        for (totals, older) in
            totals.iter_mut().zip(prior_counts.into_iter().flat_map(|prior_counts| &prior_counts.totals))
        {
            totals.iter_mut().zip(older).for_each(|(total, &older)| *total += f64::from(older));
        }
        for source in 0..self.table.sources() {
            for (slot, cell) in self.table.cells(source) {
                totals[0][source as usize] += f64::from(counts.cells[slot][0]);
                totals[1][cell.target as usize] += f64::from(counts.cells[slot][1]);
            }
        }
        let weight = |count: f32| if self.settings.is_sparse { exp_digamma(count + 0.01) } else { count };
        let row = |source: u32| {
            let estimate = |(slot, cell): (usize, Cell)| {
                let count = counts.cells[slot];
                let words = [source, cell.target];
                let older = prior_counts.map_or([0.0; 2], |prior_counts| (prior_counts.counts)(words));
                let probability =
                    |side: usize| weight(count[side] + older[side]) / totals[side][words[side] as usize] as f32;
                let probabilities =
                    [0, 1].map(|side| probability(side) + self.settings.similarity * cell.similarity + UNSEEN);
                (count != [0.0; 2]).then_some(Cell { probabilities, ..cell })
            };
            self.table.cells(source).filter_map(estimate).collect::<Vec<_>>()
        };
        self.table = Table::from_rows((0..self.table.sources()).into_par_iter().map(row).collect::<Vec<_>>());
        if prior_counts.is_some() {
            return;
        }
        self.nulls = counts.nulls;
        for nulls in &mut self.nulls {
            nulls.iter_mut().for_each(|null| *null += 0.01);
            normalize(nulls);
        }
        if self.learns_jumps(stage) {
            self.jumps = counts.jumps.each_ref().map(Jumps::estimated);
            let of_words = |side: usize| {
                counts.jump_factors[side].iter().map(move |word| hmm::jump_factors(word, &counts.jumps[side]))
            };
            self.jump_factors = [0, 1].map(|side| of_words(side).collect());
        }
        self.fertilities = counts.fertilities.map(|words| words.iter().map(fertility::estimated).collect());
    }
}

impl Counts {
    fn add(&mut self, expected: &ExpectedCounts) {
        for &(slot, [forward, backward]) in &expected.cells {
            let count = &mut self.cells[slot as usize];
            *count = [count[0] + forward, count[1] + backward];
        }
        for direction in 0..2 {
            expected.nulls[direction]
                .iter()
                .for_each(|&(word, probability)| self.nulls[direction][word as usize] += probability);
            for &(word, fertility) in &expected.fertilities[direction] {
                self.fertilities[direction][word as usize][fertility.min(FERTILITIES - 1)] += 1.0;
            }
            for &(jump, word, before) in &expected.jumps[direction] {
                self.jumps[direction][jump] += 1.0;
                self.jump_factors[direction][word as usize][0][jump] += 1.0;
                before.into_iter().for_each(|before| self.jump_factors[direction][before as usize][1][jump] += 1.0);
            }
        }
    }
}

/// `exp(ψ(count))`, which is about `count - 0.5` for a large count, and far less than the count for a small one.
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
