//! Every segmentation of a pair into units, as paths through a grid: their sum, their best, and each unit's share.

use lichen_core::Word;
use rustc_hash::FxHashMap;

use super::Strings;

/// The most symbols that a unit writes.
const MOST_WRITTEN: usize = 12;
/// How many output symbols a path may stray from the grid's diagonal.
const BAND: usize = 16;

type Unit<'a> = [&'a [Word]; 2];

pub struct Segmentations<'a> {
    /// The most that a unit writes, unless its pair cannot be segmented so finely.
    usual: usize,
    /// The units of any segmentation of any pair.
    pub units: Vec<Unit<'a>>,
    numbers: FxHashMap<Unit<'a>, u32>,
    /// For each side, each symbol's share of them all.
    frequencies: [Vec<f64>; 2],
}

/// The two nodes of the grid that a unit was tried between, and that unit.
type Step = (usize, usize, u32);

impl<'a> Segmentations<'a> {
    pub fn new(pairs: &'a [Strings]) -> Self {
        let totals = [0, 1].map(|side| pairs.iter().map(|pair| pair[side].len()).sum::<usize>().max(1));
        let frequencies = [0, 1].map(|side| {
            let symbols = || pairs.iter().flat_map(|pair| &pair[side]).map(|symbol| symbol.index());
            let mut shares = vec![0.0; symbols().max().map_or(0, |last| last + 1)];
            symbols().for_each(|symbol| shares[symbol] += (totals[side] as f64).recip());
            shares
        });
        let usual = ((2.0 * totals[1] as f64 / totals[0] as f64).round() as usize).max(2);
        let mut segmentations = Self { usual, units: Vec::new(), numbers: FxHashMap::default(), frequencies };
        for pair in pairs {
            steps(pair, usual, |_, _, unit| {
                segmentations.numbers.entry(unit).or_insert_with(|| {
                    segmentations.units.push(unit);
                    segmentations.units.len() as u32 - 1
                });
            });
        }
        segmentations
    }

    /// The probability of one side of a unit, were its symbols drawn at random.
    pub fn by_chance(&self, unit: Unit, side: usize) -> f64 {
        unit[side].iter().map(|symbol| self.frequencies[side][symbol.index()]).product()
    }

    /// Forward-backward: the sum over a pair's segmentations of the product of their units' weights, and each unit's
    /// expected count.
    pub fn expect(&self, pair: &'a Strings, weights: &[f64]) -> (f64, Vec<(u32, f64)>) {
        let mut before = vec![0.0; nodes(pair)];
        let mut taken: Vec<Step> = Vec::new();
        before[0] = 1.0;
        steps(pair, self.usual, |from, to, unit| {
            if before[from] > 0.0 {
                let unit = self.numbers[&unit];
                before[to] += before[from] * weights[unit as usize];
                taken.push((from, to, unit));
            }
        });
        let total = before[nodes(pair) - 1];
        let mut after = vec![0.0; nodes(pair)];
        let mut shares = Vec::new();
        after[nodes(pair) - 1] = 1.0;
        for (from, to, unit) in taken.into_iter().rev().filter(|_| total.is_normal()) {
            let onward = weights[unit as usize] * after[to];
            after[from] += onward;
            shares.extend((onward > 0.0).then(|| (unit, before[from] * onward / total)));
        }
        (total, shares)
    }

    /// The Viterbi segmentation: the units whose `scores` add up highest.
    pub fn best(&self, pair: &'a Strings, scores: &[f64]) -> Option<Vec<u32>> {
        let mut best = vec![(f64::NEG_INFINITY, 0, 0); nodes(pair)];
        best[0].0 = 0.0;
        steps(pair, self.usual, |from, to, unit| {
            let unit = self.numbers[&unit];
            let score = best[from].0 + scores[unit as usize];
            // `ll:L` may be `l:L l:` or `l: l:L`. Rounding must not choose, or the n-grams would have to learn both.
            if score > best[to].0 - 1e-9 {
                best[to] = (score, from, unit);
            }
        });
        let mut node = Some(best.len() - 1).filter(|&last| best[last].0.is_finite())?;
        let mut units = Vec::new();
        while node > 0 {
            units.push(best[node].2);
            node = best[node].1;
        }
        units.reverse();
        Some(units)
    }
}

fn nodes([input, output]: &Strings) -> usize {
    (input.len() + 1) * (output.len() + 1)
}

/// Shows `visit` each possible unit with the nodes that it leaves and enters, in the order of the former. A unit reads
/// one symbol and writes a few or none, or reads two and writes one.
fn steps<'a>([input, output]: &'a Strings, usual: usize, mut visit: impl FnMut(usize, usize, Unit<'a>)) {
    let height = input.len();
    let width = output.len();
    let most = usual.max(width.div_ceil(height.max(1))).min(MOST_WRITTEN);
    let is_on_a_path = |row: usize, column: usize| {
        row <= height
            && column <= width.min(row * most)
            && width - column <= (height - row) * most
            && column.abs_diff(row * width / height) <= BAND
    };
    for row in 0..height {
        for column in (0..=width).filter(|&column| is_on_a_path(row, column)) {
            for [read, written] in (0..=most).map(|written| [1, written]).chain([[2, 1]]) {
                if is_on_a_path(row + read, column + written) {
                    let from = row * (width + 1) + column;
                    let to = (row + read) * (width + 1) + column + written;
                    visit(from, to, [&input[row..row + read], &output[column..column + written]]);
                }
            }
        }
    }
}
