//! A phrase-based system: its phrase table, language models and feature weights.

use std::sync::{Arc, OnceLock};

use lichen_core::{Profile, Word, WordList};
use lichen_search::phrase::{Limits, Member, Model, Reordering, Tokens};
use lichen_symbolic::lm::NgramModel;
use lichen_symbolic::phrases::{StaticPhraseTable, SuffixArrayTable};
use serde::{Deserialize, Serialize};

use crate::discriminative::Discriminative;
use crate::endings::ending;
use crate::features::{ENDING_MODEL, FeatureGroup};
use crate::language_model::{InterpolatedModel, LanguageModel};
use crate::morphology::{Families, Inflections};
use crate::text::Orthography;
use crate::transliterator::Transliterator;

/// The number of classes of target words, besides the one for the rarest.
pub const CLASSES: usize = 100;

/// A phrase-based translation system: a phrase table, language models, and the weights of their features.
pub struct PhraseSystem {
    pub(crate) settings: Settings,
    /// The words of both languages, and then those that only a language model has.
    pub(crate) words: WordList,
    pub(crate) table: Table,
    /// The table of the background's pairs, if the engine has any.
    pub(crate) background: Option<Arc<SuffixArrayTable>>,
    /// The models of word order and word choice, if the system generalises.
    pub(crate) discriminative: Option<Arc<Discriminative>>,
    /// The table of the pairs that an imported system has learned.
    pub(crate) learned_table: Option<SuffixArrayTable>,
    /// Each word's class. Unless this is empty, the first language model is of the classes.
    pub(crate) classes: Vec<u8>,
    pub(crate) models: Vec<LanguageModel>,
    /// What replaces the first language model of words when there are recent pairs.
    pub(crate) interpolated: Option<InterpolatedModel>,
    /// The transliterator, which only languages with different scripts have.
    pub(crate) transliterator: Option<Arc<Transliterator>>,
    /// The known source words in lower case, sorted. Only an unknown word needs them.
    pub(crate) forms: OnceLock<Vec<(String, Word)>>,
    /// The profile of the source language.
    pub(crate) source_profile: &'static Profile,
    /// The known source words by their stems, which are found on first use.
    pub(crate) families: OnceLock<Families>,
    /// The target language's inflections, which are learned on first use and shared with any layer of recent pairs.
    pub(crate) inflections: Arc<OnceLock<Inflections>>,
}

/// A phrase table: counted from aligned pairs, or listed in an imported Moses system.
#[derive(Clone, Serialize, Deserialize)]
pub enum Table {
    Counted(Arc<SuffixArrayTable>),
    Listed(Arc<StaticPhraseTable>),
}

/// What a system stores as JSON: all but its words, its table and its models.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// How raw text is split and joined. `None` for text that comes split at spaces, and is left so.
    pub writing: Option<Orthography>,
    /// The features in the decoder's order. An option's own are its table's, and then the `PENALTIES`.
    pub features: Vec<FeatureGroup>,
    pub reordering: Reordering,
    pub limits: Limits,
    /// Whether the system has rules with gaps. Their own features come before the `PENALTIES`.
    #[serde(default)]
    pub hierarchical: bool,
    /// Whether the system generalises beyond the phrases of its memory, as one with a background does, and one
    /// for raw text without rules. It then has the [`Extra`](crate::features::Extra) features.
    #[serde(default)]
    pub generalizes: bool,
}

impl PhraseSystem {
    pub(crate) fn new(
        settings: Settings,
        mut words: WordList,
        classes: Vec<u8>,
        table: Table,
        models: Vec<Arc<NgramModel>>,
    ) -> Self {
        let of_classes = usize::from(!classes.is_empty());
        let is_of_endings = |number: usize| settings.features[number].is_named(ENDING_MODEL);
        let of_words = (of_classes..models.len()).filter(|&number| !is_of_endings(number));
        of_words.flat_map(|number| models[number].vocabulary.texts()).for_each(|text| _ = words.add(text));
        let mapped = |(number, model): (usize, Arc<NgramModel>)| {
            let token = |text: &str| model.vocabulary.inner(text).unwrap_or(model.vocabulary.unknown);
            let tokens = match number < of_classes {
                true => classes.iter().map(|&class| token(&class_name(class))).collect(),
                false if is_of_endings(number) => {
                    let token = |text: &str| model.vocabulary.inner(text).unwrap_or_else(|| token(&ending(text)));
                    words.texts().iter().map(|text| token(text)).collect()
                }
                false => words.texts().iter().map(|text| token(text)).collect(),
            };
            LanguageModel { tokens, model }
        };
        let models = models.into_iter().enumerate().map(mapped).collect();
        Self::of(settings, words, classes, table, models)
    }

    /// A system whose `words` already include those of its models.
    pub(crate) fn of(
        settings: Settings,
        words: WordList,
        classes: Vec<u8>,
        table: Table,
        models: Vec<LanguageModel>,
    ) -> Self {
        Self {
            settings,
            words,
            table,
            background: None,
            discriminative: None,
            learned_table: None,
            classes,
            models,
            interpolated: None,
            transliterator: None,
            forms: OnceLock::new(),
            source_profile: Profile::unknown(),
            families: OnceLock::new(),
            inflections: Arc::default(),
        }
    }

    pub(crate) fn is_tokenized(&self) -> bool {
        self.settings.writing.is_none()
    }

    /// Whether source words are counted without their first capital.
    pub(crate) fn folds_case(&self) -> bool {
        self.settings.writing.is_some_and(|orthography| orthography.folds_case)
    }

    /// The counted tables: the memory's, and then any background's.
    pub(crate) fn tables(&self) -> impl Iterator<Item = &SuffixArrayTable> {
        let own = if let Table::Counted(own) = &self.table { Some(own) } else { None };
        own.into_iter().chain(&self.background).map(|table| &**table)
    }

    /// The number of the system's features. A hybrid's added ones come after them.
    pub fn feature_count(&self) -> usize {
        self.settings.features.iter().map(|group| group.weights.len()).sum()
    }

    pub(crate) fn weights(&self) -> Vec<f32> {
        self.settings.features.iter().flat_map(|group| &group.weights).copied().collect()
    }

    pub(crate) fn set_weights(&mut self, weights: &[f32]) {
        let own = self.settings.features.iter_mut().flat_map(|group| &mut group.weights);
        own.zip(weights).for_each(|(old, new)| *old = *new);
    }

    /// The decoder's model of this system, with some feature weights.
    pub(crate) fn model(&self, weights: Vec<f32>) -> Model<'_> {
        let scorers = self.models.iter().map(|LanguageModel { model, tokens }| Member {
            scorer: &**model,
            tokens: Tokens::OfWords(tokens, model.vocabulary.unknown),
        });
        let mut scorers: Vec<_> = scorers.collect();
        self.interpolated.iter().for_each(|interpolated| scorers[self.first_word_model()] = interpolated.member());
        Model { scorers, reordering: self.settings.reordering, weights }
    }

    /// The index of the first language model that is of words and not of classes.
    pub(crate) fn first_word_model(&self) -> usize {
        usize::from(!self.classes.is_empty())
    }

    /// Splits a translation's feature values into their named groups, such as `LM0`.
    pub fn named_features<'a>(&'a self, mut values: &'a [f32]) -> Vec<(&'a str, &'a [f32])> {
        let groups = self.settings.features.iter();
        groups.filter_map(|group| group.name.as_deref().zip(values.split_off(..group.weights.len()))).collect()
    }
}

/// A class as a word of the class model. The class of the rarest words is the unknown word's too.
pub fn class_name(class: u8) -> String {
    if usize::from(class) == CLASSES { "<unk>".to_owned() } else { class.to_string() }
}
