//! The evidence of the network's embeddings. A word and its translation lie close together in them, so they are a rough
//! lexicon for the words that the memory lacks.

use lichen_core::{Columns, Piece, Step};
use lichen_tensor::dot;
use rustc_hash::FxHashMap;

use super::View;
use crate::base::BaseScorer;
use crate::codec::{Codec, EncodedSentence, Token};

/// A higher cosine than this shows a copy or another form of the source's word, and makes no better translation.
const MAX_COSINE: f32 = 0.6;
/// How many of the last pieces a candidate is compared with, to tell whether it says one of them again.
const RECENT: usize = 4;

struct Embedded {
    direction: Vec<f32>,
    /// How like each source piece this one is, from zero to a little over one.
    likeness: Vec<f32>,
}

/// The pieces that have come up in one sentence's search.
pub(super) struct Embeddings<'a> {
    network: &'a BaseScorer,
    /// The source as the target side would write it, each piece with its position.
    source: Vec<(Vec<f32>, usize)>,
    pieces: FxHashMap<Piece, Embedded>,
}

impl<'a> Embeddings<'a> {
    pub fn new(network: &'a BaseScorer, codec: &Codec, sentence: &EncodedSentence) -> Self {
        let embedded =
            |&(piece, at): &(Piece, usize)| (direction(network, codec.read_back(sentence, Token::Piece(piece))), at);
        Self { network, source: sentence.copy.iter().map(embedded).collect(), pieces: FxHashMap::default() }
    }

    fn add(&mut self, View { codec, sentence, .. }: View, piece: Piece) {
        self.pieces.entry(piece).or_insert_with(|| {
            let direction = direction(self.network, codec.read_back(sentence, Token::Piece(piece)));
            let mut likeness = vec![0.0f32; sentence.pieces.len()];
            for (source, at) in &self.source {
                likeness[*at] = likeness[*at].max(2.0 * dot(source, &direction).min(MAX_COSINE));
            }
            Embedded { direction, likeness }
        });
    }

    /// Adds the candidates' columns. `favoured` is the piece that the memory proposes first.
    pub fn describe(
        &mut self,
        view: View,
        step: Step,
        candidates: &[Piece],
        favoured: Option<Piece>,
        columns: &mut Columns,
    ) {
        let best = Vec::from_iter(view.network.best(view.state).iter().take(2).map(|best| best.0));
        candidates.iter().chain(step.prefix).chain(&best).chain(&favoured).for_each(|&piece| self.add(view, piece));
        let len = step.attention.len();
        let mut explained = vec![0.0f32; len];
        for piece in step.prefix {
            explained.iter_mut().zip(&self.pieces[piece].likeness).for_each(|(most, one)| *most = most.max(*one));
        }
        let rows = Vec::from_iter(candidates.iter().map(|piece| &self.pieces[piece]));
        let mut add_highest = |name, value: &dyn Fn(usize, f32) -> f32| {
            let highest = |row: &&Embedded| (0..len).map(|at| value(at, row.likeness[at])).fold(0.0, f32::max);
            columns.add(name, rows.iter().map(highest));
        };
        add_highest("embedding.best", &|_, likeness| likeness);
        add_highest("embedding.due", &|at, likeness| likeness * step.uncovered[at]);
        add_highest("embedding.explains", &|at, likeness| likeness - explained[at]);
        columns.add("embedding.attended", rows.iter().map(|row| lichen_core::dot(&row.likeness, step.attention)));
        columns.add("embedding.same_source", rows.iter().map(|row| lichen_core::dot(&row.likeness, step.focus)));
        columns.add_shared("embedding.attended_explained", lichen_core::dot(&explained, step.attention));
        let missing = (0..len - 1).map(|at| (0.7 - explained[at]).max(0.0) * step.uncovered[at]);
        columns.add_shared("embedding.missing", missing.sum::<f32>().ln_1p());

        // A synonym of the network's word is the team's wording, and a word that is unlike it has another meaning.
        let cosine = |row: &Embedded, other: Option<&Piece>| {
            other.map_or(0.0, |other| 2.0 * dot(&row.direction, &self.pieces[other].direction))
        };
        let each = || rows.iter().zip(candidates);
        columns.add(
            "embedding.like_network",
            each().map(|(row, piece)| cosine(row, best.iter().find(|other| *other != piece))),
        );
        columns.add(
            "embedding.like_memory",
            each().map(|(row, piece)| cosine(row, favoured.iter().find(|other| *other != piece))),
        );
        let recent = &step.prefix[step.prefix.len().saturating_sub(RECENT)..];
        let like_recent = |row: &&Embedded| recent.iter().map(|piece| cosine(row, Some(piece))).fold(0.0, f32::max);
        columns.add("embedding.like_recent", rows.iter().map(like_recent));
    }
}

/// A piece's embedding at unit length, so that the product of two is their cosine.
fn direction(network: &BaseScorer, piece: Piece) -> Vec<f32> {
    let mut vector = network.embedding(piece);
    let scale = dot(&vector, &vector).sqrt().max(1e-6).recip();
    vector.iter_mut().for_each(|value| *value *= scale);
    vector
}
