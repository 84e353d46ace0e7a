//! Makes each form of a plural message agree with its number.
//!
//! A network reads `%d day` as "1 day" for German's singular, and `%d days` as "20 days" for Romanian's third form. The
//! number only stands in for the placeholder, which is what the draft has.

mod paradigms;

use std::borrow::Cow;
use std::ops::Range;

use lichen_core::text::{Format, Kind, Placeholder, placeholders, spliced};
use lichen_formats::PluralForm;

pub use self::paradigms::Paradigms;
use crate::glossary::folded;
use crate::words::{Word, WordReader};

/// A count's noun is among so many words after it, as in "%d new text files".
const REACH: usize = 3;
/// What programs call a count, where placeholders have names.
const COUNT_NAMES: [&str; 6] = ["count", "n", "nb", "num", "number", "total"];

/// What a request says of its plural form. The fields are those of [`PluralForm`].
#[derive(Clone, Copy)]
pub struct Plural<'a> {
    pub sample: u64,
    pub counterpart: &'a str,
    pub is_borrowed: bool,
}

/// The placeholder that a sentence must agree with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Count {
    /// Its place among the sentence's [`arguments`].
    pub argument: usize,
    pub sample: u64,
    /// The index of the plural form, as gettext numbers them.
    pub form: Option<usize>,
}

/// The placeholders of a text that print something.
pub fn arguments(text: &str, format: Format) -> Vec<Placeholder> {
    placeholders(text, format).into_iter().filter(|one| matches!(one.kind, Kind::Text | Kind::Number)).collect()
}

impl Count {
    /// Its spelling in its `source`, and how many placeholders before it are spelled alike.
    pub fn spelling(self, source: &str, format: Format) -> (&str, usize) {
        let arguments = arguments(source, format);
        let spelling = |at: usize| &source[arguments[at].range.clone()];
        let own = spelling(self.argument);
        (own, (0..self.argument).filter(|&at| spelling(at) == own).count())
    }

    /// Where it stands in a `draft` of its `source`.
    pub fn find(self, source: &str, draft: &str, format: Format) -> Option<Range<usize>> {
        let (spelling, earlier) = self.spelling(source, format);
        let ranges = arguments(draft, format).into_iter().map(|one| one.range);
        ranges.filter(|range| draft[range.clone()] == *spelling).nth(earlier)
    }
}

impl<'a> Plural<'a> {
    pub fn of(form: &'a PluralForm) -> Option<Self> {
        Some(Self { sample: form.sample?, counterpart: &form.counterpart, is_borrowed: form.is_borrowed })
    }

    /// Whether a translation that names no form, as in a table, is likely to be in this one. Such a translation is in the
    /// singular if its source is, and otherwise in the commonest plural.
    pub fn is_usual(self) -> bool {
        !self.is_borrowed && [1, 7].contains(&self.sample)
    }

    /// The text to translate. A borrowed one takes the singular's words, so that "%d days" and "One day" give "%d day".
    pub fn source<'t>(self, text: &'t str, reader: &WordReader) -> Cow<'t, str> {
        if !self.is_borrowed {
            return text.into();
        }
        let plural = reader.words(text);
        let singular = reader.words(self.counterpart);
        let spelling = |word: &Word| &self.counterpart[word.range.clone()];
        let is_parallel = plural.len() == singular.len();
        let replaced = plural.iter().enumerate().filter(|(_, word)| !word.is_placeholder).filter_map(|(at, word)| {
            let own = &text[word.range.clone()];
            let in_its_place = singular.get(at).filter(|other| is_parallel && !other.is_placeholder);
            let other = in_its_place.or_else(|| singular.iter().find(|other| other.key == word.key))?;
            let is_shared = singular.iter().any(|other| folded(spelling(other)) == folded(own));
            (!is_shared).then(|| (word.range.clone(), spelling(other).to_owned()))
        });
        spliced(text, replaced).into()
    }

    /// Which of a message's placeholders is its count, if that can be told.
    pub fn count(self, text: &str, format: Format, form: Option<usize>, reader: &WordReader) -> Option<Count> {
        let arguments = arguments(text, format);
        let others = reader.words(self.counterpart);
        let words = reader.words(text);
        let is_inflected = |word: &Word| {
            let alike = || others.iter().filter(|other| other.key == word.key);
            let is_same =
                |other: &Word| folded(&self.counterpart[other.range.clone()]) == folded(&text[word.range.clone()]);
            !word.is_placeholder && alike().any(|other| !is_same(other))
        };
        let has_noun = |&at: &usize| {
            let next = arguments.get(at + 1).map_or(text.len(), |next| next.range.start);
            let after = words.iter().filter(|word| (arguments[at].range.end..next).contains(&word.range.start));
            after.take(REACH).any(is_inflected)
        };
        let is_named = |&at: &usize| {
            let name = text[arguments[at].range.clone()].to_lowercase();
            name.split(|letter: char| !letter.is_alphabetic())
                .any(|part| COUNT_NAMES.contains(&part) || part.ends_with("count"))
        };
        let all = || 0..arguments.len();
        let numbers = || all().filter(|&at| arguments[at].kind == Kind::Number || is_named(&at));
        let argument = numbers().find(has_noun).or_else(|| all().find(is_named)).or_else(|| numbers().next());
        // Android's apps often format a number first, and pass it as `%s`.
        let is_first = |&at: &usize| {
            arguments.len() == 1
                && text[..arguments[at].range.start].trim().is_empty()
                && self.counterpart.trim() == text.trim()
        };
        let argument = argument.or_else(|| all().find(has_noun)).or_else(|| all().find(is_first))?;
        Some(Count { argument, sample: self.sample, form })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn english() -> WordReader {
        WordReader::of(&"en".parse().unwrap())
    }

    #[test]
    fn the_count_is_the_placeholder_before_the_noun_that_changes() {
        for (singular, plural, argument) in [
            ("%d day", "%d days", Some(0)),
            ("line %d has %d new error", "line %d has %d new errors", Some(1)),
            ("%s has %s subscriber", "%s has %s subscribers", Some(1)),
            ("{{user}}: {{count}} left", "{{user}}: {{count}} left", Some(1)),
            ("Delete the file in %s?", "Delete the files in %s?", None),
        ] {
            let form = Plural { sample: 7, counterpart: singular, is_borrowed: false };
            let count = form.count(plural, Format::default(), None, &english());
            assert_eq!(count.map(|count| count.argument), argument, "{plural}");
        }
    }

    #[test]
    fn a_singular_that_needs_its_number_takes_the_plurals_placeholder() {
        for (singular, plural, wanted) in [
            ("One child is here", "%d children are here", "%d child is here"),
            ("A day", "%d more days", "%d more day"),
        ] {
            let form = Plural { sample: 1, counterpart: singular, is_borrowed: true };
            assert_eq!(form.source(plural, &english()), wanted);
        }
    }
}
