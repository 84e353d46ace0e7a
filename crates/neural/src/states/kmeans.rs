//! k-means, seeded by k-means++.

use lichen_tensor::autodiff::{Tape, Tensor, Var, Weights};
use lichen_tensor::dot;

use super::MIN_VECTORS;
use crate::layers::argmax;

const ROUNDS: usize = 12;
/// Rows whose closeness to every centre is held at once.
const BATCH: usize = 2048;

/// The centres, and minus half of each one's squared length.
pub(super) struct KMeans(Weights, [Var; 2]);

impl KMeans {
    fn new(centres: Tensor) -> Self {
        let halves: Vec<f32> = centres.rows().map(|centre| -dot(centre, centre) / 2.0).collect();
        let mut weights = Weights::default();
        let vars = [weights.add("centres", centres), weights.add("halves", Tensor::new(&halves, 1))];
        Self(weights, vars)
    }

    pub fn fit(vectors: &Tensor, most: usize, random: &mut fastrand::Rng) -> Self {
        let pool: Vec<&[f32]> = random.choose_multiple(vectors.rows(), (10 * most).max(5000));
        let lengths: Vec<f32> = pool.iter().map(|vector| dot(vector, vector)).collect();
        let mut distances = vec![f32::MAX; pool.len()];
        let mut centres = Vec::new();
        let mut next = Some(0);
        while let Some(new) = next.filter(|_| centres.len() < most * vectors.width()) {
            centres.extend(pool[new]);
            for ((distance, vector), length) in distances.iter_mut().zip(&pool).zip(&lengths) {
                let squared = length + lengths[new] - 2.0 * dot(vector, pool[new]);
                *distance = distance.min(if squared > 1e-5 * length { squared } else { 0.0 });
            }
            let mut left = random.f32() * distances.iter().sum::<f32>();
            next = distances.iter().position(|&distance| {
                left -= distance;
                distance > 0.0 && left <= 0.0
            });
        }
        let seeds = Self::new(Tensor::new(&centres, vectors.width()));
        let fitted = (0..ROUNDS).fold(seeds, |old, _| old.refit(vectors, &old.label(vectors)));
        let mut sizes = vec![0; fitted.centres().height()];
        fitted.label(vectors).into_iter().for_each(|label| sizes[label as usize] += 1);
        let fewest = MIN_VECTORS.min(sizes.iter().copied().max().unwrap_or(0));
        let kept = fitted.centres().rows().zip(sizes).filter(|one| one.1 >= fewest).flat_map(|one| one.0);
        Self::new(Tensor::new(&kept.copied().collect::<Vec<_>>(), vectors.width()))
    }

    pub fn centres(&self) -> &Tensor {
        &self.0[self.1[0]]
    }

    /// Moves each centre to the mean of its vectors. A centre with no vectors stays where it is.
    pub fn refit(&self, vectors: &Tensor, labels: &[u32]) -> Self {
        let mut centres = self.centres().clone();
        let mut counts = vec![0.0; self.centres().height()];
        for (vector, &label) in vectors.rows().zip(labels) {
            let count = &mut counts[label as usize];
            *count += 1.0;
            centres
                .row_mut(label as usize)
                .iter_mut()
                .zip(vector)
                .for_each(|(mean, value)| *mean += (value - *mean) / *count);
        }
        Self::new(centres)
    }

    /// For each vector and centre, minus half their squared distance, but for a term that is the vector's own.
    pub fn map_closeness<T>(&self, vectors: &Tensor, mut map: impl FnMut(&[f32]) -> T) -> Vec<T> {
        let batch = |values: &[f32]| {
            let mut tape = Tape::inference(&self.0);
            let x = tape.constant(Tensor::new(values, vectors.width()));
            let closeness = tape.affine(x, self.1[0], self.1[1]);
            tape[closeness].rows().map(&mut map).collect::<Vec<_>>()
        };
        vectors.chunks(BATCH * vectors.width()).flat_map(batch).collect()
    }

    pub fn label(&self, vectors: &Tensor) -> Vec<u32> {
        self.map_closeness(vectors, |row| argmax(row) as u32)
    }
}
