//! A source text with its translation, from a file of any format.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pair {
    pub context: Option<String>,
    pub source: String,
    pub target: String,
    /// The n of `msgstr[n]`.
    pub plural_form: Option<usize>,
    /// If it has inline codes, the number of the first stand-in, such as `<g1>`. Any with a lower number is text.
    pub first_code: Option<usize>,
    /// Whether an engine had it as a correction when it was exported.
    pub is_correction: bool,
}
