//! Quantises each unit to one bit (Giles et al., 1992), for as many units as the states allow.

use lichen_core::Word;
use lichen_tensor::autodiff::Tensor;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::MIN_VECTORS;

pub(super) struct BinaryQuantizer {
    /// Each unit that counts, with its mean.
    units: Vec<(usize, f32)>,
    /// The bit patterns that are states, sorted.
    codes: Vec<u64>,
}

impl BinaryQuantizer {
    /// Chooses greedily, among the units that vary most, those that say most about the `words` that come next, while
    /// there are at most `most` codes.
    pub fn fit(vectors: &Tensor, words: &[Word], most: usize) -> Self {
        let moments = |unit: usize| {
            let values = || vectors.rows().map(move |vector| vector[unit]);
            let mean = values().sum::<f32>() / vectors.height() as f32;
            (unit, mean, values().map(|value| (value - mean).powi(2)).sum::<f32>())
        };
        let mut ranked: Vec<_> = (0..vectors.width()).map(moments).collect();
        ranked.sort_by(|a, b| b.2.total_cmp(&a.2));
        let mut units = Vec::new();
        let mut codes = vec![0u64; vectors.height()];
        let mut left: Vec<(usize, f32)> = ranked.into_iter().take(64).map(|(unit, mean, _)| (unit, mean)).collect();
        while !left.is_empty() {
            let longer = |(unit, mean): (usize, f32)| -> Vec<u64> {
                codes
                    .iter()
                    .zip(vectors.rows())
                    .map(|(code, vector)| code << 1 | u64::from(vector[unit] > mean))
                    .collect()
            };
            let mut scored: Vec<_> = left.par_iter().map(|&unit| (unit, fit_of(&longer(unit), words))).collect();
            scored.retain(|(_, (count, _))| *count <= most);
            scored.sort_by(|a, b| a.1.1.total_cmp(&b.1.1));
            let Some((best, _)) = scored.pop() else { break };
            codes = longer(best);
            left = scored.into_iter().map(|one| one.0).collect();
            units.push(best);
        }
        codes.sort_unstable();
        let groups = codes.chunk_by(|a, b| a == b);
        let fewest = MIN_VECTORS.min(groups.clone().map(<[u64]>::len).max().unwrap_or(0));
        Self { units, codes: groups.filter(|same| same.len() >= fewest).map(|same| same[0]).collect() }
    }

    /// The state whose code differs from the vector's in the fewest bits.
    pub fn label(&self, vector: &[f32]) -> u32 {
        let code = self.units.iter().fold(0, |code, &(unit, mean)| code << 1 | u64::from(vector[unit] > mean));
        let nearest = |_| (0..self.codes.len()).min_by_key(|&at| (self.codes[at] ^ code).count_ones()).unwrap_or(0);
        self.codes.binary_search(&code).unwrap_or_else(nearest) as u32
    }
}

/// The number of different codes, and the words' log likelihood given their codes.
fn fit_of(codes: &[u64], words: &[Word]) -> (usize, f64) {
    let mut alone = FxHashMap::default();
    let mut together = FxHashMap::default();
    for (code, word) in codes.iter().zip(words) {
        *alone.entry(code).or_insert(0.0) += 1.0;
        *together.entry((code, word)).or_insert(0.0) += 1.0;
    }
    (alone.len(), together.iter().map(|((code, _), count): (_, &f64)| count * (count / alone[code]).ln()).sum())
}
