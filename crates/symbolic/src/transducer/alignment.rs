//! Many-to-many alignment: EM finds the units' probabilities (Jiampojamarn et al., 2007), and each pair gets its best
//! segmentation.

use rayon::prelude::*;

use super::segmentation::Segmentations;
use super::{Strings, Units};

const ROUNDS: usize = 8;
/// What each further symbol that a unit reads adds to the power of its probability.
const READ_PENALTY: f64 = 0.5;
/// What each further symbol that a unit writes adds to that power.
const WRITE_PENALTY: f64 = 0.3;
/// The most units that read the same symbols, which bounds the work of a search.
const MAX_UNITS_PER_INPUT: usize = 100;
/// How many pairs' counts wait to be added in order, so that the sums do not depend on the threads.
const BLOCK: usize = 2048;

/// String pairs that have been segmented into units.
pub struct Aligned {
    /// The inventory of units.
    pub units: Units,
    /// Each pair as indices into `units`, or `None` if those units cannot spell it.
    pub segmentations: Vec<Option<Vec<u32>>>,
}

/// Learns an inventory of units from some string pairs, and segments each pair into them.
pub fn align(pairs: &[Strings]) -> Aligned {
    let segmentations = Segmentations::new(pairs);
    let mut weights = vec![1.0; segmentations.units.len()];
    for _ in 0..ROUNDS {
        let mut counts = vec![0.0; weights.len()];
        for block in pairs.chunks(BLOCK) {
            let found: Vec<_> = block.par_iter().map(|pair| segmentations.expect(pair, &weights).1).collect();
            found.iter().flatten().for_each(|&(unit, share)| counts[unit as usize] += share);
        }
        weights = weighed(&segmentations, &counts);
    }
    let mut scores: Vec<f64> = weights.iter().map(|weight| weight.max(f64::MIN_POSITIVE).ln()).collect();
    let mut best: Vec<_> = pairs.par_iter().map(|pair| segmentations.best(pair, &scores)).collect();

    let kept = commonest(&segmentations, &best);
    let mut numbers = vec![None; scores.len()];
    kept.iter().zip(0..).for_each(|(&unit, number)| numbers[unit] = Some(number));
    scores.iter_mut().zip(&numbers).filter(|one| one.1.is_none()).for_each(|one| *one.0 = f64::NEG_INFINITY);
    let renumbered =
        |segmentation: &[u32]| segmentation.iter().map(|&unit| numbers[unit as usize]).collect::<Option<Vec<u32>>>();
    best.par_iter_mut().zip(pairs).for_each(|(segmentation, pair)| {
        *segmentation = segmentation.as_deref().and_then(|segmentation| {
            renumbered(segmentation).or_else(|| renumbered(&segmentations.best(pair, &scores)?))
        });
    });
    Aligned {
        units: Units(kept.into_iter().map(|unit| segmentations.units[unit].map(Vec::from)).collect()),
        segmentations: best,
    }
}

/// The units' weights for the next round. A segmentation into fewer units has fewer factors, so a long unit is
/// penalised. Dividing by the input's probability scales all of a pair's segmentations alike, and keeps their products
/// from vanishing.
fn weighed(segmentations: &Segmentations, counts: &[f64]) -> Vec<f64> {
    let total = counts.iter().sum::<f64>().max(1.0);
    let weight = |(&unit, count): (&[&[_]; 2], &f64)| {
        let power =
            1.0 + READ_PENALTY * (unit[0].len() - 1) as f64 + WRITE_PENALTY * unit[1].len().saturating_sub(1) as f64;
        (count / total).powf(power) / segmentations.by_chance(unit, 0)
    };
    segmentations.units.iter().zip(counts).map(weight).collect()
}

/// The units of the best segmentations, sorted, with only the commonest of those that read the same symbols.
fn commonest(segmentations: &Segmentations, best: &[Option<Vec<u32>>]) -> Vec<usize> {
    let mut counts = vec![0_usize; segmentations.units.len()];
    best.iter().flatten().flatten().for_each(|&unit| counts[unit as usize] += 1);
    let mut used: Vec<usize> = (0..counts.len()).filter(|&unit| counts[unit] > 0).collect();
    used.sort_by_key(|&unit| (segmentations.units[unit][0], std::cmp::Reverse(counts[unit])));
    let same_input = used.chunk_by(|&a, &b| segmentations.units[a][0] == segmentations.units[b][0]);
    let mut kept: Vec<usize> =
        same_input.flat_map(|same_input| same_input.iter().copied().take(MAX_UNITS_PER_INPUT)).collect();
    kept.sort_by_key(|&unit| segmentations.units[unit]);
    kept
}
