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

pub use self::constraint::{Constraint, ConstraintKind, Enforcement};
pub use self::drafts::{
    Alternative, Derivation, DerivationStep, Drafts, Lattice, LatticeArc, Origin, RuleSymbol, Translation,
};
pub use self::options::{Method, Options, RUNNERS_UP, Trust};
pub use self::protection::{Span, UNKNOWN_LETTER, spoils};
pub use self::sentence::{Count, SEVERAL, Sentence, arguments, plain};
pub use self::tags::{TagPair, TokenizedDraft};
pub use self::translator::Translator;
