//! The limit on hoisting, which moves a choice to the outside of its message so that each branch is a whole sentence.

/// The most plural forms of any language.
const MAX_FORMS: usize = 6;
/// The most branches, and the most bytes, that a message may grow to.
const MAX_BRANCHES: usize = 250;
const MAX_BYTES: usize = 200_000;

/// The number of branches that a message could have in any language, once its choices are hoisted.
pub(crate) struct Hoisting(usize);

impl Default for Hoisting {
    fn default() -> Self {
        Self(1)
    }
}

impl Hoisting {
    /// Counts one of the message's choices.
    pub fn add(&mut self, branches: usize) {
        self.0 = self.0.saturating_mul(branches.max(MAX_FORMS));
    }

    /// How many of something the message could come to have, if it now has `count`.
    pub fn grown(&self, count: usize) -> usize {
        self.0.saturating_mul(count)
    }

    /// Whether the message, whose text this is, stays within the limits.
    pub fn is_small(&self, text: &str) -> bool {
        self.0 <= MAX_BRANCHES && self.grown(text.len()) <= MAX_BYTES
    }
}
