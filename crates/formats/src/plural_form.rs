//! One form of a plural message, in any format.

/// What a file says of the plural form that a text is to be translated into.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PluralForm {
    /// The n of the `msgstr[n]` that a gettext catalogue would have the form in.
    pub index: Option<usize>,
    /// A number that takes the form, such as 1 for German's `one`. `None` if the wording does not depend on the number.
    pub sample: Option<u64>,
    /// The source text of the other grammatical number: "%d days" beside "%d day". Where the two differ shows which
    /// placeholder is the count. It is empty if the message has only one text.
    pub counterpart: String,
    /// Whether the form is a singular that has to be drafted from the plural's text, because the source has no singular
    /// or one without the count, such as "One day".
    pub is_borrowed: bool,
}

/// The number that best shows a form's wording, out of the `numbers` that take it, which are in rising order.
pub fn sample_number(numbers: &[u64]) -> Option<u64> {
    // A form that 1, 2 and 7 all take is the only form of its language.
    if [1, 2, 7].iter().all(|number| numbers.contains(number)) {
        return None;
    }
    // A network tends to write "2" as "both" or "two", and to leave "7" as it is.
    let clearest = [1, 7].into_iter().find(|number| numbers.contains(number));
    clearest.or_else(|| numbers.iter().copied().find(|&number| number > 0)).or(numbers.first().copied())
}
