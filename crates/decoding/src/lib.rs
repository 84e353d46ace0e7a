//! What every decoder is given and what it gives back: a sentence with its constraints, and its drafts.
//!
//! The neural and the phrase-based decoder both implement [`Translator`], so the pipeline treats them alike.

mod constraint;
mod drafts;
pub mod morphology;
mod options;
pub mod protection;
mod sentence;
mod tags;
mod translator;

pub use constraint::{Constraint, ConstraintKind, Enforcement};
pub use drafts::{
    Alternative, ContextFit, Derivation, DerivationStep, Drafts, Lattice, LatticeArc, Origin, RuleSymbol, Translation,
};
pub use options::{Method, Options, RUNNERS_UP, Trust};
pub use protection::{Span, UNKNOWN_LETTER, extends_placeholder};
pub use sentence::{Count, SEVERAL, Sentence, arguments, plain};
pub use tags::{TagPair, TokenizedDraft};
pub use translator::Translator;
