//! Statistical translation: building and tuning a phrase-based system, translating with it, and the networks inside it.

mod back_off;
mod blend;
mod casing;
mod choices;
mod hybrid;
mod moses;
mod names;
mod options;
mod pairs;
mod recent;
mod rules;
mod store;
mod terms;
mod text;
mod train;
mod translate;
mod tune;

use std::sync::{Arc, OnceLock};

use lichen_core::{Word, WordList};
use lichen_search::phrase::{Limits, Member, Model, Reordering, Tokens};
use lichen_symbolic::lm::NgramModel;
use lichen_symbolic::phrases::{StaticPhraseTable, SuffixArrayTable};
use serde::{Deserialize, Serialize};

pub use self::hybrid::{Hybrid, HybridDecoder, HybridTuner, LIST, Rescorer, SECOND_LIST};
pub use self::options::{Objective, PhraseOptions, Tuning};
pub use self::rules::draw_derivation;
use self::text::Writing;
pub use self::train::PhraseTrainer;
pub use self::tune::bleu_for;

/// Of target words, besides the one for the rarest.
const CLASSES: usize = 100;

pub struct PhraseSystem {
    settings: Settings,
    /// Of both languages, and then those that only a language model has.
    words: WordList,
    table: Table,
    /// The pairs that an imported system has learned.
    beside: Option<SuffixArrayTable>,
    /// If there are any, the first language model is of these classes of words.
    classes: Vec<u8>,
    models: Vec<LanguageModel>,
    /// With recent pairs, it stands in for the first model of words.
    blend: Option<blend::Blend>,
    /// Only if the scripts differ.
    names: Option<Arc<names::Names>>,
    /// The known source words in lower case, sorted. Only an unknown word needs them.
    forms: OnceLock<Vec<(String, Word)>>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Table {
    Counted(Arc<SuffixArrayTable>),
    Listed(Arc<StaticPhraseTable>),
}

#[derive(Clone, Serialize, Deserialize)]
struct Settings {
    /// `None` for text that comes split at spaces, and is left so.
    writing: Option<Writing>,
    /// In the decoder's order. A choice's own are its table's, and then the `PENALTIES`.
    features: Vec<Group>,
    reordering: Reordering,
    limits: Limits,
    /// Whether it has rules with gaps. Their own features come before the `PENALTIES`.
    #[serde(default)]
    hierarchical: bool,
}

/// A choice's last features: its words, itself, and whether it passes an unknown word through or guesses at one.
const PENALTIES: [&str; 4] = ["WordPenalty0", "PhrasePenalty0", "UnknownWordPenalty0", "BackOff0"];

/// Features that share a name. Those with none are not in the model, and weigh nothing.
#[derive(Clone, Serialize, Deserialize)]
struct Group {
    name: Option<String>,
    weights: Vec<f32>,
}

#[derive(Clone)]
struct LanguageModel {
    model: Arc<NgramModel>,
    /// Its word for each of the system's, but for those of recent pairs.
    tokens: Arc<[Word]>,
}

impl PhraseSystem {
    fn new(
        settings: Settings,
        (mut words, classes): (WordList, Vec<u8>),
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
        Self { settings, words, table, beside: None, classes, models, blend: None, names: None, forms: OnceLock::new() }
    }

    pub fn is_tokenized(&self) -> bool {
        self.settings.writing.is_none()
    }

    pub fn feature_count(&self) -> usize {
        self.settings.features.iter().map(|group| group.weights.len()).sum()
    }

    fn weights(&self) -> Vec<f32> {
        self.settings.features.iter().flat_map(|group| &group.weights).copied().collect()
    }

    fn set_weights(&mut self, weights: &[f32]) {
        let own = self.settings.features.iter_mut().flat_map(|group| &mut group.weights);
        own.zip(weights).for_each(|(old, new)| *old = *new);
    }

    fn model(&self, weights: Vec<f32>) -> Model<'_> {
        let scorers = self.models.iter().map(|LanguageModel { model, tokens }| Member {
            scorer: &**model,
            tokens: Tokens::OfWords(tokens, model.vocabulary.unknown),
        });
        let mut scorers: Vec<_> = scorers.collect();
        self.blend.iter().for_each(|blend| scorers[self.first_of_words()] = blend.member());
        Model { scorers, reordering: self.settings.reordering, weights }
    }

    /// Its place among the language models.
    fn first_of_words(&self) -> usize {
        usize::from(!self.classes.is_empty())
    }

    /// A translation's feature values, by name.
    pub fn named<'a>(&'a self, mut values: &'a [f32]) -> Vec<(&'a str, &'a [f32])> {
        let groups = self.settings.features.iter();
        groups.filter_map(|group| group.name.as_deref().zip(values.split_off(..group.weights.len()))).collect()
    }
}

/// The class of the rarest words is the unknown word's too.
fn class_name(class: u8) -> String {
    if usize::from(class) == CLASSES { "<unk>".to_owned() } else { class.to_string() }
}

impl Group {
    fn new(name: impl Into<String>, weights: &[f32]) -> Self {
        Self { name: Some(name.into()), weights: weights.into() }
    }

    fn absent() -> Self {
        Self { name: None, weights: vec![0.0] }
    }
}
