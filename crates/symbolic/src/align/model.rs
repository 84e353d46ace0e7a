//! An alignment model, and the posteriors that it gives a pair.

mod training;

use serde::{Deserialize, Serialize};
pub use training::Known;

use super::fertility::{Fertility, Sampler, USUAL};
use super::jumps::{Jumps, Leanings, NO_LEANINGS};
use super::table::{Table, UNSEEN};
use super::{heaviest, sum};

/// What a model knows of positions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// IBM Model 1.
    Nothing,
    /// Model 2 with a diagonal prior of this tension (Dyer et al., 2013).
    Diagonal(f32),
    Jumps,
    Fertility,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// One for each round of training. The last is the model's.
    pub stages: Vec<Stage>,
    /// The prior chance that a word comes from no word.
    pub null: f32,
    /// Each direction's posteriors are multiplied by the other's plus this (Liang et al., 2006).
    pub agreement: Option<f32>,
    /// Added to the chance that a word translates one that is spelled the same.
    pub likeness: f32,
    /// Whether chances are estimated by variational Bayes under a sparse prior, which keeps a rare word from claiming
    /// the whole of its sentence.
    pub is_sparse: bool,
    pub learns_jumps: bool,
    pub seed: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Aligner {
    recipe: Recipe,
    table: Table,
    /// For each direction: each word's chance of coming from no word, the jumps, and each word's leanings and fertility.
    nulls: [Vec<f32>; 2],
    jumps: [Jumps; 2],
    leanings: [Vec<Leanings>; 2],
    fertilities: [Vec<Fertility>; 2],
}

/// One direction's grid. Each row and its chance of coming from no word sum to one.
#[derive(Clone, Default)]
pub struct Posteriors {
    pub grid: Vec<f32>,
    pub nulls: Vec<f32>,
}

impl Posteriors {
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.grid.chunks_exact(self.grid.len() / self.nulls.len())
    }

    /// Each row's likeliest column.
    pub fn best(&self) -> impl Iterator<Item = Option<usize>> {
        self.rows().zip(&self.nulls).map(|(row, &null)| Some(heaviest(row)).filter(|&best| row[best] >= null))
    }

    pub(super) fn plus(mut self, other: &Self) -> Self {
        let cells = self.grid.iter_mut().zip(&other.grid).chain(self.nulls.iter_mut().zip(&other.nulls));
        cells.for_each(|(sum, chance)| *sum += chance);
        self
    }

    pub(super) fn normalize(&mut self) {
        let width = self.grid.len() / self.nulls.len();
        for (row, null) in self.grid.chunks_exact_mut(width).zip(&mut self.nulls) {
            let share = (sum(row) + *null + 1e-30).recip();
            row.iter_mut().for_each(|cell| *cell *= share);
            *null *= share;
        }
    }
}

impl Aligner {
    /// Neither side may be empty.
    pub fn posteriors(&self, pair: [&[u32]; 2]) -> [Posteriors; 2] {
        self.expect(pair, self.recipe.stages[self.recipe.stages.len() - 1], 0).1
    }

    /// Also returns the table's slot for each cell of direction 1's grid.
    fn expect(&self, pair: [&[u32]; 2], stage: Stage, round: usize) -> (Vec<u32>, [Posteriors; 2]) {
        let [sources, targets] = pair.map(<[u32]>::len);
        let mut slots = Vec::with_capacity(sources * targets);
        let mut grids = [0, 1].map(|_| vec![0.0; sources * targets]);
        let [forward, backward] = &mut grids;
        for (i, (&source, backward)) in pair[0].iter().zip(backward.chunks_exact_mut(targets)).enumerate() {
            let row = self.table.row(source);
            slots.extend(pair[1].iter().map(|&target| self.table.slot(row, target)));
            for (j, ((&slot, &target), backward)) in slots[i * targets..].iter().zip(pair[1]).zip(backward).enumerate()
            {
                // A word that is new to the table is still spelled as itself.
                let least = if source == target { self.recipe.likeness } else { 0.0 };
                let [there, back] = self.table.slots[slot as usize].chances;
                forward[j * sources + i] = if there > least { there } else { least };
                *backward = if back > least { back } else { least };
            }
        }
        let mut directions = (0..).zip(grids).map(|(direction, grid)| self.weigh(pair, direction, grid, stage, round));
        let mut both = [(); 2].map(|()| directions.next().unwrap_or_default());
        if let Some(softness) = self.recipe.agreement {
            let [forward, backward] = &mut both;
            for (j, row) in forward.grid.chunks_exact_mut(sources).enumerate() {
                for (one, other) in row.iter_mut().zip(backward.grid[j..].iter_mut().step_by(targets)) {
                    (*one, *other) = (*one * (*other + softness), *other * (*one + softness));
                }
            }
            // Having no link has no partner to agree with, so it is weighed as an even chance.
            both.iter_mut().for_each(|one| {
                one.nulls.iter_mut().for_each(|null| *null *= 0.5);
                one.normalize();
            });
        }
        (slots, both)
    }

    fn weigh(&self, pair: [&[u32]; 2], direction: usize, grid: Vec<f32>, stage: Stage, round: usize) -> Posteriors {
        let columns = pair[direction];
        let rows = pair[1 - direction];
        let odds = self.recipe.null / (1.0 - self.recipe.null);
        let null = |&word: &u32| odds * self.nulls[direction].get(word as usize).unwrap_or(&UNSEEN);
        let mut found = Posteriors { grid, nulls: rows.iter().map(null).collect() };
        let leanings = rows.iter().map(|&word| self.leanings[direction].get(word as usize).unwrap_or(&NO_LEANINGS));
        match stage {
            Stage::Nothing => found.nulls.iter_mut().for_each(|null| *null *= columns.len() as f32),
            Stage::Diagonal(tension) => weigh_by_diagonal(&mut found, tension),
            Stage::Jumps => self.jumps[direction].weigh(&mut found.grid, &mut found.nulls, leanings),
            Stage::Fertility => {
                let mut start = found.clone();
                self.jumps[direction].weigh(&mut start.grid, &mut start.nulls, leanings);
                let mut links: Vec<usize> = start.best().map(|best| best.map_or(0, |column| column + 1)).collect();
                let fertility = |&word: &u32| *self.fertilities[direction].get(word as usize).unwrap_or(&USUAL);
                let fertilities: Vec<Fertility> = columns.iter().map(fertility).collect();
                let jumps = &self.jumps[direction];
                let emissions = &found.grid[..];
                let nulls = &found.nulls[..];
                // Seeded by the pair, so that its links do not depend on its place or its thread.
                let seed = rows
                    .iter()
                    .fold(self.recipe.seed + round as u64, |seed, &word| seed.rotate_left(7) ^ u64::from(word));
                let sweeps = if round == 0 { 12 } else { 3 };
                (found.grid, found.nulls) = Sampler { jumps, fertilities: &fertilities, emissions, nulls }.posteriors(
                    &mut links,
                    sweeps,
                    &mut fastrand::Rng::with_seed(seed),
                );
            }
        }
        found.normalize();
        found
    }
}

/// By `exp(-tension * distance)`, which is the smaller of two products of a row's factor and a column's.
fn weigh_by_diagonal(Posteriors { grid, nulls }: &mut Posteriors, tension: f32) {
    let height = nulls.len();
    let width = grid.len() / nulls.len();
    let factor = |index: usize, len: usize| (tension * (index as f32 + 0.5) / len as f32).exp();
    let ups: Vec<f32> = (0..width).map(|column| factor(column, width)).collect();
    let downs: Vec<f32> = ups.iter().map(|up| up.recip()).collect();
    let mut priors = vec![0.0; width];
    for (index, (row, null)) in grid.chunks_exact_mut(width).zip(nulls).enumerate() {
        let own = factor(index, height);
        for ((cell, prior), (up, down)) in row.iter_mut().zip(&mut priors).zip(ups.iter().zip(&downs)) {
            let left = up * own.recip();
            let right = down * own;
            *prior = if left < right { left } else { right };
            *cell *= *prior;
        }
        *null *= sum(&priors);
    }
}
