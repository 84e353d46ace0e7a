//! A translation under review.

/// A segment's translation and its state. The default stands for a segment that has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// The translation, with stand-ins for any inline codes.
    pub text: String,
    /// Whether a translator has confirmed the text. If not, it is a draft.
    pub is_confirmed: bool,
}
