//! Links from a pretrained encoder, whose vectors for a word and its translation are alike (Dou and Neubig, 2021).

use lichen_core::{Reporter, dot};
use lichen_neural::{Token, log_softmax};
use lichen_symbolic::align::{Corpus, Posteriors};
use rayon::prelude::*;

use crate::encoding::WordEncoder;

/// The pairs whose vectors are in memory at a time.
const BLOCK: usize = 256;
/// The logits of a link for each standard deviation of its cosine.
const SHARPNESS: f32 = 4.0;

/// Gives each pair of a corpus the encoder's probability of each link, as its prior.
pub fn add_priors(corpus: &mut Corpus, encoder: &WordEncoder, reporter: &Reporter) {
    let task = reporter.task("Encoding", 2 * corpus.pairs());
    let mut priors = Vec::with_capacity(corpus.pairs());
    while priors.len() < corpus.pairs() {
        let sides = (priors.len()..corpus.pairs()).take(BLOCK).flat_map(|number| corpus.pair(number));
        let mut sides =
            Vec::from_iter(sides.map(|side| Vec::from_iter(side.iter().map(|&word| corpus.text(word).into()))));
        encoder.encode(&mut sides, &task);
        priors.par_extend(sides.par_chunks(2).map(|pair| probabilities(&pair[0], &pair[1])));
    }
    corpus.set_link_priors(priors);
}

/// For each source and target word, the geometric mean of the chances that each of the two picks the other.
fn probabilities(source: &[Token], target: &[Token]) -> Vec<f32> {
    let lengths =
        |side: &[Token]| Vec::from_iter(side.iter().map(|word| dot(&word.vector, &word.vector).sqrt().max(1e-9)));
    let (own, others) = (lengths(source), lengths(target));
    let cosine = |cell: usize| {
        let (i, j) = (cell / target.len(), cell % target.len());
        dot(&source[i].vector, &target[j].vector) / (own[i] * others[j])
    };
    let mut rows = Vec::from_iter((0..source.len() * target.len()).map(cosine));
    // Encoders differ in how widely their cosines range, so these are measured in their own standard deviation.
    let mean = rows.iter().sum::<f32>() / rows.len() as f32;
    let deviation = (rows.iter().map(|cosine| (cosine - mean).powi(2)).sum::<f32>() / rows.len() as f32).sqrt();
    rows.iter_mut().for_each(|cosine| *cosine = SHARPNESS * (*cosine - mean) / deviation.max(1e-6));
    let mut columns = transposed(&rows, target.len());
    rows.chunks_mut(target.len().max(1)).for_each(log_softmax);
    columns.chunks_mut(source.len().max(1)).for_each(log_softmax);
    rows.iter().zip(transposed(&columns, source.len())).map(|(there, back)| (0.5 * (there + back)).exp()).collect()
}

fn transposed(grid: &[f32], width: usize) -> Vec<f32> {
    (0..width).flat_map(|column| grid.iter().skip(column).step_by(width).copied()).collect()
}

/// A pair's prior as the posteriors of both directions, in which a word with no likely link has none.
pub(super) fn posteriors(corpus: &Corpus, number: usize) -> [Posteriors; 2] {
    let [sources, targets] = corpus.pair(number).map(<[u32]>::len);
    let prior = corpus.link_prior(number);
    [(transposed(prior, targets), targets), (prior.into(), sources)]
        .map(|(grid, rows)| Posteriors { grid, nulls: vec![0.1; rows] })
}

#[test]
fn words_with_like_vectors_are_linked_wherever_they_stand() {
    let side = |vectors: &[[f32; 3]]| {
        Vec::from_iter(vectors.iter().map(|vector| Token { vector: vector.into(), .."".into() }))
    };
    let source = side(&[[9.0, 1.0, 0.0], [9.0, 0.0, 1.0]]);
    let target = side(&[[9.0, 0.0, 0.9], [9.0, -1.0, -1.0], [18.0, 2.0, 0.1]]);
    let is_linked = Vec::from_iter(probabilities(&source, &target).into_iter().map(|probability| probability > 0.5));
    assert_eq!(is_linked, [false, false, true, true, false, false]);
    assert!(probabilities(&source, &[]).is_empty() && probabilities(&[], &target).is_empty());
}
