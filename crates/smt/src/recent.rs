//! A phrase system with pairs that came after it was built, which are kept beside its counts until a merge.

use std::sync::OnceLock;

use lichen_core::{Reporter, Result, TranslationOption, Word, words};
use lichen_mapped::Lists;
use lichen_memory::SentencePair;
use lichen_symbolic::align::Corpus;
use lichen_symbolic::phrases::SuffixArrayTable;

use crate::casing::{first_word, folded_line, truecased};

use crate::language_model::{InterpolatedModel, language_model};
use crate::pairs::{Splits, with_span_links};
use crate::system::{PhraseSystem, Table};
use crate::train::WORD_ORDER;

impl PhraseSystem {
    /// Some more pairs and their links, for which the system's own are evidence. The corpus's words begin with the system's.
    pub(crate) fn aligned(&self, texts: &[SentencePair]) -> (Corpus, Lists<[u32; 2]>) {
        let splits = Splits::new(self.settings.writing, texts, Reporter::silent());
        let mut corpus = Corpus::default();
        for ([source, target], _) in splits.usable() {
            corpus.push([&self.recased(0, source), &self.recased(1, target)]);
        }
        let mut words = self.words.clone();
        let numbers: Vec<u32> = corpus.words.texts().iter().map(|text| words.add(text).0).collect();
        let older = if let Table::Counted(older) = &self.table { Some(older.clone()) } else { None };
        let found = older.as_ref().map(|older| older.lexicon.clone()).unwrap_or_default().align(&corpus, &numbers);
        let span_links = splits.usable().map(|one| one.1);
        let links = with_span_links(&corpus, found.iter().map(Vec::as_slice), span_links, self.is_tokenized());
        let renumbered = |side: usize| {
            (0..corpus.pairs()).map(|pair| corpus.pair(pair)[side].iter().map(|&word| numbers[word as usize])).collect()
        };
        (Corpus::of(words, [0, 1].map(renumbered)), links)
    }

    /// A copy of the system with a layer of counts for some recent pairs. The system must have no such layer yet.
    pub fn with_recent(&self, texts: &[SentencePair]) -> Result<Self> {
        let (corpus, links) = self.aligned(texts);
        let older = if let Table::Counted(older) = &self.table { Some(older.clone()) } else { None };
        let pairs = (0..corpus.pairs()).map(|pair| corpus.pair(pair)).zip(links.iter());
        let (table, learned_table) = match older {
            Some(_) => (Table::Counted(SuffixArrayTable::new(pairs, older).into()), None),
            None => (self.table.clone(), Some(SuffixArrayTable::new(pairs, None))),
        };
        Ok(Self {
            settings: self.settings.clone(),
            interpolated: self.interpolated(&corpus)?,
            words: corpus.words,
            table,
            background: self.background.clone(),
            discriminative: self.discriminative.clone(),
            learned_table,
            classes: self.classes.clone(),
            models: self.models.clone(),
            transliterator: self.transliterator.clone(),
            forms: OnceLock::new(),
            source_profile: self.source_profile,
            families: OnceLock::new(),
            inflections: self.inflections.clone(),
        })
    }

    /// The first language model of words, interpolated with one of the targets of `corpus`.
    fn interpolated(&self, corpus: &Corpus) -> Result<Option<InterpolatedModel>> {
        let words = &corpus.words;
        let targets = || (0..corpus.pairs()).map(|pair| corpus.pair(pair)[1]);
        let lines = targets().map(|target| Ok(Vec::from_iter(target.iter().map(|&word| corpus.text(word))).join(" ")));
        let both = self.models.get(self.first_word_model()).cloned().zip(language_model(lines, WORD_ORDER)?);
        Ok(both.map(|(frozen, small)| InterpolatedModel::new(frozen, small, targets().map(<[u32]>::len).sum(), words)))
    }

    /// A line of one side, with its first word in the form that the counts have most.
    fn recased(&self, side: usize, line: &str) -> String {
        let Table::Counted(_) = &self.table else { return line.to_owned() };
        let all = Vec::from_iter(words(line));
        let Some(first) = first_word(&all).filter(|_| !self.is_tokenized()) else { return line.to_owned() };
        let count = |word: Word| self.tables().map(|table| table.counts(word)[side]).sum();
        let usual = truecased(all[first], |form| self.words.find(form).map_or(0, count));
        let words = [&all[..first], &[&*usual], &all[first + 1..]].concat();
        if side == 0 && self.folds_case() { folded_line(&words) } else { words.join(" ") }
    }

    /// The options from the pairs that an imported system has learned, with as many features as its table has.
    pub(crate) fn learned_options(&self, sentence: &[Word]) -> Vec<TranslationOption> {
        let Some(table) = &self.learned_table else { return Vec::new() };
        let mut options = table.options(sentence);
        for TranslationOption { features, .. } in &mut options {
            features.truncate(SuffixArrayTable::PROBABILITY_FEATURES);
            features.resize(self.table_features(), 0.0);
        }
        options
    }
}
