//! A phrase system with pairs that came after it was built: beside its counts at first, and counted in later.

use std::sync::OnceLock;

use lichen_core::{Reporter, Result, TranslationOption, Word, WordList, words};
use lichen_memory::{SentencePair, TrainingJob};
use lichen_store::{ModelPart, Snapshot};
use lichen_symbolic::align::Corpus;
use lichen_symbolic::phrases::SuffixArrayTable;

use crate::casing::{first_word, folded_line, truecased};
use crate::hybrid::Hybrid;
use crate::language_model::{InterpolatedModel, language_model};
use crate::options::PhraseOptions;
use crate::pairs::{AlignedCorpus, Splits, with_span_links};
use crate::system::{PhraseSystem, Settings, Table};
use crate::train::WORD_ORDER;
use crate::transliterator::Transliterator;

impl PhraseSystem {
    /// A copy of the system with a layer of counts for some recent pairs. The system must have no such layer yet.
    pub fn with_recent(&self, texts: &[SentencePair]) -> Result<Self> {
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
        let renumbered =
            |pair| corpus.pair(pair).map(|side| Vec::from_iter(side.iter().map(|&word| numbers[word as usize])));
        let pairs: Vec<_> = (0..corpus.pairs()).map(renumbered).collect();
        let pairs = pairs.iter().zip(links.iter()).map(|([source, target], links)| ([&source[..], target], links));
        let (table, learned_table) = match older {
            Some(_) => (Table::Counted(SuffixArrayTable::new(pairs, older).into()), None),
            None => (self.table.clone(), Some(SuffixArrayTable::new(pairs, None))),
        };
        Ok(Self {
            settings: self.settings.clone(),
            interpolated: self.interpolated(&corpus, &words)?,
            words,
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
    fn interpolated(&self, corpus: &Corpus, words: &WordList) -> Result<Option<InterpolatedModel>> {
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

    /// Counts a stored system again from `texts`, and returns its new files. Its weights and its models of monolingual
    /// text are kept.
    pub fn recounted(snapshot: &Snapshot, texts: &[SentencePair], reporter: &Reporter) -> Result<Vec<ModelPart>> {
        let old = Self::open(snapshot)?;
        let info = &snapshot.manifest.info;
        let settings = old.settings.clone();
        let others = old.other_models();
        let old_words = old.words.clone();
        let transliterator = old.transliterator.clone();
        drop(old);
        let languages = info.languages();
        let others_pairs = snapshot.memory_of(Vec::new())?;
        let background = &others_pairs.background_sentences();
        let job = TrainingJob { background, ..TrainingJob::new(&languages, info.tokenized, texts, reporter) };
        let mut pairs = AlignedCorpus::align(job, &PhraseOptions::default())?;
        if pairs.corpus.pairs() == 0 {
            // A language model needs some text.
            let terms = [snapshot.glossary()?.pairs(), vec![SentencePair::new(".", ".")]].concat();
            pairs = AlignedCorpus::align(TrainingJob { texts: &terms, ..job }, &PhraseOptions::default())?;
        }
        let mut new = Self::counted(Settings { writing: pairs.orthography, ..settings }, &pairs, &[], others)?;
        new.transliterator = transliterator.map(|_| Transliterator::mine_again(&pairs)).transpose()?;
        let mut parts = new.parts();
        parts.extend(Hybrid::renumbered(snapshot, |word| new.words.find(old_words.texts().get(word.index())?))?);
        Ok(parts)
    }
}
