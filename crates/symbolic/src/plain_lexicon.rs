//! The lexicon of equations 177 to 180 as they are written: a matrix of translation probabilities, and one ε.

use std::collections::BTreeMap;

use lichen_core::{Candidate, Counts, FusionMethod, Piece};
use serde::{Deserialize, Serialize};

use crate::Pair;
use crate::align::Model1;

const ITERATIONS: usize = 10;
/// A probability under this share of ε counts as zero. It would move a logit by less than this, and most are so small.
const NEGLIGIBLE: f32 = 0.1;

/// `P(target piece | source piece)`, for a network's bias or its interpolation.
#[derive(Serialize, Deserialize)]
pub struct PlainLexicon {
    rows: BTreeMap<u32, Vec<(Piece, f32)>>,
    epsilon: f32,
    end: Piece,
}

impl PlainLexicon {
    /// Makes each source piece's probabilities of some weights of a source and a target piece, which may repeat.
    pub fn new(weights: impl IntoIterator<Item = ([Piece; 2], f32)>, epsilon: f32, end: Piece) -> Self {
        let mut sums = BTreeMap::<u32, BTreeMap<u32, f32>>::new();
        for ([source, target], weight) in weights {
            *sums.entry(source.0).or_default().entry(target.0).or_default() += weight;
        }
        sums.entry(end.0).or_insert_with(|| [(end.0, 1.0)].into());
        let row = |(source, weights): (u32, BTreeMap<u32, f32>)| {
            let total: f32 = weights.values().sum();
            let probabilities = weights.into_iter().map(|(target, weight)| (Piece(target), weight / total));
            (source, probabilities.filter(|entry| entry.1 >= NEGLIGIBLE * epsilon.min(1e-3)).collect())
        };
        Self { rows: sums.into_iter().map(row).collect(), epsilon, end }
    }

    /// The lexicon that Model 1 learns from some pairs.
    pub fn of_model1(pairs: &[Pair], epsilon: f32, end: Piece) -> Self {
        let ids = |pieces: &[Piece]| Vec::from_iter(pieces.iter().map(|piece| piece.0));
        let pairs = Vec::from_iter(pairs.iter().map(|pair| [ids(&pair.source), ids(&pair.target)]));
        let model = Model1::train(&Vec::from_iter(pairs.iter().map(|[a, b]| [&a[..], b])), ITERATIONS, |_, _| ());
        let weight = |(source, target, probability): (Option<u32>, u32, f64)| {
            Some(([source?, target].map(Piece), probability as f32))
        };
        Self::new(model.entries().filter_map(weight), epsilon, end)
    }
}

impl Counts for PlainLexicon {
    /// No pair is held out, and a piece that the lexicon lacks has no candidates.
    fn candidates(&self, _: FusionMethod, source: &[Piece], _: Option<usize>) -> Vec<Candidate<'_>> {
        let own = |(position, piece): (usize, &Piece)| {
            let row = self.rows.get(&piece.0).into_iter().flatten();
            row.map(move |(target, probability)| Candidate {
                position,
                pieces: std::slice::from_ref(target),
                probability: *probability,
            })
        };
        source.iter().chain([&self.end]).enumerate().flat_map(own).collect()
    }

    fn epsilon(&self, _: Piece) -> f32 {
        self.epsilon
    }

    fn is_plain(&self) -> bool {
        true
    }

    fn ngram_probability(&self, _: &[Piece], _: Piece, _: Option<usize>) -> f32 {
        0.0
    }

    fn ngram_context(&self, _: &[Piece], _: Option<usize>) -> ([f32; 3], Vec<Piece>) {
        Default::default()
    }
}

#[test]
fn every_translation_of_a_piece_is_a_candidate_and_an_unknown_piece_has_none() {
    let weights = (0..20).chain([3]).map(|target| ([Piece(1), Piece(target)], 2.0));
    let lexicon = PlainLexicon::new(weights, 0.01, Piece(0));
    let found = lexicon.candidates(FusionMethod::Bias, &[Piece(7), Piece(1)], None);
    assert_eq!(Vec::from_iter(found.iter().map(|one| one.position)), [vec![1; 20], vec![2]].concat());
    assert_eq!([found[2].probability, found[3].probability], [1.0 / 21.0, 2.0 / 21.0]);
}
