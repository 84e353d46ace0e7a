//! A sentence as a decoder is given it.

use std::ops::Range;

use lichen_core::text::{Emphasis, Format, Kind, Placeholder, breakable, placeholders, without_emphasis};

use crate::constraint::{Constraint, Enforcement};

/// A sentence to translate, or a part of one that was too long for a decoder.
#[derive(Clone, Default)]
pub struct Sentence {
    /// The source text, with its tags and placeholders.
    pub text: String,
    /// The syntax of the text's placeholders.
    pub format: Format,
    /// In a plural form, the placeholder that the translation must agree with.
    pub count: Option<Count>,
    /// The most characters that the translation may have.
    pub max_length: Option<usize>,
    /// What the translation must keep to. The constraints on words are in order, and their ranges lie in the [`plain`]
    /// text.
    pub constraints: Vec<Constraint>,
    /// The stored sentences, each with its translation, whose context is most like that of this one's message.
    pub related: Vec<[String; 2]>,
    /// The words of the [`plain`] text that an earlier draft has lost. A guided search lets the network translate them.
    pub lost_words: Vec<Range<usize>>,
    /// The words that an earlier draft has added, and any marks that it has rightly done without. A search writes
    /// none of them.
    pub avoided: Vec<String>,
}

/// The placeholder that prints the number of a plural message, such as the `%d` of "%d files".
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Count {
    /// The placeholder's index among the sentence's [`arguments`].
    pub argument: usize,
    /// A number that takes the wanted plural form.
    pub sample: u64,
    /// The index of the wanted plural form, as gettext numbers them.
    pub form: Option<usize>,
}

/// A number that takes the commonest plural form.
pub const SEVERAL: u64 = 7;

impl Sentence {
    /// The terms, preferences and numbers that the search must enforce, in order.
    pub fn enforced(&self) -> Vec<&Constraint> {
        self.constraints.iter().filter(|one| !one.kind.is_markup() && one.enforcement > Enforcement::Checked).collect()
    }
}

impl Count {
    /// The number that a network is shown in place of the count. A network would write "no" for 0 and "a million" for a
    /// large number, so those become [`SEVERAL`].
    pub fn shown(self) -> u64 {
        if (1..1000).contains(&self.sample) { self.sample } else { SEVERAL }
    }

    /// The count's spelling in its `source`, and how many placeholders before it are spelled alike.
    pub fn spelling(self, source: &str, format: Format) -> (&str, usize) {
        let arguments = arguments(source, format);
        let spelling = |at: usize| &source[arguments[at].range.clone()];
        let own = spelling(self.argument);
        (own, (0..self.argument).filter(|&at| spelling(at) == own).count())
    }

    /// The count's bytes in a `draft` of its `source`.
    pub fn find(self, source: &str, draft: &str, format: Format) -> Option<Range<usize>> {
        let (spelling, earlier) = self.spelling(source, format);
        let ranges = arguments(draft, format).into_iter().map(|one| one.range);
        ranges.filter(|range| draft[range.clone()] == *spelling).nth(earlier)
    }
}

/// The text that a decoder works on, and the pairs of tags that were taken out of it.
pub fn plain(text: &str, is_tokenized: bool) -> (String, Vec<Emphasis>) {
    match is_tokenized {
        true => (lichen_core::words(text).collect::<Vec<_>>().join(" "), Vec::new()),
        false => without_emphasis(&breakable(text)),
    }
}

/// The placeholders of a text that print something.
pub fn arguments(text: &str, format: Format) -> Vec<Placeholder> {
    placeholders(text, format).into_iter().filter(|one| matches!(one.kind, Kind::Text | Kind::Number)).collect()
}
