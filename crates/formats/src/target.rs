//! A translation under review.

/// The default is a segment that has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub text: String,
    /// If not, it is a draft.
    pub is_confirmed: bool,
}
