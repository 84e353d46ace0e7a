//! Many-to-many alignment: EM finds the units' probabilities (Jiampojamarn et al., 2007), and each pair gets its best cut.

use rayon::prelude::*;

use super::cuts::Cuts;
use super::{Strings, Units};

const ROUNDS: usize = 8;
/// What each further symbol that a unit reads, and writes, adds to the power of its probability.
const CHARGES: [f64; 2] = [0.5, 0.3];
/// Of the units that read the same symbols. It bounds the work of a search.
const MOST_RIVALS: usize = 100;
/// Pairs whose counts wait to be added in order, so that the sums do not depend on the threads.
const BLOCK: usize = 2048;

pub struct Aligned {
    pub units: Units,
    /// Each pair's units. `None` if the usual units cannot spell it.
    pub cuts: Vec<Option<Vec<u32>>>,
}

pub fn align(pairs: &[Strings]) -> Aligned {
    let cuts = Cuts::new(pairs);
    let mut weights = vec![1.0; cuts.units.len()];
    for _ in 0..ROUNDS {
        let mut counts = vec![0.0; weights.len()];
        for block in pairs.chunks(BLOCK) {
            let found: Vec<_> = block.par_iter().map(|pair| cuts.expect(pair, &weights).1).collect();
            found.iter().flatten().for_each(|&(unit, share)| counts[unit as usize] += share);
        }
        weights = weighed(&cuts, &counts);
    }
    let mut scores: Vec<f64> = weights.iter().map(|weight| weight.max(f64::MIN_POSITIVE).ln()).collect();
    let mut best: Vec<_> = pairs.par_iter().map(|pair| cuts.best(pair, &scores)).collect();

    let kept = commonest(&cuts, &best);
    let mut numbers = vec![None; scores.len()];
    kept.iter().zip(0..).for_each(|(&unit, number)| numbers[unit] = Some(number));
    scores.iter_mut().zip(&numbers).filter(|one| one.1.is_none()).for_each(|one| *one.0 = f64::NEG_INFINITY);
    let renumbered = |cut: &[u32]| cut.iter().map(|&unit| numbers[unit as usize]).collect::<Option<Vec<u32>>>();
    best.par_iter_mut().zip(pairs).for_each(|(cut, pair)| {
        *cut = cut.as_deref().and_then(|cut| renumbered(cut).or_else(|| renumbered(&cuts.best(pair, &scores)?)));
    });
    Aligned { units: Units(kept.into_iter().map(|unit| cuts.units[unit].map(Vec::from)).collect()), cuts: best }
}

/// A cut into fewer units has fewer factors, so a long unit is charged more than its probability. Dividing by the
/// input's chance scales all of a pair's cuts alike, and keeps their products from vanishing.
fn weighed(cuts: &Cuts, counts: &[f64]) -> Vec<f64> {
    let total = counts.iter().sum::<f64>().max(1.0);
    let weight = |(&unit, count): (&[&[_]; 2], &f64)| {
        let power = 1.0 + CHARGES[0] * (unit[0].len() - 1) as f64 + CHARGES[1] * unit[1].len().saturating_sub(1) as f64;
        (count / total).powf(power) / cuts.by_chance(unit, 0)
    };
    cuts.units.iter().zip(counts).map(weight).collect()
}

/// The units of the best cuts, sorted, without those that have too many commoner rivals.
fn commonest(cuts: &Cuts, best: &[Option<Vec<u32>>]) -> Vec<usize> {
    let mut counts = vec![0_usize; cuts.units.len()];
    best.iter().flatten().flatten().for_each(|&unit| counts[unit as usize] += 1);
    let mut used: Vec<usize> = (0..counts.len()).filter(|&unit| counts[unit] > 0).collect();
    used.sort_by_key(|&unit| (cuts.units[unit][0], std::cmp::Reverse(counts[unit])));
    let rivals = used.chunk_by(|&a, &b| cuts.units[a][0] == cuts.units[b][0]);
    let mut kept: Vec<usize> = rivals.flat_map(|rivals| rivals.iter().copied().take(MOST_RIVALS)).collect();
    kept.sort_by_key(|&unit| cuts.units[unit]);
    kept
}
