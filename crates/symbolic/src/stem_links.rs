//! Aligns a memory's stems.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::align::{Aligner, Bitext, Known, Recipe, Stage, heaviest};
use crate::lexicon::Lexicon;
use crate::lists::Lists;
use crate::stems::Stem;

/// The source position that a target piece most likely translates.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Link {
    pub source: u16,
    /// From 0 to 255.
    pub confidence: u8,
}

/// A source stem and a target stem that occur together.
pub(crate) struct Cell {
    pub stems: [Stem; 2],
    /// How often the source accounts for the target, and the target for the source.
    pub counts: [f32; 2],
}

pub(crate) struct Alignment {
    pub cells: Vec<Cell>,
    pub links: Lists<Link>,
}

/// Neither side of a pair may be empty. The counts of `older` are evidence, and are not among the cells.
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
    let recipe = Recipe {
        // The diagonal is gentle, since agreement squares it, and verbs may stand at opposite ends.
        stages: [&[Stage::Diagonal(1.2); 3][..], &[Stage::Jumps; 2]].concat(),
        // The gate wants every piece's likeliest source, however unlikely.
        null: 0.0,
        // One piece often yields several, and the other direction can then name only one of them.
        agreement: Some(0.1),
        likeness: 0.1,
        is_sparse: false,
        learns_jumps: false,
        seed: 0,
    };
    let of_source = |&stem| older.into_iter().flat_map(move |older| older.cells(stem));
    let counts: FxHashMap<_, _> = stems.iter().flat_map(of_source).map(|cell| (cell.stems, cell.counts)).collect();
    let counts = |words: [u32; 2]| counts.get(&words.map(|word| stems[word as usize])).copied().unwrap_or_default();
    let known = older.map(|older| Known {
        counts: &counts,
        totals: [0, 1].map(|side| stems.iter().map(|&stem| older.occurrences(stem)[side] as f32).collect()),
        unlinked: Default::default(),
    });
    let mut cells = Vec::new();
    let aligner = Aligner::train(
        &bitext,
        recipe,
        known.as_ref(),
        |[a, b]| f32::from(a == b),
        |counts| {
            cells.splice(
                ..,
                counts.map(|(words, counts)| Cell { stems: words.map(|word| stems[word as usize]), counts }),
            );
        },
    );
    let link = |row: &[f32]| Link { source: heaviest(row) as u16, confidence: (row[heaviest(row)] * 255.0) as u8 };
    let of_pair = |number| aligner.posteriors(bitext.pair(number))[0].rows().map(link).collect();
    let mut links = Lists::default();
    (0..pairs.len())
        .into_par_iter()
        .map(of_pair)
        .collect::<Vec<Vec<_>>>()
        .into_iter()
        .for_each(|pair| links.push(pair));
    Alignment { cells, links }
}
