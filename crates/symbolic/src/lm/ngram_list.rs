//! A model as a list of n-grams, each with its log probability and log backoff, which is what ARPA files hold.

use std::io::{self, Write};

use lichen_core::{Vocabulary, Word};
use rayon::prelude::*;

use super::file::Writer;
use super::model::NgramModel;
use super::train::LOG_ZERO;
use super::{HIGHEST_ORDER, ModelError};

/// An n-gram or context as a sort key: the context from its newest word back, then any successor, then zeros.
type Key = [u32; HIGHEST_ORDER];

/// What other toolkits give an unknown word where the model has none.
const MISSING_UNKNOWN: f32 = -100.0 * std::f32::consts::LN_10;

/// Builds a model from its n-grams, which must be added shortest first.
pub struct NgramList {
    /// What the model's file is to say of how it was made.
    pub record: Option<lichen_core::Record>,
    vocabulary: Vocabulary,
    /// Each word's log probability, once it has been listed.
    unigrams: Vec<Option<f32>>,
    /// For each length of context, two lists: the contexts with their backoff weights, and the n-grams that are one
    /// word longer with their log probabilities.
    levels: Vec<[Vec<(Key, f32)>; 2]>,
}

impl Default for NgramList {
    fn default() -> Self {
        Self { record: None, vocabulary: Vocabulary::default(), unigrams: vec![None; 3], levels: Vec::new() }
    }
}

impl NgramList {
    /// Adds an n-gram with its log probability and log backoff, as natural logarithms.
    pub fn add(&mut self, ngram: &[&str], log_prob: f32, log_backoff: f32) -> Result<(), ModelError> {
        if ngram.len() > HIGHEST_ORDER {
            return Err(ModelError::OrderTooHigh);
        }
        if let [text] = ngram {
            let word = self.vocabulary.add(text);
            self.unigrams.resize(self.vocabulary.texts().len(), None);
            if self.unigrams[word.index()].replace(log_prob).is_some() {
                return Err(ModelError::RepeatedWord(text.to_string()));
            }
        }
        let mut key = Key::default();
        for (id, text) in key.iter_mut().zip(ngram.iter().rev()) {
            let listed = self
                .vocabulary
                .find(text)
                .filter(|&word| self.unigrams[word.index()].is_some() || *text == Vocabulary::UNKNOWN);
            *id = listed.ok_or_else(|| ModelError::MissingUnigram(text.to_string()))?.0;
        }
        self.levels.resize_with(self.levels.len().max(ngram.len() + 1), Default::default);
        self.levels[ngram.len()][0].extend((log_backoff != 0.0).then_some((key, log_backoff)));
        key[..ngram.len()].rotate_left(1);
        self.levels[ngram.len() - 1][1].push((key, log_prob));
        Ok(())
    }

    /// Whether the end marker has been listed as a unigram.
    pub fn has_end(&self) -> bool {
        self.unigrams[self.vocabulary.end.index()].is_some()
    }

    /// Whether the unknown word has been listed as a unigram.
    pub fn has_unknown(&self) -> bool {
        self.unigrams[self.vocabulary.unknown.index()].is_some()
    }

    /// Checks the finished list, adds any missing markers, and gives a backoff of one to each context that is only
    /// implied.
    pub fn complete(&mut self) -> Result<(), ModelError> {
        if self.levels.is_empty() {
            return Err(ModelError::Empty);
        }
        let unknown = self.unigrams[self.vocabulary.unknown.index()].unwrap_or(MISSING_UNKNOWN);
        for (marker, log_prob) in
            [(Vocabulary::START, LOG_ZERO), (Vocabulary::UNKNOWN, unknown), (Vocabulary::END, unknown)]
        {
            if self.vocabulary.find(marker).is_some_and(|word| self.unigrams[word.index()].is_none()) {
                self.add(&[marker], log_prob, 0.0)?;
            }
        }
        // Backoffs of the highest order are never used.
        self.levels.pop();
        let ids;
        (self.vocabulary, ids) = std::mem::take(&mut self.vocabulary).scattered();
        let mut longer: Vec<Key> = Vec::new();
        for (length, [contexts, successors]) in self.levels.iter_mut().enumerate().rev() {
            for (list, used) in [(&mut *contexts, length), (&mut *successors, length + 1)] {
                list.iter_mut().flat_map(|entry| &mut entry.0[..used]).for_each(|id| *id = ids[*id as usize]);
            }
            successors.par_sort_unstable_by_key(|entry| entry.0);
            if let Some(pair) = successors.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                let ids = pair[0].0[..length].iter().rev().chain([&pair[0].0[length]]);
                let ngram: Vec<&str> = ids.map(|&id| &*self.vocabulary.texts()[id as usize]).collect();
                return Err(ModelError::RepeatedNgram(ngram.join(" ")));
            }
            let mut implied: Vec<Key> = successors.iter().map(|entry| entry.0).chain(longer).collect();
            implied.iter_mut().for_each(|key| key[length] = 0);
            implied.dedup();
            contexts.extend(implied.into_iter().map(|key| (key, 0.0)));
            contexts.par_sort_unstable_by_key(|&(key, backoff)| (key, backoff == 0.0));
            contexts.dedup_by_key(|entry| entry.0);
            longer = contexts.iter().map(|entry| entry.0).collect();
        }
        Ok(())
    }

    /// Writes the model file after [`Self::complete`], with values of `quantize` bits if that is given. Returns the
    /// number of n-grams of each order.
    pub fn write(&self, quantize: Option<u32>, output: &mut dyn Write) -> io::Result<Vec<usize>> {
        let mut writer = Writer::new(self.levels.len(), usize::MAX);
        writer.record.clone_from(&self.record);
        for (length, [contexts, successors]) in self.levels.iter().enumerate() {
            successors.iter().try_for_each(|&(key, log_prob)| writer.successor(length, key[length], log_prob))?;
            let mut lists = [self.levels.get(length + 1).map_or(&[][..], |longer| &longer[0]), successors];
            for &(key, backoff) in contexts.iter().filter(|_| length > 0) {
                let own = lists.map(|list| list.iter().take_while(|entry| entry.0[..length] == key[..length]).count());
                lists = [&lists[0][own[0]..], &lists[1][own[1]..]];
                writer.context(length, key[length - 1], backoff, own[0], own[1])?;
            }
        }
        writer.finish(&self.vocabulary, quantize, output)
    }
}

impl NgramModel {
    /// The number of n-grams of each order.
    pub fn sizes(&self) -> Vec<usize> {
        self.levels.iter().map(|level| level[1].len as usize).collect()
    }

    /// Shows `visit` each n-gram of one order, with its log probability and its log backoff.
    pub fn list_ngrams(
        &self,
        order: usize,
        mut visit: impl FnMut(&[Word], f32, f32) -> io::Result<()>,
    ) -> io::Result<()> {
        let file = self.file.bytes();
        let [contexts, successors] = &self.levels[order - 1];
        // The current successor's context, and each of that one's ancestors. They only move forwards.
        let mut records = [0; HIGHEST_ORDER];
        let mut ngrams = Vec::new();
        for first in (0..successors.len).step_by(1024) {
            let batch = first..successors.len.min(first + 1024);
            ngrams.clear();
            for record in batch.clone() {
                let mut starts = contexts.successors;
                let mut owned = record;
                for length in (1..order).rev() {
                    while self.list(starts, records[length]).end <= owned {
                        records[length] += 1;
                    }
                    ngrams.push(Word(self.levels[length][0].word.get(file, records[length])));
                    starts = self.levels[length - 1][0].children;
                    owned = records[length];
                }
                ngrams.push(Word(successors.word.get(file, record)));
            }
            let before = |query: usize, back: usize| order.checked_sub(back).map(|at| ngrams[query * order + at]);
            let paths = self.paths(if order < self.order() { batch.len() } else { 0 }, before);
            for (index, (record, ngram)) in batch.zip(ngrams.chunks(order)).enumerate() {
                let as_context = paths.get(index).filter(|path| path.length == order);
                let backoff = as_context.map_or(0.0, |path| self.levels[order][0].value(file, path.records[order]));
                visit(ngram, successors.value(file, record), backoff)?;
            }
        }
        Ok(())
    }
}
