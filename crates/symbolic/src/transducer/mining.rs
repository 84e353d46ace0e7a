//! Finds the transliterations among pairs of words, with no examples to go by.
//!
//! A pair comes either from units or from two unrelated strings, and EM finds the mixture (Sajjad et al., 2012). Rare
//! letters would vouch for their own pair, so each pair is judged by the units of the other folds.

use rayon::prelude::*;

use super::Strings;
use super::segmentation::Segmentations;

const FOLDS: usize = 8;
const ROUNDS: usize = 12;
/// How many first rounds count every pair in full, without which no pair would have units to be judged by.
const WARM_UP_ROUNDS: usize = 3;
/// What is taken off each unit's count, so that one coincidence is no evidence.
const DISCOUNT: f64 = 0.5;
/// The weight of a unit that the other folds lack.
const UNSEEN_WEIGHT: f64 = 0.003;

/// Each pair's probability of being a transliteration.
pub fn mine(pairs: &[Strings]) -> Vec<f64> {
    let segmentations = Segmentations::new(pairs);
    let by_chance: Vec<f64> = segmentations
        .units
        .iter()
        .map(|&unit| segmentations.by_chance(unit, 0) * segmentations.by_chance(unit, 1))
        .collect();
    let mut posteriors = vec![0.5; pairs.len()];
    let mut counts = vec![[0.0_f32; FOLDS]; segmentations.units.len()];
    for round in 0..ROUNDS {
        let prior = (posteriors.iter().sum::<f64>() / pairs.len() as f64).clamp(0.01, 0.99);
        let mut next = vec![[0.0; FOLDS]; counts.len()];
        for fold in 0..FOLDS {
            let others = |counts: &[f32; FOLDS]| f64::from(counts.iter().sum::<f32>() - counts[fold]);
            let total = counts.iter().map(others).sum::<f64>().max(1.0);
            // Against chance, so a pair's sum is the ratio of its two likelihoods.
            let weight = |(counts, probability)| match round {
                0 => 1.0,
                _ => (others(counts) - DISCOUNT).max(0.0) / total / probability + UNSEEN_WEIGHT,
            };
            let weights: Vec<f64> = counts.iter().zip(by_chance.iter().copied()).map(weight).collect();
            let own = pairs.par_iter().skip(fold).step_by(FOLDS);
            let found: Vec<_> = own.map(|pair| segmentations.expect(pair, &weights)).collect();
            for (posterior, (ratio, shares)) in posteriors.iter_mut().skip(fold).step_by(FOLDS).zip(found) {
                if round >= WARM_UP_ROUNDS {
                    *posterior = 1.0 - (1.0 - prior) / (prior * ratio + 1.0 - prior);
                }
                let trust = if round >= WARM_UP_ROUNDS { *posterior } else { 1.0 };
                shares.into_iter().for_each(|(unit, share)| next[unit as usize][fold] += (trust * share) as f32);
            }
        }
        counts = next;
    }
    posteriors
}
