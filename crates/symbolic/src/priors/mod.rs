//! What the tables say of one sentence, as priors.

mod background;
mod copying;
mod match_tokens;
mod matches;
mod ngram;
mod phrases;
mod surface;
mod words;

use lichen_core::{Piece, Prior};

use crate::stems::{Shape, Stem};
use crate::{Stems, Tables};

/// A source sentence to gather evidence for.
pub struct Query<'a> {
    /// The source, with its end.
    pub pieces: &'a [Piece],
    /// The source as the target side would write it, each piece with its position in `pieces`.
    pub copy: &'a [(Piece, usize)],
}

/// What a memory says about one sentence.
pub struct Evidence<'a> {
    /// The priors of the fuzzy matches, the lexicon, phrases, n-grams, copying, surface form and any background, in
    /// that order.
    pub priors: Vec<Box<dyn Prior + 'a>>,
    /// How much of the sentence the memory has seen. It is about one for the memory's own kind of text.
    pub familiarity: f32,
}

impl Tables {
    /// Looks a sentence up in the memory, and makes its priors.
    pub fn evidence<'a>(&'a self, stems: &'a Stems, query: Query) -> Evidence<'a> {
        let (source, shapes): (Vec<Stem>, Vec<Shape>) = query.pieces.iter().map(|&piece| stems.source(piece)).unzip();
        let mut evidence = self.counted_evidence(stems, &source, &shapes);
        let background = self.background.as_ref().map(|tables| tables.counted_evidence(stems, &source, &shapes));
        evidence.priors.push(Box::new(copying::CopyPrior::new(stems, query.copy)));
        evidence.priors.push(Box::new(surface::SurfacePrior::new(self, stems, shapes)));
        if let Some(Evidence { priors, familiarity }) = background {
            evidence.priors.push(Box::new(background::BackgroundPrior::new(priors)));
            evidence.familiarity = evidence.familiarity.max(familiarity);
        }
        evidence
    }

    /// The priors that are read from counts, which a background has as well as a memory.
    fn counted_evidence<'a>(&'a self, stems: &'a Stems, source: &[Stem], shapes: &[Shape]) -> Evidence<'a> {
        let found = self.fuzzy.find(source);
        let priors: Vec<Box<dyn Prior>> = vec![
            Box::new(matches::MatchPrior::new(self, stems, source, shapes, &found)),
            Box::new(words::LexiconPrior::new(&self.lexicon, stems, source)),
            Box::new(phrases::PhrasePrior::new(self, stems, source)),
            Box::new(ngram::NgramPrior::new(self.target_lms())),
        ];
        Evidence { priors, familiarity: found.familiarity }
    }
}

/// A count on a scale where a hundred is about one.
fn magnitude(count: u32) -> f32 {
    (count as f32).ln_1p() / 5.0
}
