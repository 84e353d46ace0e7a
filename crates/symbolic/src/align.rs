//! Aligns stems in both directions at once: Model 1 with a diagonal prior, then an HMM, with the two directions
//! trained to agree (Liang, Taskar and Klein, 2006).

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::lists::Lists;
use crate::stems::Stem;

const DIAGONAL_ROUNDS: usize = 3;
const HMM_ROUNDS: usize = 2;

/// The weight of each jump from three back to four ahead; any other jump has only `ANYWHERE`.
const JUMPS: [f32; 8] = [0.012, 0.02, 0.035, 0.28, 0.42, 0.07, 0.03, 0.015];
const STAY: usize = 3;
const ANYWHERE: f32 = 0.04;

/// Added to the probability that a stem translates as itself.
const IDENTITY: f32 = 0.1;

/// The source position that a target piece most likely translates.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Link {
    pub source: u16,
    /// From 0 to 255.
    pub confidence: u8,
}

/// A source stem and a target stem that occur together.
pub(crate) struct Cell {
    pub stems: [Stem; 2],
    /// How often the source accounts for the target, and the target for the source.
    pub counts: [f32; 2],
}

pub(crate) struct Alignment {
    pub cells: Vec<Cell>,
    pub links: Lists<Link>,
}

/// Neither side of a pair may be empty.
pub(crate) fn align(pairs: &[[Vec<Stem>; 2]]) -> Alignment {
    let (mut cells, grids) = number_cells(pairs);
    let (owners, stems) = number_stems(&cells);
    let mut chances = associations(pairs, &cells, &grids);
    let mut links = Lists::default();
    for round in 0..DIAGONAL_ROUNDS + HMM_ROUNDS {
        links = Lists::default();
        let mut counts = vec![[0.0; 2]; cells.len()];
        // Expectations run in parallel and are summed in order, so the result is the same on any number of threads.
        for (block, pairs) in pairs.chunks(512).enumerate() {
            let grid = |number: usize| grids.get(block * 512 + number);
            let expect = |(number, pair): (usize, &[Vec<Stem>; 2])| {
                expect(grid(number), pair[0].len(), &chances, round >= DIAGONAL_ROUNDS)
            };
            let expected: Vec<_> = pairs.par_iter().enumerate().map(expect).collect();
            for (number, (pair, posteriors)) in pairs.iter().zip(expected).enumerate() {
                for (&cell, posterior) in grid(number).iter().zip(&posteriors) {
                    let count = &mut counts[cell as usize];
                    *count = [count[0] + posterior[0], count[1] + posterior[1]];
                }
                links.push(posteriors.chunks(pair[0].len()).map(best_link));
            }
        }
        let mut totals = vec![[0.5; 2]; stems];
        for (count, owners) in counts.iter().zip(&owners) {
            (0..2).for_each(|side| totals[owners[side] as usize][side] += count[side]);
        }
        for (((cell, chance), count), owners) in cells.iter_mut().zip(&mut chances).zip(counts).zip(&owners) {
            cell.counts = count;
            *chance = [0, 1].map(|side| count[side] / totals[owners[side] as usize][side] + identity(cell) + 1e-5);
        }
    }
    Alignment { cells, links }
}

/// Where EM starts: how surely two stems come together (Dice), which saves rounds.
fn associations(pairs: &[[Vec<Stem>; 2]], cells: &[Cell], grids: &Lists<u32>) -> Vec<[f32; 2]> {
    // Each is the number of pairs that have it, and the last of them.
    let (mut together, mut apart) = (vec![(0.0, usize::MAX); cells.len()], FxHashMap::default());
    for (number, pair) in pairs.iter().enumerate() {
        let count = |entry: &mut (f32, usize)| *entry = (entry.0 + f32::from(entry.1 != number), number);
        grids.get(number).iter().for_each(|&cell| count(&mut together[cell as usize]));
        for (side, stems) in pair.iter().enumerate() {
            stems.iter().for_each(|&stem| count(apart.entry((side, stem)).or_insert((0.0, usize::MAX))));
        }
    }

    let chance = |(cell, (together, _)): (&Cell, (f32, usize))| {
        let dice = 2.0 * together / (apart[&(0, cell.stems[0])].0 + apart[&(1, cell.stems[1])].0 + 1.0);
        [0.1 * dice * dice + 1e-5 + identity(cell); 2]
    };
    cells.iter().zip(together).map(chance).collect()
}

fn identity(cell: &Cell) -> f32 {
    if cell.stems[0] == cell.stems[1] { IDENTITY } else { 0.0 }
}

/// Every cell, and for each pair its cells' numbers as `[target, source]`.
fn number_cells(pairs: &[[Vec<Stem>; 2]]) -> (Vec<Cell>, Lists<u32>) {
    let (mut numbers, mut cells, mut grids) = (FxHashMap::default(), Vec::new(), Lists::default());
    for [source, target] in pairs {
        grids.push(target.iter().flat_map(|&e| source.iter().map(move |&f| [f, e])).map(|stems| {
            *numbers.entry((stems[0], stems[1])).or_insert_with(|| {
                cells.push(Cell { stems, counts: [0.0; 2] });
                cells.len() as u32 - 1
            })
        }));
    }
    (cells, grids)
}

/// Dense numbers for each cell's two stems, and how many there are.
fn number_stems(cells: &[Cell]) -> (Vec<[u32; 2]>, usize) {
    let mut numbers = FxHashMap::default();
    let mut number = |stem| {
        let next = numbers.len() as u32;
        *numbers.entry(stem).or_insert(next)
    };
    let owners = cells.iter().map(|cell| cell.stems.map(&mut number)).collect();
    (owners, numbers.len())
}

fn best_link(row: &[[f32; 2]]) -> Link {
    let best = (0..row.len()).max_by(|&a, &b| row[a][0].total_cmp(&row[b][0])).unwrap_or(0);
    Link { source: best as u16, confidence: (row[best][0] * 255.0) as u8 }
}

/// For each cell of a pair's grid, the chance that its target comes from its source, and the reverse.
fn expect(grid: &[u32], sources: usize, chances: &[[f32; 2]], hmm: bool) -> Vec<[f32; 2]> {
    let targets = grid.len() / sources;
    let (mut forward, mut backward) = (vec![0.0; grid.len()], vec![0.0; grid.len()]);
    for (j, row) in grid.chunks_exact(sources).enumerate() {
        for (i, &cell) in row.iter().enumerate() {
            let distance = ((i as f32 + 0.5) / sources as f32 - (j as f32 + 0.5) / targets as f32).abs();
            // Gentle, since agreement squares it, and verbs may stand at opposite ends.
            let prior = if hmm { 1.0 } else { (1.0 + 0.8 * distance).powi(-2) };
            [forward[j * sources + i], backward[i * targets + j]] = chances[cell as usize].map(|chance| chance * prior);
        }
    }
    for (weights, states) in [(&mut forward, sources), (&mut backward, targets)] {
        if hmm {
            weigh_by_jumps(weights, states);
        }
        weights.chunks_exact_mut(states).for_each(normalize);
    }
    // A soft product: one piece often yields several, and the other direction can then name only one of them.
    for (j, row) in forward.chunks_exact_mut(sources).enumerate() {
        for (i, one) in row.iter_mut().enumerate() {
            let other = &mut backward[i * targets + j];
            (*one, *other) = (*one * (*other + 0.1), *other * (*one + 0.1));
        }
    }
    forward.chunks_exact_mut(sources).for_each(normalize);
    backward.chunks_exact_mut(targets).for_each(normalize);
    let cells = (0..targets).flat_map(|j| (0..sources).map(move |i| (i, j)));
    cells.map(|(i, j)| [forward[j * sources + i], backward[i * targets + j]]).collect()
}

/// Forward-backward: turns emissions `[time, states]` into posteriors, up to a factor for each row.
fn weigh_by_jumps(emissions: &mut [f32], states: usize) {
    let mut alphas = emissions.to_vec();
    let mut reach = vec![ANYWHERE; states];
    reach.iter_mut().zip(&JUMPS[STAY + 1..]).for_each(|(first, jump)| *first += jump);
    for alpha in alphas.chunks_exact_mut(states) {
        alpha.iter_mut().zip(&reach).for_each(|(alpha, reach)| *alpha *= reach);
        normalize(alpha);
        jump(alpha, &mut reach, 1);
    }
    reach.fill(1.0);
    let mut beta = vec![0.0; states];
    for (row, alpha) in emissions.chunks_exact_mut(states).zip(alphas.chunks_exact(states)).rev() {
        for state in 0..states {
            (beta[state], row[state]) = (row[state] * reach[state], alpha[state] * reach[state]);
        }
        normalize(&mut beta);
        jump(&beta, &mut reach, -1);
    }
}

/// One transition from a distribution, with time running in the given direction.
fn jump(from: &[f32], to: &mut [f32], direction: isize) {
    to.fill(ANYWHERE);
    for (index, weight) in JUMPS.iter().enumerate() {
        let shift = (index as isize - STAY as isize) * direction;
        let (skip_to, skip_from) = (shift.max(0) as usize, (-shift).max(0) as usize);
        if let (Some(to), Some(from)) = (to.get_mut(skip_to..), from.get(skip_from..)) {
            to.iter_mut().zip(from).for_each(|(to, from)| *to += weight * from);
        }
    }
}

fn normalize(weights: &mut [f32]) {
    let share = (weights.iter().sum::<f32>() + 1e-30).recip();
    weights.iter_mut().for_each(|weight| *weight *= share);
}

#[test]
fn forward_backward_agrees_with_a_sum_over_every_path() {
    let (states, times, mut random) = (6usize, 4, fastrand::Rng::with_seed(1));
    let emissions: Vec<f32> = (0..states * times).map(|_| random.f32()).collect();
    let mut expected = vec![0.0; emissions.len()];
    for number in 0..states.pow(times as u32) {
        let path: Vec<usize> = (0..times).map(|time| number / states.pow(time as u32) % states).collect();
        let (mut weight, mut last) = (1.0, -1);
        for (time, &state) in path.iter().enumerate() {
            let jump = JUMPS.get((state as isize - last + STAY as isize) as usize).unwrap_or(&0.0);
            (weight, last) = (weight * (jump + ANYWHERE) * emissions[time * states + state], state as isize);
        }
        path.iter().enumerate().for_each(|(time, state)| expected[time * states + state] += weight);
    }
    let mut found = emissions;
    weigh_by_jumps(&mut found, states);
    found.chunks_mut(states).chain(expected.chunks_mut(states)).for_each(normalize);
    assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?} {expected:?}");
}
