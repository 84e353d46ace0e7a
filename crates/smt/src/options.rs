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
    /// The metric that they are fitted to.
    pub objective: Objective,
    /// The model whose word links the phrases are extracted from.
    pub aligner: align::Model,
    /// The other processes that do the aligning, if any do.
    pub sharding: Option<align::Sharding>,
    /// Whether the system has rules with gaps.
    pub hierarchical: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tuning {
    #[default]
    Mira,
    Mert,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Objective {
    #[default]
    Bleu,
    Chrf,
}
