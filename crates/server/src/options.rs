//! The options of a translation request, which decide whose texts may share a batch.

use std::sync::Arc;

use lichen_engine::Formality;

/// A glossary's source terms, each with its translation.
pub type Terms = Arc<[(String, String)]>;

/// How a request's texts are to be translated. Requests with the same options may share a batch.
#[derive(Clone, Default)]
pub struct RequestOptions {
    /// The most alternatives to find for a text. Both 0 and 1 ask for the best alone.
    pub n_best: usize,
    /// Whether a quality estimate will be asked for, which needs the search's runners-up.
    pub needs_estimate: bool,
    /// The client's glossaries, whose terms outrank the engine's own.
    pub glossaries: Vec<Terms>,
    /// The form of address that the client has asked for.
    pub formality: Option<Formality>,
}

impl RequestOptions {
    pub fn is_same(&self, other: &Self) -> bool {
        (self.n_best.max(1), self.needs_estimate, self.formality)
            == (other.n_best.max(1), other.needs_estimate, other.formality)
            && are_same(&self.glossaries, &other.glossaries)
    }
}

/// Whether two lists hold the very same glossaries, which is cheaper to tell than whether their terms are equal.
pub fn are_same(ours: &[Terms], theirs: &[Terms]) -> bool {
    ours.iter().map(Arc::as_ptr).eq(theirs.iter().map(Arc::as_ptr))
}
