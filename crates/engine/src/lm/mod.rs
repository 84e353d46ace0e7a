//! Language models as tools by themselves.

mod files;

use std::path::Path;

use lichen_core::{Result, Word};
pub use lichen_symbolic::lm::{HIGHEST_ORDER, Settings, Smoothing};
use lichen_symbolic::lm::{NgramModel, Vocabulary};
use rayon::prelude::*;

pub(crate) use self::files::open;
pub use self::files::{import, train};
use crate::Console;

/// A sampled sentence stops here, as a model may all but never end one.
const LONGEST_SAMPLE: usize = 1000;

pub struct LanguageModel(NgramModel);

/// A word of a sentence, or its end.
#[derive(Clone, Copy, Debug)]
pub struct Scored<'a> {
    pub text: &'a str,
    pub log_prob: f32,
    /// The length of the n-gram that the model had.
    pub order: usize,
    pub is_known: bool,
}

/// Statistics that add up over a text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evaluation {
    pub log_prob: f64,
    /// With an end for each sentence.
    pub tokens: usize,
    pub unknown: usize,
    unknown_log_prob: f64,
}

impl Evaluation {
    pub fn add(&mut self, words: &[Scored]) {
        self.tokens += words.len();
        for word in words {
            self.log_prob += f64::from(word.log_prob);
            if !word.is_known {
                (self.unknown, self.unknown_log_prob) =
                    (self.unknown + 1, self.unknown_log_prob + f64::from(word.log_prob));
            }
        }
    }

    pub fn perplexity(&self) -> f64 {
        (-self.log_prob / self.tokens as f64).exp()
    }

    pub fn perplexity_of_known(&self) -> f64 {
        ((self.unknown_log_prob - self.log_prob) / (self.tokens - self.unknown) as f64).exp()
    }
}

impl LanguageModel {
    /// A file from [`train`] or [`import`], or an ARPA file.
    pub fn open(path: &Path, console: Console) -> Result<Self> {
        files::open(path, console).map(Self)
    }

    /// Each line's words and its end. A blank line has neither.
    pub fn score<'a>(&self, lines: &'a [String]) -> Vec<Vec<Scored<'a>>> {
        let vocabulary = &self.0.vocabulary;
        let score = |lines: &'a [String]| {
            let (mut ids, mut sentences) = (Vec::new(), Vec::with_capacity(lines.len()));
            for line in lines {
                let mut add = |text, word: Option<Word>| {
                    ids.push(word.unwrap_or(vocabulary.unknown));
                    Scored { text, log_prob: 0.0, order: 0, is_known: word.is_some() }
                };
                let mut words = Vec::with_capacity(line.len() / 4 + 2);
                words.extend(Vocabulary::split(line).map(|text| add(text, vocabulary.inner(text))));
                words.extend((!words.is_empty()).then(|| add(Vocabulary::END, Some(vocabulary.end))));
                sentences.push(words);
            }
            for (word, found) in sentences.iter_mut().flatten().zip(self.0.score(&ids)) {
                (word.log_prob, word.order) = (found.log_prob, found.order);
            }
            sentences
        };
        lines.par_chunks(128).flat_map_iter(score).collect()
    }

    /// Every word's probability after a sentence's first words, likeliest first.
    pub fn next(&self, prefix: &str) -> Vec<(&str, f32)> {
        let all =
            (0..).map(Word).zip(self.0.next(&self.ids(prefix))).filter(|entry| entry.0 != self.0.vocabulary.start);
        let mut all: Vec<_> = all.map(|(word, log_prob)| (self.text(word), log_prob.exp())).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        all
    }

    /// Endless random sentences that begin with `prefix`. A `temperature` below one favours the likelier words.
    pub fn samples(&self, prefix: &str, temperature: f32, seed: u64) -> impl Iterator<Item = String> {
        let (mut random, Vocabulary { start, end, .. }) = (fastrand::Rng::with_seed(seed), &self.0.vocabulary);
        std::iter::repeat_with(move || {
            let (mut ids, mut words): (_, Vec<&str>) = (self.ids(prefix), Vocabulary::split(prefix).collect());
            for _ in 0..LONGEST_SAMPLE {
                let mut log_probs = self.0.next(&ids);
                log_probs[start.index()] = f32::NEG_INFINITY;
                let word = draw(&log_probs, temperature, &mut random);
                if word == *end {
                    break;
                }
                ids.push(word);
                words.push(self.text(word));
            }
            words.join(" ")
        })
    }

    fn ids(&self, line: &str) -> Vec<Word> {
        Vocabulary::split(line).map(|text| self.0.vocabulary.inner(text).unwrap_or(self.0.vocabulary.unknown)).collect()
    }

    fn text(&self, word: Word) -> &str {
        &self.0.vocabulary.texts()[word.index()]
    }
}

fn draw(log_probs: &[f32], temperature: f32, random: &mut fastrand::Rng) -> Word {
    let (highest, mut total) = (log_probs.iter().copied().fold(f32::MIN, f32::max), 0.0);
    let add = |log_prob: &f32| {
        total += f64::from(((log_prob - highest) / temperature).exp());
        total
    };
    let sums: Vec<f64> = log_probs.iter().map(add).collect();
    let drawn = random.f64() * total;
    Word(sums.partition_point(|&sum| sum <= drawn).min(sums.len() - 1) as u32)
}
