//! Language models as tools by themselves.

mod automata;
mod files;
mod model;
mod networks;
mod pretrained;
mod word_vectors;

use std::path::{Path, PathBuf};

use lichen_core::{Error, Result, State, Vocabulary, Word};
use lichen_formats::Lines;
use lichen_neural::Vectors;
pub use lichen_neural::lm::{Activation, Kind, OutputLayer};
pub use lichen_neural::states::Discretization;
use lichen_symbolic::lm::Cache;
pub use lichen_symbolic::lm::{HIGHEST_ORDER, Settings, Smoothing};
use rayon::prelude::*;

pub use self::automata::{AutomatonSettings, ExtractedAutomaton, Fidelity, extract};
pub use self::files::{import, open, train};
pub use self::model::mixture::MixtureSettings;
use self::model::{Model, WordCursor, map_words};
pub use self::networks::{NetworkSettings, train_network};
pub use self::pretrained::{Pretrained, TextModel, mix};
pub(crate) use self::word_vectors::size_and_vectors;

/// The most words in a sampled sentence, as a model may all but never end one.
const LONGEST_SAMPLE: usize = 1000;

/// An n-gram model, a network, a mixture or an automaton, to be queried with text.
pub struct LanguageModel {
    model: Model,
    path: PathBuf,
}

/// A word of a sentence, or its end, with its score.
#[derive(Clone, Copy, Debug)]
pub struct Scored<'a> {
    /// The word as the line spells it, or `</s>`.
    pub text: &'a str,
    /// The natural logarithm of the word's probability.
    pub log_prob: f32,
    /// The length of the n-gram that the model had, or 1 for another kind of model.
    pub order: usize,
    /// Whether the word is in the model's vocabulary.
    pub is_known: bool,
}

/// The statistics behind perplexity, which add up over a text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evaluation {
    /// The sum of the tokens' log probabilities.
    pub log_prob: f64,
    /// The number of words, and one for each sentence's end.
    pub tokens: usize,
    /// The number of words outside the vocabulary.
    pub unknown: usize,
    unknown_log_prob: f64,
}

impl Evaluation {
    /// Counts one sentence.
    pub fn add(&mut self, words: &[Scored]) {
        self.tokens += words.len();
        for word in words {
            self.log_prob += f64::from(word.log_prob);
            if !word.is_known {
                self.unknown += 1;
                self.unknown_log_prob += f64::from(word.log_prob);
            }
        }
    }

    /// The perplexity over all tokens, unknown words included.
    pub fn perplexity(&self) -> f64 {
        (-self.log_prob / self.tokens as f64).exp()
    }

    /// The perplexity over the tokens that are in the vocabulary.
    pub fn perplexity_of_known(&self) -> f64 {
        ((self.unknown_log_prob - self.log_prob) / (self.tokens - self.unknown) as f64).exp()
    }
}

impl LanguageModel {
    /// The model as a search takes it, and the vocabulary that numbers its words.
    pub fn scorer(&self) -> (&dyn lichen_core::Scorer<Source = [Word], Token = Word>, &Vocabulary) {
        (self.model.scorer(), self.model.vocabulary())
    }

    /// Scores each line's words and its end. A blank line has neither. `recent` carries a text's last words from one
    /// call to the next, for a cache model.
    pub fn score<'a>(&self, lines: &'a [String], recent: &mut Vec<Word>) -> Vec<Vec<Scored<'a>>> {
        let vocabulary = self.model.vocabulary();
        if let Model::Ngram(model) = &self.model {
            let score = |lines: &'a [String]| {
                let mut ids = Vec::new();
                let mut sentences = unscored(vocabulary, lines, &mut ids);
                for (word, found) in sentences.iter_mut().flatten().zip(model.score(&ids)) {
                    word.log_prob = found.log_prob;
                    word.order = found.order as usize;
                }
                sentences
            };
            // The more text goes together, the more of its look-ups fall on the same pages.
            let share = lines.len().div_ceil(rayon::current_num_threads()).max(128);
            return lines.par_chunks(share).flat_map_iter(score).collect();
        }
        let first = recent.len();
        let mut sentences = unscored(vocabulary, lines, recent);
        let found = map_words(self.model.scorer(), recent, first, |cursor, state, word| cursor.log_prob(state, word));
        sentences.iter_mut().flatten().zip(found).for_each(|(word, log_prob)| word.log_prob = log_prob);
        recent.drain(..recent.len().saturating_sub(Cache::WINDOW));
        sentences
    }

    /// The log probability of each line by itself, with each word's floored at -100.
    pub fn log_probs(&self, lines: &[String]) -> Vec<f32> {
        let mut ids = Vec::new();
        let scorer = self.model.scorer();
        unscored(self.model.vocabulary(), lines, &mut ids);
        let cases: Vec<(&[Word], &[Word])> =
            ids.split_inclusive(|&word| word == scorer.end()).map(|words| (&[][..], words)).collect();
        let mut totals = vec![0.0; lines.len()];
        lichen_core::force_decode(&mut *scorer.cursor(1), &cases, |cursor, state, case, at| {
            totals[case] += cursor.log_prob(state, cases[case].1[at]).max(-100.0)
        });
        totals
    }

    /// Every word's probability after a sentence's first words, likeliest first.
    pub fn next(&self, prefix: &str) -> Vec<(&str, f32)> {
        let (mut cursor, state) = self.after(prefix);
        let all = (0..).map(Word).zip(self.distribution(&mut *cursor, state));
        let all = all.filter(|entry| entry.0 != self.model.vocabulary().start);
        let mut all: Vec<_> = all.map(|(word, log_prob)| (self.text(word), log_prob.exp())).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        all
    }

    /// Endless random sentences that begin with `prefix`. A `temperature` below one favours the likelier words.
    pub fn samples(&self, prefix: &str, temperature: f32, seed: u64) -> impl Iterator<Item = String> {
        let mut random = fastrand::Rng::with_seed(seed);
        let Vocabulary { start, end, .. } = self.model.vocabulary();
        let (mut cursor, first) = self.after(prefix);
        std::iter::repeat_with(move || {
            let mut state = first;
            let mut words: Vec<&str> = Vocabulary::split(prefix).collect();
            cursor.retain(&[first]);
            for _ in 0..LONGEST_SAMPLE {
                let mut log_probs = self.distribution(&mut *cursor, state);
                log_probs[start.index()] = f32::NEG_INFINITY;
                let word = draw(&log_probs, temperature, &mut random);
                if word == *end {
                    break;
                }
                state = cursor.advance(state, word);
                words.push(self.text(word));
            }
            words.join(" ")
        })
    }

    /// The other words by the cosine of their vectors with this one's, closest first.
    pub fn neighbors(&self, word: &str, count: usize) -> Result<Vec<(String, f32)>> {
        let vectors = self.vectors()?;
        let lacks = || {
            Error::in_file(&self.path, format_args!("it has no word \"{word}\"; spell it as the training text does"))
        };
        let others = vectors.neighbors(word).ok_or_else(lacks)?.into_iter();
        let others = others.filter(|other| self.model.vocabulary().inner(other.0).is_some());
        Ok(others.take(count).map(|(word, cosine)| (word.to_owned(), cosine)).collect())
    }

    /// A network's word embeddings, or an error for another kind of model.
    pub fn vectors(&self) -> Result<Vectors> {
        match &self.model {
            Model::Network(network) => Ok(network.vectors()),
            _ => Err(Error::in_file(&self.path, "it has no word vectors; name a feed-forward or recurrent model")),
        }
    }

    fn after(&self, prefix: &str) -> (Box<WordCursor<'_>>, State) {
        let mut cursor = self.model.scorer().cursor(1);
        let start = cursor.start(&[&[]])[0];
        let words = Vocabulary::split(prefix).map(|text| self.model.vocabulary().id(text));
        let state = words.fold(start, |state, word| cursor.extend(&[(state, word)])[0].1);
        (cursor, state)
    }

    fn distribution(&self, cursor: &mut WordCursor, state: State) -> Vec<f32> {
        cursor.predict(&[state]);
        cursor.log_probs(state, &Vec::from_iter((0..self.model.vocabulary().texts().len() as u32).map(Word)))
    }

    fn text(&self, word: Word) -> &str {
        &self.model.vocabulary().texts()[word.index()]
    }
}

/// Each line's words and its end, whose ids are added to `ids`.
fn unscored<'a>(vocabulary: &Vocabulary, lines: &'a [String], ids: &mut Vec<Word>) -> Vec<Vec<Scored<'a>>> {
    let sentence = |line: &'a String| {
        let mut add = |text, word: Option<Word>| {
            ids.push(word.unwrap_or(vocabulary.unknown));
            Scored { text, log_prob: 0.0, order: 1, is_known: word.is_some() }
        };
        let mut words = Vec::with_capacity(line.len() / 4 + 2);
        words.extend(Vocabulary::split(line).map(|text| add(text, vocabulary.inner(text))));
        words.extend((!words.is_empty()).then(|| add(Vocabulary::END, Some(vocabulary.end))));
        words
    };
    lines.iter().map(sentence).collect()
}

/// A whole text, with `end` after each sentence.
fn read_text(path: &Path, end: Word, mut id: impl FnMut(&str) -> Word) -> Result<Vec<Word>> {
    let mut text = Vec::new();
    for line in Lines::open_or_stdin(path)? {
        let before = text.len();
        text.extend(Vocabulary::split(&line?).map(&mut id));
        text.extend((text.len() > before).then_some(end));
    }
    if text.is_empty() { Err(no_words(path)) } else { Ok(text) }
}

/// The error for a text that is empty or blank.
pub fn no_words(path: &Path) -> Error {
    Error::in_file(path, "it has no words; give a text with a sentence on each line")
}

fn draw(log_probs: &[f32], temperature: f32, random: &mut fastrand::Rng) -> Word {
    let highest = log_probs.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    let add = |log_prob: &f32| {
        total += f64::from(((log_prob - highest) / temperature).exp());
        total
    };
    let sums: Vec<f64> = log_probs.iter().map(add).collect();
    let drawn = random.f64() * total;
    Word(sums.partition_point(|&sum| sum <= drawn).min(sums.len() - 1) as u32)
}
