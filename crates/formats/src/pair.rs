//! A source text with its translation, from a file of any format.

/// A source text and its translation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pair {
    /// The key or `msgctxt` that tells this source from others with the same text.
    pub context: Option<String>,
    /// The source text, with stand-ins for any inline codes.
    pub source: String,
    /// The translation, with the source's stand-ins.
    pub target: String,
    /// For a form of a plural message, the n of its `msgstr[n]`.
    pub plural_form: Option<usize>,
    /// If the pair has inline codes, the number of the first stand-in, such as `<g1>`. Any with a lower number is text.
    pub first_code: Option<usize>,
    /// Whether an engine held the pair as a correction when it exported it.
    pub is_correction: bool,
}
