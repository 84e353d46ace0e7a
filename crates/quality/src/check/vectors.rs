//! How alike a source and its translation are to a multilingual encoder: as wholes, and piece by piece as in BERTScore
//! (Zhang et al., 2020).

use lichen_core::{Task, checkpoint, dot};
use rayon::prelude::*;

use super::Features;

/// The pairs that one thread encodes together.
const BATCH: usize = 32;

/// Each feature, with the median and the median deviation that it has in most projects.
pub const USUAL: [(&str, [f32; 2]); 7] = [
    ("cosine", [0.85, 0.06]),
    ("recall", [0.85, 0.05]),
    ("least_recall", [0.7, 0.08]),
    ("end_recall", [0.85, 0.05]),
    ("precision", [0.82, 0.05]),
    ("least_precision", [0.65, 0.08]),
    ("end_precision", [0.82, 0.05]),
];

/// A network that gives each piece of a text a vector, alike in every language.
pub trait PieceEncoder: Sync {
    /// The length of each vector.
    fn width(&self) -> usize;

    /// For each text, its pieces' vectors one after another. The first and the last piece mark its start and its end.
    fn encode(&self, texts: &[&str]) -> Vec<Vec<f32>>;
}

/// The features of each pair, which [`USUAL`] names.
pub fn features(encoder: &dyn PieceEncoder, pairs: &[&[String; 2]], task: &Task) -> Vec<Features> {
    task.extend(pairs.len());
    let of_batch = |batch: &[&[String; 2]]| {
        checkpoint();
        let vectors = encoder.encode(&Vec::from_iter(batch.iter().flat_map(|pair| pair.iter().map(String::as_str))));
        task.advance(batch.len());
        Vec::from_iter(vectors.as_chunks().0.iter().map(|both| of_pair(both, encoder.width())))
    };
    pairs.par_chunks(BATCH).flat_map_iter(of_batch).collect()
}

fn of_pair(both: &[Vec<f32>; 2], width: usize) -> Features {
    let unit = |vector: &[f32]| {
        let scale = dot(vector, vector).sqrt().max(1e-9).recip();
        Vec::from_iter(vector.iter().map(|value| value * scale))
    };
    let [source, target] =
        both.each_ref().map(|all| unit(&Vec::from_iter((0..width).map(|at| all.iter().skip(at).step_by(width).sum()))));
    let pieces = both.each_ref().map(|all| {
        let inner = all.get(width..all.len().saturating_sub(width)).unwrap_or_default();
        Vec::from_iter(inner.chunks_exact(width).map(unit))
    });
    let mut best = pieces.each_ref().map(|side| vec![0.0f32; side.len()]);
    for (row, one) in pieces[0].iter().enumerate() {
        for (column, other) in pieces[1].iter().enumerate() {
            let cosine = dot(one, other);
            best[0][row] = best[0][row].max(cosine);
            best[1][column] = best[1][column].max(cosine);
        }
    }
    let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len().max(1) as f32;
    let of_side =
        |side: &Vec<f32>| [mean(side), side.iter().copied().fold(1.0, f32::min), mean(&side[side.len() * 2 / 3..])];
    let values = [dot(&source, &target)].into_iter().chain(best.iter().flat_map(of_side));
    USUAL.iter().map(|usual| usual.0).zip(values).collect()
}
