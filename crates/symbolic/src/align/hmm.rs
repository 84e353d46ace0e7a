//! The HMM alignment model (Vogel et al., 1996), whose transitions depend on how far each link jumps from the one
//! before.

use serde::{Deserialize, Serialize};

use super::{normalize, sum};

/// The longest jump that has a weight of its own.
const MAX_JUMP: usize = 6;
const TAPS: usize = 2 * MAX_JUMP + 1;

/// A count for each jump from `-MAX_JUMP` to `MAX_JUMP`, and then one for all the longer jumps together.
pub type JumpCounts = [f32; TAPS + 1];

/// The HMM's transition weights, by the width of the jump.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Jumps {
    /// The weight that each short jump has beyond `anywhere`.
    near: [f32; TAPS],
    /// The weight that every jump has.
    anywhere: f32,
}

impl Default for Jumps {
    fn default() -> Self {
        Self { near: [0.0, 0.0, 0.0, 0.012, 0.02, 0.035, 0.28, 0.42, 0.07, 0.03, 0.015, 0.0, 0.0], anywhere: 0.04 }
    }
}

/// How much likelier than usual each jump is, on the way to one word's link and on the way from it. A French
/// adjective's link, for one, tends to lie just before the last.
pub type JumpFactors = [JumpCounts; 2];

pub const NEUTRAL_FACTORS: JumpFactors = [[1.0; TAPS + 1]; 2];

/// Estimates one word's factors from its counts and from `all`, the counts over every word. The square root is taken
/// because two words bear on each jump.
pub fn jump_factors(counts: &JumpFactors, all: &JumpCounts) -> JumpFactors {
    const PRIOR: f32 = 20.0;
    let total = sum(all) + 1.0;
    counts.map(|counts| {
        let seen = sum(&counts);
        std::array::from_fn(|jump| ((counts[jump] * total / (all[jump] + 1.0) + PRIOR) / (seen + PRIOR)).sqrt())
    })
}

pub fn bucket(from: usize, to: usize) -> usize {
    (to + MAX_JUMP).wrapping_sub(from).min(TAPS)
}

impl Jumps {
    pub fn estimated(counts: &JumpCounts) -> Self {
        // Long jumps are shared among the places that a usual sentence has for them.
        const FAR_PLACES: f32 = 16.0;
        let usual = Self::default();
        let total = sum(counts) + 50.0;
        let anywhere = (counts[TAPS] / FAR_PLACES + 1.0) / total;
        let near = |tap: usize| ((counts[tap] + 50.0 * usual.near[tap]) / total - anywhere).max(0.0);
        Self { near: std::array::from_fn(near), anywhere }
    }

    /// The weight of a jump between two positions. They count from 1, as a sentence starts at 0.
    pub fn weight(&self, from: usize, to: usize) -> f32 {
        self.anywhere + self.near.get(bucket(from, to)).unwrap_or(&0.0)
    }

    fn scaled(&self, to: &JumpCounts, from: &JumpCounts) -> Self {
        let anywhere = self.anywhere * to[TAPS] * from[TAPS];
        let near = |tap: usize| (self.near[tap] + self.anywhere) * to[tap] * from[tap] - anywhere;
        Self { near: std::array::from_fn(|tap| near(tap).max(-0.99 * anywhere)), anywhere }
    }

    fn reversed(mut self) -> Self {
        self.near.reverse();
        self
    }

    /// Turns a grid of emission probabilities, and each row's null probability, into posteriors up to a factor for each
    /// row. A row from the null word leaves the position as it was (Och and Ney, 2003).
    pub fn forward_backward<'a>(
        &self,
        grid: &mut [f32],
        nulls: &mut [f32],
        jump_factors: impl Iterator<Item = &'a JumpFactors>,
    ) {
        let width = grid.len() / nulls.len() + 1;
        let mut convolution = Convolution::new(width);
        let mut last = &NEUTRAL_FACTORS;
        let own: Vec<Self> =
            jump_factors.map(|word| self.scaled(&word[0], &std::mem::replace(&mut last, word)[1])).collect();
        let ones = (0..width).map(|position| f32::from(position > 0));
        let shares: Vec<f32> = convolution.spread(self, ones).iter().map(|total| total.recip()).collect();

        // Each row's probability of standing at each position before it, and of arriving there by a jump.
        let mut befores = vec![0.0; (nulls.len() + 1) * width];
        let mut arrivals = vec![0.0; grid.len()];
        befores[0] = 1.0;
        let rows = grid.chunks_exact(width - 1).zip(arrivals.chunks_exact_mut(width - 1));
        for (time, ((emissions, arrivals), null)) in rows.zip(&*nulls).enumerate() {
            let (before, after) = befores[time * width..][..2 * width].split_at_mut(width);
            let leaving = before.iter().zip(&shares).map(|(probability, share)| probability * share);
            let reached = convolution.spread(&own[time].reversed(), leaving);
            after[0] = null * before[0];
            let cells =
                arrivals.iter_mut().zip(&mut after[1..]).zip(emissions.iter().zip(&reached[1..])).zip(&before[1..]);
            for (((arrival, after), (emission, reached)), before) in cells {
                *arrival = emission * reached;
                *after = *arrival + null * before + 1e-25;
            }
            normalize(after);
        }
        let mut rest: Vec<f32> = (0..width).map(|position| self.weight(position, width)).collect();
        let rows = grid.chunks_exact_mut(width - 1).zip(arrivals.chunks_exact(width - 1));
        for ((((row, arrivals), null), before), own) in rows.zip(nulls).zip(befores.chunks_exact(width)).zip(&own).rev()
        {
            convolution.input()[0] = 0.0;
            let mut stays = before[0] * rest[0];
            let cells = row.iter_mut().zip(&mut convolution.input()[1..]).zip(arrivals.iter().zip(&rest[1..]));
            for ((cell, input), (arrival, rest)) in cells {
                *input = *cell * rest;
                *cell = arrival * rest;
            }
            stays += before[1..].iter().zip(&rest[1..]).map(|(before, rest)| before * rest).sum::<f32>();
            for ((rest, onward), share) in rest.iter_mut().zip(convolution.run(own)).zip(&shares) {
                *rest = onward * share + *null * *rest + 1e-25;
            }
            normalize(&mut rest);
            *null *= stays;
        }
    }
}

/// Applies the transition weights to a vector: `output[i] = anywhere * sum(input) + sum(near[k] * input[i + k -
/// MAX_JUMP])`.
struct Convolution {
    width: usize,
    padded: Vec<f32>,
    output: Vec<[f32; 8]>,
}

impl Convolution {
    fn new(width: usize) -> Self {
        let padded = vec![0.0; width.next_multiple_of(8) + TAPS];
        let output = vec![[0.0; 8]; width.div_ceil(8)];
        Self { width, padded, output }
    }

    fn input(&mut self) -> &mut [f32] {
        &mut self.padded[MAX_JUMP..][..self.width]
    }

    fn spread(&mut self, jumps: &Jumps, input: impl Iterator<Item = f32>) -> &[f32] {
        self.input().iter_mut().zip(input).for_each(|(cell, value)| *cell = value);
        self.run(jumps)
    }

    fn run(&mut self, jumps: &Jumps) -> &[f32] {
        let floor = jumps.anywhere * sum(self.input());
        for (block, output) in self.output.iter_mut().enumerate() {
            let window = &self.padded[8 * block..][..8 + TAPS];
            let mut sums = [floor; 8];
            for (tap, weight) in jumps.near.iter().enumerate() {
                sums.iter_mut().zip(&window[tap..]).for_each(|(sum, value)| *sum += weight * value);
            }
            *output = sums;
        }
        &self.output.as_flattened()[..self.width]
    }
}

#[test]
fn forward_backward_agrees_with_a_sum_over_every_path() {
    let words = 9usize;
    let times = 3;
    let mut random = fastrand::Rng::with_seed(1);
    let jumps = Jumps { near: std::array::from_fn(|_| random.f32()), anywhere: 0.1 };
    let jump_factors: Vec<JumpFactors> =
        (0..times).map(|_| NEUTRAL_FACTORS.map(|direction| direction.map(|_| 0.5 + random.f32()))).collect();
    // Column 0 is no word.
    let emissions: Vec<Vec<f32>> = (0..times).map(|_| (0..=words).map(|_| random.f32()).collect()).collect();
    let mut expected = vec![vec![0.0; words + 1]; times];
    for number in 0..(words + 1).pow(times as u32) {
        let path: Vec<usize> = (0..times).map(|time| number / (words + 1).pow(time as u32) % (words + 1)).collect();
        let mut weight = 1.0;
        let mut last = 0;
        for (time, (emissions, &next)) in emissions.iter().zip(&path).enumerate() {
            weight *= emissions[next];
            if next > 0 {
                weight *= jumps.weight(last, next) / (1..=words).map(|other| jumps.weight(last, other)).sum::<f32>();
                let jump = bucket(last, next);
                weight *= jump_factors[time][0][jump] * if time > 0 { jump_factors[time - 1][1][jump] } else { 1.0 };
                last = next;
            }
        }
        expected.iter_mut().zip(path).for_each(|(row, next)| row[next] += weight * jumps.weight(last, words + 1));
    }
    let mut grid: Vec<f32> = emissions.iter().flat_map(|row| &row[1..]).copied().collect();
    let mut nulls: Vec<f32> = emissions.iter().map(|row| row[0]).collect();
    jumps.forward_backward(&mut grid, &mut nulls, jump_factors.iter());
    for ((row, null), mut expected) in grid.chunks(words).zip(nulls).zip(expected) {
        let mut found = [&[null], row].concat();
        normalize(&mut found);
        normalize(&mut expected);
        assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?} {expected:?}");
    }
}
