//! The HMM with fertility (Östling and Tiedemann, 2016), whose posteriors are found by Gibbs sampling.

use super::hmm::Jumps;
use super::{normalize, sum};

/// How many fertilities are told apart. Higher ones count as the highest of these.
pub const FERTILITIES: usize = 6;

/// For one word, how likely it is to generate no word, one, and so on.
pub type Fertility = [f32; FERTILITIES];

/// A typical word's fertility, which is the mean of each word's Dirichlet prior.
pub const FERTILITY_PRIOR: Fertility = [0.2, 0.64, 0.11, 0.035, 0.01, 0.005];

pub fn estimated(counts: &Fertility) -> Fertility {
    let mut probabilities = std::array::from_fn(|fertility| counts[fertility] + 4.0 * FERTILITY_PRIOR[fertility]);
    normalize(&mut probabilities);
    probabilities
}

/// A Gibbs sampler of one pair's links, in one direction.
pub struct Sampler<'a> {
    pub jumps: &'a Jumps,
    /// The fertility of each column's word.
    pub fertilities: &'a [Fertility],
    pub emissions: &'a [f32],
    pub nulls: &'a [f32],
}

impl Sampler<'_> {
    /// Returns a grid of link probabilities and each row's null probability, summed over the sweeps. `links` are
    /// positions from 1, or 0 for the null word, and are left at the last sample.
    pub fn posteriors(&self, links: &mut [usize], sweeps: usize, random: &mut fastrand::Rng) -> (Vec<f32>, Vec<f32>) {
        let width = self.fertilities.len();
        let mut grid = vec![0.0; self.emissions.len()];
        let mut nulls = vec![0.0; links.len()];
        let mut used = vec![0; width + 1];
        let mut weights = vec![0.0; width + 1];
        links.iter().for_each(|&link| used[link] += 1);
        let gain = |position: usize, used: usize| {
            let probabilities = &self.fertilities[position - 1];
            let used = used.min(FERTILITIES - 2);
            probabilities[used + 1] / probabilities[used]
        };
        let mut gains: Vec<f32> = (0..=width).map(|at| if at == 0 { 0.0 } else { gain(at, used[at]) }).collect();
        // The weight of a jump from `a` to `b` is at `width + 1 + b - a`.
        let jumps: Vec<f32> = (0..2 * width + 3).map(|to| self.jumps.weight(width + 1, to)).collect();
        let reversed: Vec<f32> = jumps.iter().rev().copied().collect();
        for row in (0..sweeps).flat_map(|_| 0..nulls.len()).collect::<Vec<_>>() {
            let mut change = |link: usize, by: isize, gains: &mut [f32]| {
                used[link] = used[link].strict_add_signed(by);
                gains[link] = if link == 0 { 0.0 } else { gain(link, used[link]) };
            };
            change(links[row], -1, &mut gains);
            let before = links[..row].iter().rev().copied().find(|&link| link > 0).unwrap_or(0);
            let after = links[row + 1..].iter().copied().find(|&link| link > 0).unwrap_or(width + 1);
            weights[0] = self.nulls[row] * jumps[width + 1 + after - before];
            let moves = jumps[width + 2 - before..].iter().zip(&reversed[width + 2 - after..]);
            let cells = weights[1..].iter_mut().zip(&self.emissions[row * width..]).zip(&gains[1..]).zip(moves);
            cells.for_each(|(((weight, emission), gain), (there, onward))| *weight = emission * gain * there * onward);
            normalize(&mut weights);
            nulls[row] += weights[0];
            grid[row * width..].iter_mut().zip(&weights[1..]).for_each(|(cell, weight)| *cell += weight);
            let mut left = random.f32() * sum(&weights);
            let passes = |weight: &f32| {
                left -= weight;
                left < 0.0
            };
            links[row] = weights.iter().position(passes).unwrap_or(0);
            change(links[row], 1, &mut gains);
        }
        (grid, nulls)
    }
}

#[test]
fn the_samples_agree_with_a_sum_over_every_alignment() {
    let words = 3usize;
    let rows = 3;
    let mut random = fastrand::Rng::with_seed(2);
    let mut values = |count| (0..count).map(|_| 0.2 + random.f32()).collect::<Vec<_>>();
    let emissions = values(words * rows);
    let nulls = values(rows);
    let jumps = Jumps::default();
    let fertilities: Vec<Fertility> = (0..words).map(|_| values(FERTILITIES).try_into().unwrap()).collect();
    let mut expected = vec![vec![0.0; words + 1]; rows];
    for number in 0..(words + 1).pow(rows as u32) {
        let links: Vec<usize> = (0..rows).map(|row| number / (words + 1).pow(row as u32) % (words + 1)).collect();
        let path: Vec<usize> =
            [0].into_iter().chain(links.iter().copied().filter(|&link| link > 0)).chain([words + 1]).collect();
        let emitted = links
            .iter()
            .enumerate()
            .map(|(row, &link)| if link == 0 { nulls[row] } else { emissions[row * words + link - 1] });
        let fertile = (1..)
            .zip(&fertilities)
            .map(|(at, probabilities)| probabilities[links.iter().filter(|&&link| link == at).count()]);
        let weight: f32 =
            emitted.chain(fertile).chain(path.windows(2).map(|pair| jumps.weight(pair[0], pair[1]))).product();
        expected.iter_mut().zip(&links).for_each(|(row, &link)| row[link] += weight);
    }
    let sampler = Sampler { jumps: &jumps, fertilities: &fertilities, emissions: &emissions, nulls: &nulls };
    let (grid, nulls) = sampler.posteriors(&mut [0; 3], 20_000, &mut random);
    for ((row, null), mut expected) in grid.chunks(words).zip(nulls).zip(expected) {
        let mut found = [&[null], row].concat();
        normalize(&mut found);
        normalize(&mut expected);
        assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.02), "{found:?} {expected:?}");
    }
}
