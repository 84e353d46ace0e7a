//! An alignment model, and the posteriors that it gives a pair.

mod training;

use serde::{Deserialize, Serialize};
pub use training::PriorCounts;

use super::fertility::{FERTILITY_PRIOR, Fertility, Sampler};
use super::hmm::{JumpFactors, Jumps, NEUTRAL_FACTORS};
use super::table::{Table, UNSEEN};
use super::{argmax, sum};

/// What is added to a link's prior, so that counts can make a link that the prior all but rules out.
const PRIOR_FLOOR: f32 = 0.002;
/// The power to which a translation probability is raised beside a prior, since the two say much the same.
const POWER_BESIDE_PRIOR: f32 = 0.7;

/// The alignment model that a round of training uses.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// IBM Model 1, which ignores positions.
    Model1,
    /// Model 2 with a diagonal prior of this tension (Dyer et al., 2013).
    Diagonal(f32),
    /// The HMM.
    Jumps,
    /// The HMM with fertility.
    Fertility,
}

/// How an aligner is trained and applied.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlignerSettings {
    /// The model for each round of training. The last is also the one that aligns.
    pub stages: Vec<Stage>,
    /// The prior probability that a word comes from the null word.
    pub null: f32,
    /// For alignment by agreement (Liang et al., 2006): each direction's posteriors are multiplied by the other's plus
    /// this.
    pub agreement: Option<f32>,
    /// What is added to the probability that a word translates one that is spelled the same.
    pub similarity: f32,
    /// Whether probabilities are estimated by variational Bayes under a sparse prior, which keeps a rare word from
    /// claiming the whole of its sentence.
    pub is_sparse: bool,
    pub learns_jumps: bool,
    pub seed: u64,
}

/// The alignment models of both directions, over word ids.
#[derive(Serialize, Deserialize)]
pub struct Aligner {
    settings: AlignerSettings,
    table: Table,
    /// For each direction, each word's probability of coming from the null word.
    nulls: [Vec<f32>; 2],
    jumps: [Jumps; 2],
    jump_factors: [Vec<JumpFactors>; 2],
    fertilities: [Vec<Fertility>; 2],
}

/// One direction's link probabilities for a sentence pair. Each row and its entry in `nulls` sum to one.
#[derive(Clone, Default)]
pub struct Posteriors {
    /// A row for each generated word, with a column for each word that could have generated it.
    pub grid: Vec<f32>,
    /// For each row, the probability that its word comes from the null word.
    pub nulls: Vec<f32>,
}

impl Posteriors {
    /// The rows of `grid`.
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.grid.chunks_exact(self.grid.len() / self.nulls.len())
    }

    /// Each row's likeliest column, or `None` where the null word is likelier.
    pub fn best(&self) -> impl Iterator<Item = Option<usize>> {
        self.rows().zip(&self.nulls).map(|(row, &null)| Some(argmax(row)).filter(|&best| row[best] >= null))
    }

    pub(super) fn plus(mut self, other: &Self) -> Self {
        let cells = self.grid.iter_mut().zip(&other.grid).chain(self.nulls.iter_mut().zip(&other.nulls));
        cells.for_each(|(sum, probability)| *sum += probability);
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
    /// The posteriors of both directions for a pair, neither side of which may be empty.
    pub fn posteriors(&self, pair: [&[u32]; 2]) -> [Posteriors; 2] {
        self.posteriors_with(pair, &[])
    }

    /// The same with a `prior` for each cell of direction 1's grid, unless that is empty.
    pub fn posteriors_with(&self, pair: [&[u32]; 2], prior: &[f32]) -> [Posteriors; 2] {
        self.expect(pair, prior, self.settings.stages[self.settings.stages.len() - 1], 0).1
    }

    /// The table's slot for each cell of direction 1's grid, and the posteriors of both directions under `stage`.
    fn expect(&self, pair: [&[u32]; 2], prior: &[f32], stage: Stage, round: usize) -> (Vec<u32>, [Posteriors; 2]) {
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
                let least = if source == target { self.settings.similarity } else { 0.0 };
                let [there, back] = self.table.slots[slot as usize].probabilities;
                forward[j * sources + i] = if there > least { there } else { least };
                *backward = if back > least { back } else { least };
            }
        }
        for (cell, probability) in prior.iter().enumerate() {
            for own in [&mut forward[cell % targets * sources + cell / targets], &mut backward[cell]] {
                *own = own.powf(POWER_BESIDE_PRIOR) * (probability + PRIOR_FLOOR);
            }
        }
        let mut directions = (0..).zip(grids).map(|(direction, grid)| self.weigh(pair, direction, grid, stage, round));
        let mut both = [(); 2].map(|()| directions.next().unwrap_or_default());
        if let Some(softness) = self.settings.agreement {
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
        let odds = self.settings.null / (1.0 - self.settings.null);
        let null = |&word: &u32| odds * self.nulls[direction].get(word as usize).unwrap_or(&UNSEEN);
        let mut found = Posteriors { grid, nulls: rows.iter().map(null).collect() };
        let jump_factors =
            rows.iter().map(|&word| self.jump_factors[direction].get(word as usize).unwrap_or(&NEUTRAL_FACTORS));
        match stage {
            Stage::Model1 => found.nulls.iter_mut().for_each(|null| *null *= columns.len() as f32),
            Stage::Diagonal(tension) => weigh_by_diagonal(&mut found, tension),
            Stage::Jumps => self.jumps[direction].forward_backward(&mut found.grid, &mut found.nulls, jump_factors),
            Stage::Fertility => {
                let mut start = found.clone();
                self.jumps[direction].forward_backward(&mut start.grid, &mut start.nulls, jump_factors);
                let mut links: Vec<usize> = start.best().map(|best| best.map_or(0, |column| column + 1)).collect();
                let fertility =
                    |&word: &u32| *self.fertilities[direction].get(word as usize).unwrap_or(&FERTILITY_PRIOR);
                let fertilities: Vec<Fertility> = columns.iter().map(fertility).collect();
                let jumps = &self.jumps[direction];
                let emissions = &found.grid[..];
                let nulls = &found.nulls[..];
                // Seeded by the pair, so that its links do not depend on its place or its thread.
                let seed = rows.iter().fold(self.settings.seed.wrapping_add(round as u64), |seed, &word| {
                    seed.rotate_left(7) ^ u64::from(word)
                });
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

/// Multiplies each cell by `exp(-tension * distance)`, which is the smaller of two products of a row's factor and a
/// column's.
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
