//! What a search finds for a sentence, and what the pipeline makes of it for a whole text.

use lichen_core::Reporter;
use serde::Serialize;

/// The translation of one text.
#[derive(Clone, Debug, PartialEq)]
pub struct Translation {
    /// The candidates, best first. There is always one.
    pub alternatives: Vec<Alternative>,
    /// What made the translation.
    pub origin: Origin,
    /// What a reviewer should check: how it goes against the glossary, as an exact match may, or what it repeats.
    pub notes: Vec<String>,
    /// A lattice for each sentence that was searched, if lattices were asked for.
    pub lattices: Vec<Lattice>,
    /// The confidence and the line that a draft in PO or XLIFF is given, if that was asked for.
    pub estimate: Option<(f32, String)>,
    /// Whether `alternatives` has all the runners-up that the search found.
    pub is_listed: bool,
    /// Whether every search gave the stored translation of a source that says something else.
    pub is_overcopied: bool,
}

/// What one search found for one sentence.
#[derive(Clone)]
pub struct Drafts {
    /// The candidates, best first. There is always one.
    pub alternatives: Vec<Alternative>,
    /// The method that found them.
    pub origin: Origin,
    /// The phrase decoder's lattice, if it was asked for.
    pub lattice: Option<Lattice>,
}

/// One candidate translation.
#[derive(Clone, Debug, PartialEq)]
pub struct Alternative {
    /// The translated text.
    pub text: String,
    /// A network's mean log probability of a piece, or a phrase model's score. It is zero for what is stored or copied.
    pub score: f32,
    /// The values of a phrase model's features.
    pub features: Vec<f32>,
    /// With hierarchical rules, a derivation for each sentence that the phrase decoder searched.
    pub derivations: Vec<Derivation>,
}

/// What made a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// An exact match in the translation memory.
    Memory,
    /// The stored translation of a source that differs only in its first capital or its closing mark.
    Adapted,
    /// The glossary, since the text was nothing but a term.
    Glossary,
    /// The network, steered by the memory.
    Guided,
    /// The network alone.
    Neural,
    /// The phrase decoder alone.
    Phrase,
    /// The phrase decoder, with its n-best list rescored.
    Rerank,
    /// The phrase decoder, with its lattice rescored.
    Lattice,
    /// The phrase decoder, with a network inside its search.
    Joint,
    /// Nothing, since the text had no words.
    Copied,
}

/// One sentence's translations as a graph. Node 0 is the start, and the highest node is the end.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Lattice {
    pub source: Vec<String>,
    pub arcs: Vec<LatticeArc>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LatticeArc {
    pub from: usize,
    pub to: usize,
    /// The first source word that it translates, and the one after its last.
    pub span: [usize; 2],
    pub words: Vec<String>,
    pub score: f32,
}

/// How one sentence was translated.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Derivation {
    pub source: Vec<String>,
    /// In the order that they are written.
    pub steps: Vec<DerivationStep>,
}

/// A phrase, or a rule with the steps that fill its gaps.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DerivationStep {
    /// Its first source word, and the one after its last.
    pub span: [usize; 2],
    pub source: Vec<RuleSymbol>,
    pub target: Vec<RuleSymbol>,
    pub gaps: Vec<Vec<DerivationStep>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum RuleSymbol {
    Word(String),
    /// Its place in `gaps`.
    Gap(usize),
}

impl Translation {
    /// A translation with no notes.
    pub fn new(alternatives: Vec<Alternative>, origin: Origin) -> Self {
        Self {
            alternatives,
            origin,
            notes: Vec::new(),
            lattices: Vec::new(),
            estimate: None,
            is_listed: false,
            is_overcopied: false,
        }
    }

    /// The text of the best alternative.
    pub fn text(&self) -> &str {
        &self.alternatives[0].text
    }

    /// Reports each of its notes, after the `place` of its source.
    pub fn report(&self, place: impl std::fmt::Display, reporter: &Reporter) {
        let kind = if self.origin == Origin::Memory { "exact match" } else { "draft" };
        self.notes.iter().for_each(|note| reporter.notice(format_args!("{place}: check the {kind}, as {note}")));
    }
}

impl Drafts {
    /// A translation that is known without a search.
    pub fn given(text: &str, origin: Origin) -> Self {
        Self { alternatives: vec![Alternative::new(text, 0.0)], origin, lattice: None }
    }
}

impl Alternative {
    /// A candidate with no features.
    pub fn new(text: impl Into<String>, score: f32) -> Self {
        Self { text: text.into(), score, features: Vec::new(), derivations: Vec::new() }
    }
}

impl Origin {
    /// Whether no search made the translation.
    pub fn is_given(self) -> bool {
        matches!(self, Self::Memory | Self::Adapted | Self::Glossary | Self::Copied)
    }
}
