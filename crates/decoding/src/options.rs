//! What a caller may choose about a search.

use serde::{Deserialize, Serialize};

/// The number of runners-up that a translation is given with, and that its confidence is judged by.
pub const RUNNERS_UP: usize = 3;

/// A way to translate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Method {
    /// The method that the build chose, or else the usual one for such an engine.
    Auto,
    /// The phrase-based decoder alone.
    Phrase,
    /// The network alone, without the memory.
    Neural,
    /// The network, guided by the memory through the gate.
    Guided,
    /// The network rescores the phrase decoder's n-best list.
    Rerank,
    /// The network rescores the phrase decoder's lattice.
    Lattice,
    /// The network is a feature of the phrase decoder's search.
    Joint,
    /// Minimum Bayes risk: of what the guided, rerank and joint methods find, the translation most like the rest.
    Mbr,
}

/// How much say the memory has in a guided search. A repair lowers it where a fuzzy match has misled the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The gate weighs the memory as it was trained to.
    Full,
    /// The network has most of the say.
    Reduced,
    /// A pretrained network translates alone, and so owes nothing to the memory.
    None,
}

/// The settings of one call to translate.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The way to translate.
    pub method: Method,
    /// The number of hypotheses that the search keeps, if not the method's usual number.
    pub beam: Option<usize>,
    /// A network's translations are ranked by their log probability, divided by their length to this power.
    pub length_penalty: f32,
    /// The most alternatives for a text. The beam is at least as wide.
    pub n_best: usize,
    /// Whether the few next-best drafts that the search finds anyway are returned too. They improve the confidence.
    pub runners_up: bool,
    /// The most sentences that a thread works on at once, or 0 for what suits the device. On the CPU the batch size
    /// never changes the output.
    pub batch: usize,
    /// Asks `Phrase` for lattices of the paths that score within this margin of the best.
    pub lattice: Option<f32>,
    /// The number of last pieces that must agree for a network's states to merge in `Joint` and `Lattice`. With 0, all
    /// must.
    pub recombine: usize,
    /// The memory's say in a guided search.
    pub trust: Trust,
    /// Whether a draft in PO or XLIFF gets a note of its match and confidence.
    pub notes: bool,
    /// Whether the texts are one job, such as a file. A new word then gets one translation in all of them, and the
    /// notes say which drafts to review first.
    pub is_job: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            beam: None,
            length_penalty: 1.0,
            n_best: 1,
            runners_up: false,
            batch: 0,
            lattice: None,
            recombine: 3,
            trust: Trust::Full,
            notes: true,
            is_job: false,
        }
    }
}

impl Options {
    /// The most alternatives that a translation has.
    pub fn listed(self) -> usize {
        self.n_best.max(if self.runners_up { 1 + RUNNERS_UP } else { 1 })
    }
}

impl Method {
    /// Whether the method runs the phrase-based decoder.
    pub fn needs_phrases(self) -> bool {
        !matches!(self, Self::Auto | Self::Neural | Self::Guided)
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}
