//! What a search finds for a sentence, and what the pipeline makes of it for a whole text.

use std::ops::Range;

use lichen_core::Reporter;
use serde::Serialize;

/// The translation of one text.
#[derive(Clone, Debug, PartialEq)]
pub struct Translation {
    /// The candidates, best first. There is always one.
    pub alternatives: Vec<Alternative>,
    /// What made the translation.
    pub origin: Origin,
    /// What a reviewer should check, such as a term that the translation goes against or a word that it lacks.
    pub notes: Vec<String>,
    /// A lattice for each sentence that was searched, if lattices were asked for.
    pub lattices: Vec<Lattice>,
    /// The confidence and the reviewer's note for a draft in PO or XLIFF, if [`Options::notes`](crate::Options::notes)
    /// asked for them or a language model has had a say.
    pub estimate: Option<(f32, String)>,
    /// Whether enough alternatives were asked for to hold the [`RUNNERS_UP`](crate::RUNNERS_UP) that a confidence uses.
    pub has_runners_up: bool,
    /// Whether the draft still does not say what its source says, or not as the project would, after every repair.
    pub is_faulty: bool,
    /// Whether the text is among those of its job whose review would teach the engine most.
    pub is_instructive: bool,
    /// How far an exact match can be trusted where it is now used.
    pub context_fit: ContextFit,
}

/// How the context of an exact match compares with that of the text that it is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ContextFit {
    /// The context is the same, or the text is long enough to mean the same anywhere.
    Same,
    /// The text is short, and was translated for another context.
    Other,
    /// As `Other`, and the memory has different translations for different contexts.
    Ambiguous,
}

/// What one search found for one sentence.
#[derive(Clone)]
pub struct Drafts {
    /// The candidates, best first. There is always one.
    pub alternatives: Vec<Alternative>,
    /// The method that found the candidates.
    pub origin: Origin,
    /// The phrase decoder's lattice, if it was asked for.
    pub lattice: Option<Lattice>,
}

/// One candidate translation.
#[derive(Clone, Debug, PartialEq)]
pub struct Alternative {
    /// The translated text.
    pub text: String,
    /// A network's mean log probability of a piece, a phrase model's score, or after minimum Bayes risk the expected
    /// chrF. It is zero for a text that is stored or copied.
    pub score: f32,
    /// The values of a phrase model's features.
    pub features: Vec<f32>,
    /// With hierarchical rules, a derivation for each sentence that the phrase decoder searched.
    pub derivations: Vec<Derivation>,
    /// From a guided search for one sentence, the bytes of each word of the plain source, with how surely the network
    /// has translated it.
    pub coverage: Vec<(Range<usize>, f32)>,
    /// What forced decoding of the plain source and this text would give, if the search has found it on the way.
    pub network_log_prob: Option<f32>,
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
    /// The network, guided by the memory.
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
    /// The language model that the user has named, whose answer was chosen over the engine's own draft.
    Llm,
    /// The source itself, which has no words to translate.
    Copied,
}

/// One sentence's translations as a graph. Node 0 is the start, and the highest node is the end.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Lattice {
    /// The source words, which the arcs' spans index.
    pub source: Vec<String>,
    /// The phrases that lead from node to node.
    pub arcs: Vec<LatticeArc>,
}

/// One phrase of a [`Lattice`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LatticeArc {
    /// The node that the arc leaves.
    pub from: usize,
    /// The node that the arc reaches.
    pub to: usize,
    /// The first source word that the phrase translates, and the one after its last.
    pub span: [usize; 2],
    /// The target words of the phrase.
    pub words: Vec<String>,
    /// What the arc adds to the model's score of a path.
    pub score: f32,
}

/// The phrases and rules by which one sentence was translated.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Derivation {
    /// The source words, which the steps' spans index.
    pub source: Vec<String>,
    /// The outermost phrases and rules, in the order of the translation.
    pub steps: Vec<DerivationStep>,
}

/// A phrase, or a rule with the steps that fill its gaps.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DerivationStep {
    /// The first source word that the step covers, and the one after its last.
    pub span: [usize; 2],
    /// The source side of the phrase or rule.
    pub source: Vec<RuleSymbol>,
    /// The target side, in which the gaps may come in another order.
    pub target: Vec<RuleSymbol>,
    /// For each gap of a rule, the steps that fill it.
    pub gaps: Vec<Vec<DerivationStep>>,
}

/// One item on either side of a hierarchical rule.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum RuleSymbol {
    /// A terminal, as it is spelled.
    Word(String),
    /// A non-terminal, as its index in [`DerivationStep::gaps`].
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
            has_runners_up: false,
            is_faulty: false,
            is_instructive: false,
            context_fit: ContextFit::Same,
        }
    }

    /// The text of the best alternative.
    pub fn text(&self) -> &str {
        &self.alternatives[0].text
    }

    /// Reports each of the translation's notes, after the `place` of its source.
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
        Self {
            text: text.into(),
            score,
            features: Vec::new(),
            derivations: Vec::new(),
            coverage: Vec::new(),
            network_log_prob: None,
        }
    }
}

impl Origin {
    /// Whether no search made the translation.
    pub fn is_given(self) -> bool {
        matches!(self, Self::Memory | Self::Adapted | Self::Glossary | Self::Copied)
    }
}
