//! A phrase-based system: its phrase table, language models and feature weights.

use std::sync::{Arc, OnceLock};

use lichen_core::{Word, WordList};
use lichen_search::phrase::{Limits, Member, Model, Reordering, Tokens};
use lichen_symbolic::lm::NgramModel;
use lichen_symbolic::phrases::{StaticPhraseTable, SuffixArrayTable};
use serde::{Deserialize, Serialize};

use crate::language_model::{InterpolatedModel, LanguageModel};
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
}

/// The names of an option's last features: its length, a constant, and whether it copies an unknown word or guesses at
/// one.
pub const PENALTIES: [&str; 4] = ["WordPenalty0", "PhrasePenalty0", "UnknownWordPenalty0", "BackOff0"];

/// The weights of features that share a name. A group with no name is not in the model, and weighs nothing.
#[derive(Clone, Serialize, Deserialize)]
pub struct FeatureGroup {
    pub name: Option<String>,
    pub weights: Vec<f32>,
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
        models.iter().skip(of_classes).flat_map(|model| model.vocabulary.texts()).for_each(|text| _ = words.add(text));
        let mapped = |(number, model): (usize, Arc<NgramModel>)| {
            let token = |text: &str| model.vocabulary.inner(text).unwrap_or(model.vocabulary.unknown);
            let tokens = match number < of_classes {
                true => classes.iter().map(|&class| token(&class_name(class))).collect(),
                false => words.texts().iter().map(|text| token(text)).collect(),
            };
            LanguageModel { tokens, model }
        };
        let models = models.into_iter().enumerate().map(mapped).collect();
        Self {
            settings,
            words,
            table,
            learned_table: None,
            classes,
            models,
            interpolated: None,
            transliterator: None,
            forms: OnceLock::new(),
        }
    }

    pub(crate) fn is_tokenized(&self) -> bool {
        self.settings.writing.is_none()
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

impl FeatureGroup {
    pub fn new(name: impl Into<String>, weights: &[f32]) -> Self {
        Self { name: Some(name.into()), weights: weights.into() }
    }

    pub fn absent() -> Self {
        Self { name: None, weights: vec![0.0] }
    }
}
