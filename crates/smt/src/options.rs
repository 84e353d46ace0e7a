//! What a user may choose about a phrase-based system.

use std::path::PathBuf;

use lichen_tools::align;

/// How a phrase-based system is built.
#[derive(Clone, Debug, Default)]
pub struct PhraseOptions {
    /// Texts in the target language. Each makes a language model, and a new network may learn from them too.
    pub mono: Vec<PathBuf>,
    /// Whether an unseen word stays in the source's script, and is not transliterated.
    pub no_transliteration: bool,
    /// How the weights are fitted.
    pub tuning: Tuning,
    /// The metric that the weights are fitted to.
    pub objective: Objective,
    /// The model whose word links the phrases are extracted from.
    pub aligner: align::Model,

    /// Whether the system has rules with gaps.
    pub hierarchical: bool,
}

/// The algorithm that fits the feature weights to the dev pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Tuning {
    /// Batch MIRA, a large-margin method on n-best lists.
    #[default]
    Mira,
    /// Minimum error rate training.
    Mert,
    /// No tuning, which leaves the default weights.
    None,
}

/// The metric that tuning maximises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Objective {
    /// Corpus BLEU, tokenized as suits the target language.
    #[default]
    Bleu,
    /// chrF, the F-score of character n-grams.
    Chrf,
}
