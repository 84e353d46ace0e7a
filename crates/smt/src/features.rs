//! The features of a system that is counted from pairs, with the weights that tuning starts from.

use lichen_symbolic::phrases::SuffixArrayTable;
use serde::{Deserialize, Serialize};

/// The name of the class model's feature.
pub const CLASS_MODEL: &str = "ClassLM0";
/// The name of the feature of the language model of endings.
pub const ENDING_MODEL: &str = "EndingLM0";
/// The name of the feature of the language model that has the background's translations besides the memory's.
pub const BACKGROUND_MODEL: &str = "BackgroundLM0";

/// The names of an option's last features: its length, a constant, and whether it copies an unknown word or guesses at
/// one.
pub const PENALTIES: [&str; 4] = ["WordPenalty0", "PhrasePenalty0", "UnknownWordPenalty0", "BackOff0"];

/// The weights of features that share a name. A group with no name is not in the model, and weighs nothing.
#[derive(Clone, Serialize, Deserialize)]
pub struct FeatureGroup {
    pub name: Option<String>,
    pub weights: Vec<f32>,
}

impl FeatureGroup {
    pub fn new(name: impl Into<String>, weights: &[f32]) -> Self {
        Self { name: Some(name.into()), weights: weights.into() }
    }

    pub fn absent() -> Self {
        Self { name: None, weights: vec![0.0] }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }
}

/// The features that only a system which generalises has. They come just before the [`PENALTIES`].
#[derive(Clone, Copy)]
pub enum Extra {
    /// Minus one for a phrase that was looked up with another form of one of its words.
    OtherForm,
    /// For such a phrase, minus the logarithm of one more than the count of the sentence's own phrase.
    OwnForm,
    /// For such a phrase, the log probability of the ending that the word's translation then has.
    Inflection,
    /// Minus the number of target words that no pair has.
    NewForm,
    /// The mutual information of the endings of linked words.
    Endings,
    /// Minus the number of source words that are left out, beyond those that the phrase's pairs left out.
    Deleted,
    /// The log probability that those words are left out.
    Deletion,
    /// Minus the number of words of a phrase from the background.
    Background,
    /// Minus the number of such a phrase's target words that the memory's translations never have.
    Foreign,
    /// One for a phrase of the memory that the background has too.
    Confirmed,
    /// Minus the cost of the order of words in different phrases.
    WordOrder,
    /// Minus the cost of the order of the words within a phrase.
    InnerOrder,
    /// What the source words' neighbours add to the log probability of their translations.
    WordChoice,
}

/// The names and the default weights of the [`Extra`] features, in their order.
pub const EXTRAS: [(&str, f32); 13] = [
    ("OtherForm0", 3.5),
    ("OwnForm0", 1.1),
    ("Inflection0", 2.2),
    ("NewForm0", -1.0),
    ("Endings0", 1.4),
    ("Deleted0", 2.4),
    ("Deletion0", 3.2),
    ("Background0", 0.4),
    ("Foreign0", 1.2),
    ("Confirmed0", 1.0),
    ("WordOrder0", 2.1),
    ("InnerOrder0", 0.5),
    ("WordChoice0", 1.4),
];

impl Extra {
    /// How many of a model's features come from this one on.
    pub fn places_from_end(self) -> usize {
        EXTRAS.len() - self as usize + PENALTIES.len()
    }
}

/// The weights of the features that every counted system has.
struct Defaults {
    class_model: f32,
    language_model: f32,
    distortion: f32,
    /// The weight of every orientation. Unequal ones would reorder words of which nothing is known.
    orientation: f32,
    table: [f32; SuffixArrayTable::FEATURES.len()],
    penalties: [f32; PENALTIES.len()],
}

const PLAIN: Defaults = Defaults {
    class_model: 0.5,
    language_model: 1.2,
    distortion: 0.15,
    orientation: 0.9,
    table: [0.8, 0.7, 0.7, 0.2, 1.3, 1.0, 0.3, 2.0, 2.0],
    penalties: [-2.0, 0.5, 5.0, 0.5],
};

const GENERALIZING: Defaults = Defaults {
    class_model: 0.35,
    language_model: 0.85,
    distortion: 0.15,
    orientation: 0.65,
    table: [0.8, 0.45, 0.55, 0.45, 1.4, 1.1, 0.0, 2.7, 2.7],
    penalties: [-3.7, 1.2, 5.0, 0.5],
};

/// The number of the memory's pairs at which the background's language model has as much say as its own.
const EVEN_PAIRS: f32 = 2000.0;

/// What a system is made of, as far as that decides its features.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The number of the memory's pairs.
    pub pairs: usize,
    /// The number of `--mono` texts.
    pub other_models: usize,
    pub has_background: bool,
    pub generalizes: bool,
    pub hierarchical: bool,
}

impl Layout {
    /// The features in the decoder's order, with their default weights.
    pub fn features(self) -> Vec<FeatureGroup> {
        let defaults = if self.generalizes { GENERALIZING } else { PLAIN };
        let of_background = if self.has_background { EVEN_PAIRS / (EVEN_PAIRS + self.pairs as f32) } else { 0.0 };
        // A small memory's model keeps some weight, as it is also the model of the pairs that are learned later.
        let of_words = defaults.language_model * (1.0 - 0.75 * of_background) / (1 + self.other_models) as f32;
        let mut features = vec![FeatureGroup::new(CLASS_MODEL, &[defaults.class_model])];
        features.extend((0..=self.other_models).map(|number| FeatureGroup::new(format!("LM{number}"), &[of_words])));
        features.extend(self.generalizes.then(|| FeatureGroup::new(ENDING_MODEL, &[0.5])));
        let weight = 0.75 * of_background * defaults.language_model;
        features.extend(self.has_background.then(|| FeatureGroup::new(BACKGROUND_MODEL, &[weight])));
        features.push(FeatureGroup::new("Distortion0", &[defaults.distortion]));
        features.push(FeatureGroup::new("LexicalReordering0", &[defaults.orientation; 8]));
        let of_table = SuffixArrayTable::FEATURES.iter().zip(defaults.table);
        features.extend(of_table.map(|(name, weight)| FeatureGroup::new(format!("{name}0"), &[weight])));
        features.extend(self.hierarchical.then(|| FeatureGroup::new("Rule0", &[0.0; SuffixArrayTable::RULE_FEATURES])));
        // The background's words are less expected than the memory's, which would make drafts short.
        let mut penalties = defaults.penalties;
        penalties[0] -= 0.8 * of_background;
        let last = EXTRAS.into_iter().filter(|_| self.generalizes).chain(PENALTIES.into_iter().zip(penalties));
        features.extend(last.map(|(name, weight)| FeatureGroup::new(name, &[weight])));
        features
    }
}
