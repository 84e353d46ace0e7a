//! A phrase system with pairs that came after it was built: beside its counts at first, and counted in later.

use std::sync::OnceLock;

use lichen_core::{Reporter, Result, TranslationOption, Word, WordList, words};
use lichen_memory::{SentencePair, TrainingJob};
use lichen_store::{ModelPart, Snapshot};
use lichen_symbolic::align::Corpus;
use lichen_symbolic::phrases::SuffixArrayTable;
use rayon::prelude::*;

use super::blend::Blend;
use super::casing::{first_word, usual_form};
use super::names::Names;
use super::pairs::{Pairs, fit_to_learn_from, split, with_protected};
use super::train::{WORD_ORDER, language_model};
use super::{Hybrid, PhraseSystem, Settings, Table};
use crate::options::PhraseOptions;

impl PhraseSystem {
    /// It has no recent pairs yet.
    pub fn with_recent(&self, texts: &[SentencePair]) -> Result<Self> {
        let splits: Vec<_> =
            texts.par_iter().map(|[source, target]| split(self.settings.writing, [source, target])).collect();
        let mut corpus = Corpus::default();
        let mut protected_links = Vec::new();
        let fit = fit_to_learn_from(&splits, Reporter::silent());
        for (pair, links) in fit.into_iter().filter_map(|number| splits[number].as_ref()) {
            corpus.push([&self.recased(0, &pair[0]), &self.recased(1, &pair[1])]);
            protected_links.push(links.clone());
        }
        let mut words = self.words.clone();
        let numbers: Vec<u32> = corpus.words.texts().iter().map(|text| words.add(text).0).collect();
        let older = if let Table::Counted(older) = &self.table { Some(older.clone()) } else { None };
        let found = older.as_ref().map(|older| older.lexicon.clone()).unwrap_or_default().align(&corpus, &numbers);
        let links = with_protected(&corpus, found, protected_links, self.is_tokenized());
        let renumbered =
            |pair| corpus.pair(pair).map(|side| Vec::from_iter(side.iter().map(|&word| numbers[word as usize])));
        let pairs: Vec<_> = (0..corpus.pairs()).map(renumbered).collect();
        let pairs = pairs.iter().zip(&links).map(|([source, target], links)| ([&source[..], target], &links[..]));
        let (table, beside) = match older {
            Some(_) => (Table::Counted(SuffixArrayTable::new(pairs, older).into()), None),
            None => (self.table.clone(), Some(SuffixArrayTable::new(pairs, None))),
        };
        let settings = self.settings.clone();
        let classes = self.classes.clone();
        let models = self.models.clone();
        let blend = self.blend(&corpus, &words)?;
        Ok(Self {
            settings,
            words,
            table,
            beside,
            classes,
            models,
            blend,
            names: self.names.clone(),
            forms: OnceLock::new(),
        })
    }

    fn blend(&self, corpus: &Corpus, words: &WordList) -> Result<Option<Blend>> {
        let targets = || (0..corpus.pairs()).map(|pair| corpus.pair(pair)[1]);
        let lines = targets().map(|target| Ok(Vec::from_iter(target.iter().map(|&word| corpus.text(word))).join(" ")));
        let both = self.models.get(self.first_of_words()).cloned().zip(language_model(lines, WORD_ORDER)?);
        Ok(both.map(|(frozen, small)| Blend::new(frozen, small, targets().map(<[u32]>::len).sum(), words)))
    }

    /// With its first word in the form that the counts have most.
    fn recased(&self, side: usize, line: &str) -> String {
        let (all, Table::Counted(suffix_array)) = (Vec::from_iter(words(line)), &self.table) else {
            return line.to_owned();
        };
        let Some(first) = first_word(&all).filter(|_| !self.is_tokenized()) else { return line.to_owned() };
        let usual =
            usual_form(all[first], |form| self.words.find(form).map_or(0, |word| suffix_array.counts(word)[side]));
        [&all[..first], &[&*usual], &all[first + 1..]].concat().join(" ")
    }

    /// What an imported system has learned, with the features of its table.
    pub(super) fn learned_choices(&self, sentence: &[Word]) -> Vec<TranslationOption> {
        let mut choices = self.beside.as_ref().map_or(Vec::new(), |beside| beside.options(sentence));
        for TranslationOption { features, .. } in &mut choices {
            features.truncate(SuffixArrayTable::PROBABILITY_FEATURES);
            features.resize(self.table_features(), 0.0);
        }
        choices
    }

    /// The files of a stored system that has been counted from other pairs.
    pub fn recounted(
        snapshot: &Snapshot,
        texts: &[SentencePair],
        reporter: &Reporter,
    ) -> Result<Vec<ModelPart<'static>>> {
        let old = Self::open(snapshot)?;
        let info = &snapshot.manifest.info;
        let settings = old.settings.clone();
        let others = old.other_models();
        let old_words = old.words.clone();
        let names = old.names.clone();
        drop(old);
        let languages = info.languages();
        let job = TrainingJob::new(&languages, info.tokenized, texts, reporter);
        let mut pairs = Pairs::align(job, &PhraseOptions::default())?;
        if pairs.numbers.is_empty() {
            // A language model needs some text.
            let terms = [snapshot.glossary()?.pairs(), vec![[".".into(), ".".into()]]].concat();
            pairs = Pairs::align(TrainingJob { texts: &terms, ..job }, &PhraseOptions::default())?;
        }
        let mut new = Self::counted(Settings { writing: pairs.writing, ..settings }, &pairs, &[], others)?;
        new.names = names.map(|_| Names::mine_again(&pairs)).transpose()?;
        let mut parts: Vec<_> = new.parts().into_iter().map(ModelPart::into_owned).collect();
        parts.extend(Hybrid::renumbered(snapshot, |word| new.words.find(old_words.texts().get(word.index())?))?);
        Ok(parts)
    }
}
