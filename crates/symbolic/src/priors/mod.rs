//! What the tables say of one sentence, as priors.

mod background;
mod copying;
mod match_tokens;
mod matches;
mod ngram;
mod order;
mod phrases;
mod surface;
mod words;

use lichen_core::{Piece, Prior};

use crate::fuzzy::LONGEST_GRAM;
use crate::stems::{Shape, Stem, hash};
use crate::{Stems, Tables};

/// The share of its distance from an exact match that a fuzzy match gains by having a context like the sentence's.
const CONTEXT_WEIGHT: f32 = 0.45;

/// A source sentence to gather evidence for.
pub struct Query<'a> {
    /// The source, with its end.
    pub pieces: &'a [Piece],
    /// The source as the target side would write it, each piece with its position in `pieces`.
    pub copy: &'a [(Piece, usize)],
    /// The translations, with their ends, of the stored pairs whose context is most like the sentence's.
    pub related: &'a [Vec<Piece>],
}

/// What a memory says about one sentence.
pub struct Evidence<'a> {
    /// The priors of the fuzzy matches, the lexicon, phrases, n-grams, copying, word order, surface form and any
    /// background, in that order.
    pub priors: Vec<Box<dyn Prior + 'a>>,
    /// How much of the sentence the memory has seen. It is about one for the memory's own kind of text.
    pub familiarity: f32,
    /// What is needed to weigh a background against the memory, if there is one.
    pub background: Option<Coverage>,
}

/// How a sentence's words are divided between a memory and its background.
pub struct Coverage {
    /// The greater of the sentence's familiarity to the memory and to the background.
    pub familiarity: f32,
    /// For each source piece, whether the memory has its word. `None` for a piece that is no part of a word.
    pub is_known: Vec<Option<bool>>,
}

impl Tables {
    /// Looks a sentence up in the memory, and makes its priors.
    pub fn evidence<'a>(&'a self, stems: &'a Stems, query: Query) -> Evidence<'a> {
        let (source, shapes): (Vec<Stem>, Vec<Shape>) = query.pieces.iter().map(|&piece| stems.source(piece)).unzip();
        let mut evidence = self.counted_evidence(stems, &source, &shapes, query.related);
        let background = self.background.as_ref().map(|tables| tables.counted_evidence(stems, &source, &shapes, &[]));
        evidence.priors.push(Box::new(copying::CopyPrior::new(stems, query.copy)));
        evidence.priors.push(Box::new(order::OrderPrior::new(self, stems, &source, &shapes)));
        evidence.background = background.as_ref().map(|background| Coverage {
            familiarity: evidence.familiarity.max(background.familiarity),
            is_known: self.known_words(&source, &shapes),
        });
        evidence.priors.push(Box::new(surface::SurfacePrior::new(self, stems, shapes)));
        evidence.priors.extend(background.map(|found| Box::new(background::BackgroundPrior::new(found.priors)) as _));
        evidence
    }

    fn known_words(&self, source: &[Stem], shapes: &[Shape]) -> Vec<Option<bool>> {
        let mut known = Vec::new();
        for word in shapes.chunk_by(|&before, piece| before.letter && piece.letter && !piece.spaced) {
            let mut grams = source[known.len()..][..word.len()].windows(word.len().min(LONGEST_GRAM));
            let is_known = word[0].letter.then(|| grams.all(|gram| !self.fuzzy.pairs_with(hash(gram)).is_empty()));
            known.extend(std::iter::repeat_n(is_known, word.len()));
        }
        known
    }

    /// The priors that are read from counts, which a background has as well as a memory.
    fn counted_evidence<'a>(
        &'a self,
        stems: &'a Stems,
        source: &[Stem],
        shapes: &[Shape],
        related: &[Vec<Piece>],
    ) -> Evidence<'a> {
        let mut found = self.fuzzy.find(source);
        for (pair, similarity) in &mut found.matches {
            if related.iter().any(|target| self.target(*pair).0 == target) {
                *similarity += CONTEXT_WEIGHT * (1.0 - *similarity);
            }
        }
        found.matches.sort_by(|a, b| b.1.total_cmp(&a.1));
        let priors: Vec<Box<dyn Prior>> = vec![
            Box::new(matches::MatchPrior::new(self, stems, source, shapes, &found)),
            Box::new(words::LexiconPrior::new(&self.lexicon, stems, source)),
            Box::new(phrases::PhrasePrior::new(self, stems, source)),
            Box::new(ngram::NgramPrior::new(self.target_lms())),
        ];
        Evidence { priors, familiarity: found.familiarity, background: None }
    }
}

/// A count on a scale where a hundred is about one.
fn magnitude(count: u32) -> f32 {
    (count as f32).ln_1p() / 5.0
}
