//! What the tables say of one sentence, as priors.

mod copying;
mod fluency;
mod matches;
mod phrases;
mod surface;
mod witnesses;
mod words;

use lichen_core::{Piece, Prior};

use crate::stems::{Shape, Stem};
use crate::{Stems, Tables};

pub struct Query<'a> {
    /// The source, with its end.
    pub pieces: &'a [Piece],
    /// The source as the target side would write it, each piece with its position in `pieces`.
    pub copy: &'a [(Piece, usize)],
}

pub struct Evidence<'a> {
    pub priors: Vec<Box<dyn Prior + 'a>>,
    /// How much of the sentence the memory has seen. It is about one for the memory's own kind of text.
    pub familiarity: f32,
}

impl Tables {
    pub fn evidence<'a>(&'a self, stems: &'a Stems, query: Query) -> Evidence<'a> {
        let (source, shapes): (Vec<Stem>, Vec<Shape>) = query.pieces.iter().map(|&piece| stems.source(piece)).unzip();
        let found = self.fuzzy.find(&source);
        let priors: Vec<Box<dyn Prior>> = vec![
            Box::new(matches::Matches::new(self, stems, (&source, &shapes), &found)),
            Box::new(words::Words::new(&self.lexicon, stems, &source)),
            Box::new(phrases::Phrases::new(self, stems, &source)),
            Box::new(fluency::Fluency::new(self.wordings())),
            Box::new(copying::Copying::new(stems, query.copy)),
            Box::new(surface::Surface::new(self, stems, shapes)),
        ];
        Evidence { priors, familiarity: found.familiarity }
    }
}

/// A count on a scale where a hundred is about one.
fn magnitude(count: u32) -> f32 {
    (count as f32).ln_1p() / 5.0
}
