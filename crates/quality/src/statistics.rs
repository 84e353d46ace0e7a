//! Significance, and accuracy by how common a word is.

use lichen_core::metrics::{Metric, Statistics, Tokenize};
use rustc_hash::FxHashMap;
use serde::Serialize;

const RESAMPLINGS: usize = 1000;

/// The lowest count in training of each band of words.
const BANDS: [usize; 6] = [0, 1, 2, 8, 64, 512];
/// A word is rare if the training data has it fewer times than this.
const RARE: usize = 8;

/// The chrF of one text against one reference, from 0 to 100.
pub fn sentence_chrf(text: &str, reference: &str) -> f64 {
    Metric::Chrf.value(&Metric::Chrf.statistics(text, &[reference]))
}

/// The paired bootstrap (Koehn, 2004): the share of resampled test sets on which the `first` system does at least as
/// well as the `second`. Each is given as the statistics of its sentences.
pub fn bootstrap(metric: Metric, first: &[Statistics], second: &[Statistics], seed: u64) -> f64 {
    let mut random = fastrand::Rng::with_seed(seed);
    let len = first.len();
    let holds = |_: &usize| {
        let drawn: Vec<usize> = (0..len).map(|_| random.usize(..len)).collect();
        let score = |all: &[Statistics]| metric.value(&drawn.iter().map(|&at| all[at]).sum());
        score(first) >= score(second)
    };
    (0..RESAMPLINGS).filter(holds).count() as f64 / RESAMPLINGS as f64
}

/// How many of the references' words a system wrote, for one band of frequency in the training data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct WordRecall {
    /// The fewest times that the band's words are in the training data. The band ends where the next begins.
    pub seen: usize,
    /// The number of the band's words in the references.
    pub words: usize,
    /// The number of the band's words in the translations.
    pub written: usize,
    /// The number of the band's words that a translation and its reference both have.
    pub found: usize,
}

impl WordRecall {
    /// Whether the band's words are in the training data fewer than eight times.
    pub fn is_rare(&self) -> bool {
        self.seen < RARE
    }
}

/// How often the training data has each word, as BLEU tokenises it.
pub struct Frequencies {
    counts: FxHashMap<String, usize>,
    tokenize: Tokenize,
}

impl Frequencies {
    /// Counts the words of `texts` with the tokeniser of `bleu`.
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>, bleu: Metric) -> Self {
        let tokenize = if let Metric::Bleu(tokenize) = bleu { tokenize } else { Tokenize::V13a };
        let mut counts = FxHashMap::default();
        texts.flat_map(|text| tokenize.words(text)).for_each(|word| *counts.entry(word).or_default() += 1);
        Self { counts, tokenize }
    }

    /// The recall of the references' words in each band of frequency, rarest first.
    pub fn recall(&self, translations: &[String], references: &[String]) -> Vec<WordRecall> {
        let mut bands = BANDS.map(|seen| WordRecall { seen, ..WordRecall::default() });
        for pair in translations.iter().zip(references) {
            let mut counts: FxHashMap<String, [usize; 2]> = FxHashMap::default();
            for (side, text) in [pair.0, pair.1].into_iter().enumerate() {
                self.tokenize.words(text).into_iter().for_each(|word| counts.entry(word).or_default()[side] += 1);
            }
            for (word, [written, wanted]) in counts {
                let band = &mut bands
                    [BANDS.partition_point(|&least| least <= self.counts.get(&word).copied().unwrap_or(0)) - 1];
                band.words += wanted;
                band.written += written;
                band.found += written.min(wanted);
            }
        }
        bands.into()
    }
}

#[test]
fn words_are_counted_in_their_bands() {
    let frequencies = Frequencies::new(["a a b"].into_iter(), Metric::Bleu(Tokenize::None));
    let bands = frequencies.recall(&["a a a c".into()], &["a b c d".into()]);
    assert_eq!(
        bands[..3].iter().map(|band| [band.words, band.written, band.found]).collect::<Vec<_>>(),
        [[2, 1, 1], [1, 0, 0], [1, 3, 1]]
    );
}

#[test]
fn a_lead_in_one_sentence_is_lost_whenever_that_is_not_drawn() {
    let statistics = |text| Metric::Chrf.statistics(text, &["a b c d"]);
    let better = vec![statistics("a b c d"); 20];
    let mut worse = vec![statistics("a b c d"); 20];
    worse[0] = statistics("e f g h");
    assert!((bootstrap(Metric::Chrf, &worse, &better, 1) - 0.95f64.powi(20)).abs() < 0.04);
}
