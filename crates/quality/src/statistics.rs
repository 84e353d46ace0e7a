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
    let [first, second] = [first, second].map(|sentences| Resampled::new(metric, sentences, seed).scores);
    first.iter().zip(second).filter(|&(&first, second)| first >= second).count() as f64 / RESAMPLINGS as f64
}

/// A system's score on a test set, and on a thousand sets drawn from that with replacement. Systems that are resampled
/// with one seed get the same sets.
pub struct Resampled {
    whole: f64,
    scores: Vec<f64>,
}

impl Resampled {
    /// Resamples the statistics of a system's sentences.
    pub fn new(metric: Metric, sentences: &[Statistics], seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let score = |_| metric.value(&sentences.iter().map(|_| sentences[random.usize(..sentences.len())]).sum());
        Self { scores: (0..RESAMPLINGS).map(score).collect(), whole: metric.value(&sentences.iter().copied().sum()) }
    }

    /// The range that holds 95% of the scores.
    pub fn interval(&self) -> [f64; 2] {
        let mut scores = self.scores.clone();
        scores.sort_by(f64::total_cmp);
        [scores[RESAMPLINGS / 40], scores[RESAMPLINGS - 1 - RESAMPLINGS / 40]]
    }

    /// This system's lead over another, on the same sets.
    pub fn minus(&self, other: &Self) -> Self {
        Self {
            whole: self.whole - other.whole,
            scores: self.scores.iter().zip(&other.scores).map(|(a, b)| a - b).collect(),
        }
    }

    /// For a [lead](Self::minus), the chance of one so large between systems that are equally good, as sacreBLEU
    /// estimates it. A tie counts as large enough, or a system would differ significantly from itself.
    pub fn p(&self) -> f64 {
        let mean = self.scores.iter().map(|lead| lead.abs()).sum::<f64>() / RESAMPLINGS as f64;
        let larger = self.scores.iter().filter(|lead| lead.abs() - mean >= self.whole.abs()).count();
        (larger + 1) as f64 / (RESAMPLINGS + 1) as f64
    }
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
fn the_interval_of_a_proportion_is_the_binomial_one() {
    let sentences = Vec::from_iter((0..400).map(|at| Metric::Ter.statistics(["a", "b"][at % 2], &["a"])));
    let resampled = Resampled::new(Metric::Ter, &sentences, 1);
    let [low, high] = resampled.interval();
    assert!((low - 45.1).abs() < 0.6 && (high - 54.9).abs() < 0.6, "{low} {high}");
    assert_eq!(resampled.minus(&resampled).p(), 1.0);
}

#[test]
fn a_lead_in_one_sentence_is_lost_whenever_that_is_not_drawn() {
    let statistics = |text| Metric::Chrf.statistics(text, &["a b c d"]);
    let better = vec![statistics("a b c d"); 20];
    let mut worse = vec![statistics("a b c d"); 20];
    worse[0] = statistics("e f g h");
    assert!((bootstrap(Metric::Chrf, &worse, &better, 1) - 0.95f64.powi(20)).abs() < 0.04);
}
