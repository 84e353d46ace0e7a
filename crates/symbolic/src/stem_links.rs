//! Aligns a memory's stems.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use lichen_mapped::{ListSpool, Lists, release_spilled};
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

/// About the most stems that are aligned together, which bounds the aligner's memory.
const PART: usize = 3 << 20;

pub(crate) struct Alignment {
    pub lexicon: Lexicon,
    pub links: Lists<Link>,
}

/// Aligns sources and translations, none of which may be empty. The lexicon is a layer on `older`. A few pairs cannot be
/// aligned by themselves, so that or else `background` is evidence, as each part of a large memory is for the next.
pub(crate) fn align(sides: &[Lists<Stem>; 2], older: Option<Arc<Lexicon>>, background: Option<&Lexicon>) -> Alignment {
    let pairs = sides[0].len();
    let parts = (sides[0].total() + sides[1].total()) / PART + 1;
    let mut counts = LexiconCounts::default();
    let mut links = ListSpool::default();
    for part in 0..parts {
        let numbers = part * pairs / parts..(part + 1) * pairs / parts;
        let so_far = (part > 0).then(|| Lexicon::new(counts.clone(), older.clone()));
        let known = so_far.as_ref().or(older.as_deref()).or(background);
        counts.add_stem_pairs(align_part(sides, numbers.clone(), known, &mut links));
        numbers.for_each(|pair| (0..2).for_each(|side| counts.add_sentence(side, sides[side].get(pair))));
        release_spilled();
    }
    Alignment { lexicon: Lexicon::new(counts, older), links: links.finish() }
}

/// Adds the links of some pairs, and returns their counts. Those of `older` are evidence, and are not among them.
fn align_part(
    sides: &[Lists<Stem>; 2],
    pairs: Range<usize>,
    older: Option<&Lexicon>,
    links: &mut ListSpool<Link>,
) -> Vec<StemPair> {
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
    let found: Vec<Vec<_>> = (0..bitext.len()).into_par_iter().map(of_pair).collect();
    found.iter().for_each(|pair| _ = links.push(pair));
    stem_pairs
}
