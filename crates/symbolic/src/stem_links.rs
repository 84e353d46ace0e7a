//! Aligns a memory's stems.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::align::{Aligner, AlignerSettings, Bitext, PriorCounts, Stage, argmax};
use crate::lexicon::{Lexicon, StemPair};
use crate::lists::Lists;
use crate::stems::Stem;

/// The source position that a target piece most likely translates.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Link {
    pub source: u16,
    /// The link's posterior probability, scaled from 0 to 255.
    pub confidence: u8,
}

pub(crate) struct Alignment {
    pub stem_pairs: Vec<StemPair>,
    pub links: Lists<Link>,
}

/// Aligns pairs of stems, neither side of which may be empty. The counts of `older` are evidence, and are not among
/// those returned.
pub(crate) fn align(pairs: &[[Vec<Stem>; 2]], older: Option<&Lexicon>) -> Alignment {
    let mut numbers = FxHashMap::default();
    let mut stems = Vec::new();
    let mut bitext = Bitext::default();
    let mut number = |&stem: &Stem| {
        *numbers.entry(stem).or_insert_with(|| {
            stems.push(stem);
            stems.len() as u32 - 1
        })
    };
    for pair in pairs {
        let [source, target] = pair.each_ref().map(|side| side.iter().map(&mut number).collect::<Vec<_>>());
        bitext.push([&source, &target]);
    }
    let settings = AlignerSettings {
        // The diagonal is gentle, since agreement squares it, and verbs may stand at opposite ends.
        stages: [&[Stage::Diagonal(1.2); 3][..], &[Stage::Jumps; 2]].concat(),
        // The gate wants every piece's likeliest source, however unlikely.
        null: 0.0,
        // One piece often yields several, and the other direction can then name only one of them.
        agreement: Some(0.1),
        similarity: 0.1,
        is_sparse: false,
        learns_jumps: false,
        seed: 0,
    };
    let of_source = |&stem| older.into_iter().flat_map(move |older| older.stem_pairs(stem));
    let counts: FxHashMap<_, _> =
        stems.iter().flat_map(of_source).map(|stem_pair| (stem_pair.stems, stem_pair.counts)).collect();
    let counts = |words: [u32; 2]| counts.get(&words.map(|word| stems[word as usize])).copied().unwrap_or_default();
    let prior_counts = older.map(|older| PriorCounts {
        counts: &counts,
        totals: [0, 1].map(|side| stems.iter().map(|&stem| older.occurrences(stem)[side] as f32).collect()),
        unlinked: Default::default(),
    });
    let mut stem_pairs = Vec::new();
    let aligner = Aligner::train(
        &bitext,
        settings,
        prior_counts.as_ref(),
        |[a, b]| f32::from(a == b),
        |counts| {
            stem_pairs.splice(
                ..,
                counts.map(|(words, counts)| StemPair { stems: words.map(|word| stems[word as usize]), counts }),
            );
        },
    );
    let link = |row: &[f32]| Link { source: argmax(row) as u16, confidence: (row[argmax(row)] * 255.0) as u8 };
    let of_pair = |number| aligner.posteriors(bitext.pair(number))[0].rows().map(link).collect();
    let mut links = Lists::default();
    (0..pairs.len())
        .into_par_iter()
        .map(of_pair)
        .collect::<Vec<Vec<_>>>()
        .into_iter()
        .for_each(|pair| links.push(pair));
    Alignment { stem_pairs, links }
}
