//! Aligns a memory's stems.

use bytemuck::{Pod, Zeroable};
use lichen_mapped::Lists;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::align::{Aligner, AlignerSettings, Bitext, PriorCounts, Stage, argmax};
use crate::lexicon::{Lexicon, LexiconCounts, StemPair};
use crate::stems::Stem;

/// The source position that a target piece most likely translates.
#[derive(Clone, Copy, Default, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Link {
    pub source: u16,
    /// The link's posterior probability, scaled from 0 to 255.
    pub confidence: u8,
}

pub(crate) struct Alignment {
    pub lexicon: Lexicon,
    pub links: Lists<Link>,
}

/// Aligns sources and translations, none of which may be empty. The counts of `known` are evidence, and are not among those
/// of the new lexicon.
pub(crate) fn align(sides: &[Lists<Stem>; 2], known: Option<&Lexicon>) -> Alignment {
    let mut lexicon = LexiconCounts::default();
    let mut numbers = FxHashMap::default();
    let mut stems = Vec::new();
    let mut bitext = Bitext::default();
    let mut number = |&stem: &Stem| {
        *numbers.entry(stem).or_insert_with(|| {
            stems.push(stem);
            stems.len() as u32 - 1
        })
    };
    for pair in 0..sides[0].len() {
        (0..2).for_each(|side| lexicon.add_sentence(side, sides[side].get(pair)));
        let [source, target] = sides.each_ref().map(|side| side.get(pair).iter().map(&mut number).collect::<Vec<_>>());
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
    let of_source = |&stem| known.into_iter().flat_map(move |known| known.stem_pairs(stem));
    let counts: FxHashMap<_, _> =
        stems.iter().flat_map(of_source).map(|stem_pair| (stem_pair.stems, stem_pair.counts)).collect();
    let counts = |words: [u32; 2]| counts.get(&words.map(|word| stems[word as usize])).copied().unwrap_or_default();
    let prior_counts = known.map(|known| PriorCounts {
        counts: &counts,
        totals: [0, 1].map(|side| stems.iter().map(|&stem| known.occurrences(stem)[side] as f32).collect()),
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
    let found: Vec<Vec<_>> = (0..bitext.len()).into_par_iter().map(of_pair).collect();
    lexicon.add_stem_pairs(stem_pairs);
    Alignment { lexicon: Lexicon::new(lexicon, None), links: Lists::spooled(found) }
}
