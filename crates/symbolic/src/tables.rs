//! Everything that is counted from a memory.

use lichen_core::Piece;
use serde::{Deserialize, Serialize};

use crate::align::{Link, align};
use crate::fuzzy::FuzzyIndex;
use crate::lexicon::Lexicon;
use crate::lists::Lists;
use crate::stems::Stem;
use crate::{Ngrams, Stems};

/// Both sides include their end.
#[derive(Clone)]
pub struct Pair {
    pub source: Vec<Piece>,
    pub target: Vec<Piece>,
}

#[derive(Serialize, Deserialize)]
pub struct Tables {
    pub(crate) targets: Lists<Piece>,
    pub(crate) links: Lists<Link>,
    pub(crate) lexicon: Lexicon,
    pub(crate) fuzzy: FuzzyIndex,
    pub(crate) ngrams: Ngrams,
    /// Target pieces for each source piece.
    pub(crate) growth: f32,
}

/// Fixed, so that an unseen piece looks the same to the gate under any network.
const VOCABULARY: u32 = 32_000;

impl Tables {
    /// Of equally close pairs, later ones are preferred.
    pub fn count(pairs: &[&Pair], stems: &Stems, end: Piece) -> Self {
        let source_stems = |pair: &Pair| pair.source.iter().map(|&piece| stems.source(piece).0).collect();
        let target_stems = |pair: &Pair| pair.target.iter().map(|&piece| stems.target(piece).0).collect();
        let stemmed: Vec<[Vec<Stem>; 2]> = pairs.iter().map(|pair| [source_stems(pair), target_stems(pair)]).collect();
        let (alignment, (fuzzy, ngrams)) = rayon::join(
            || align(&stemmed),
            || {
                let fuzzy = FuzzyIndex::new(stemmed.iter().map(|pair| &pair[0][..]));
                (fuzzy, Ngrams::train(pairs.iter().map(|pair| &pair.target[..]), end, VOCABULARY))
            },
        );
        let mut targets = Lists::default();
        pairs.iter().for_each(|pair| targets.push(pair.target.iter().copied()));
        let [sources, pieces] =
            [0, 1].map(|side| 50.0 + stemmed.iter().map(|pair| pair[side].len()).sum::<usize>() as f32);
        let lexicon = Lexicon::new(&stemmed, &alignment.cells);
        Self { targets, links: alignment.links, lexicon, fuzzy, ngrams, growth: pieces / sources }
    }
}
