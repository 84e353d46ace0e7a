//! Makes each form of a plural message agree with its number.
//!
//! A network reads `%d day` as "1 day" for German's singular, and `%d days` as "20 days" for Romanian's third form. The
//! number only stands in for the placeholder, which is what the draft has.

use std::borrow::Cow;
use std::ops::Range;

use lichen_core::LanguagePair;
use lichen_core::text::{Format, Kind, spliced};
use lichen_decoding::morphology::folded;
use lichen_decoding::{Count, SEVERAL, arguments};
use lichen_formats::PluralForm;

use crate::words::{Word, WordReader, singular_of};

/// A count's noun is among this many words after it, as in "%d new text files".
pub const REACH: usize = 3;

/// What programs call a count, where placeholders have names.
const COUNT_NAMES: [&str; 6] = ["count", "n", "nb", "num", "number", "total"];

/// What a request says of a plural form whose wording depends on its number.
#[derive(Clone, Copy)]
pub struct Plural<'a> {
    /// A number that takes the form, such as 1 for German's singular.
    pub sample: u64,
    /// The source text of the other grammatical number: "%d days" beside "%d day". It may be empty.
    pub counterpart: &'a str,
    /// Whether the form is a singular that must be drafted from the plural's text, as where the source's singular is
    /// "One day" and lacks the count.
    pub is_borrowed: bool,
}

impl<'a> Plural<'a> {
    /// The plural form that a file describes, or `None` if its wording does not depend on the number.
    pub fn of(form: &'a PluralForm) -> Option<Self> {
        // A form that gettext lacks is for fractions or millions, and is worded like the commonest plural.
        let sample = form.sample.or(form.index.is_none().then_some(SEVERAL))?;
        Some(Self { sample, counterpart: &form.counterpart, is_borrowed: form.is_borrowed })
    }

    /// Whether a translation that names no form, as in a table, is likely to be in this form. Such a translation is in
    /// the singular if its source is, and otherwise in the commonest plural.
    pub(crate) fn is_usual(self) -> bool {
        !self.is_borrowed && [1, SEVERAL].contains(&self.sample)
    }

    /// The text to translate. A borrowed form takes the singular's words, so that "%d days" and "One day" give "%d
    /// day".
    pub fn source<'t>(self, text: &'t str, reader: &WordReader) -> Cow<'t, str> {
        if !self.is_borrowed {
            return text.into();
        }
        let plural = reader.words(text);
        if self.counterpart.is_empty() {
            let noun = plural.iter().skip_while(|word| !word.is_placeholder).skip(1).take(REACH);
            let singular = noun.into_iter().find_map(|word| {
                let singular = singular_of(reader.profile, &text[word.range.clone()])?;
                (reader.keys(&singular) == [word.key]).then(|| (word.range.clone(), singular))
            });
            return spliced(text, singular).into();
        }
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

/// Puts the count where a network has spelled its 1 out, so that "Vor einem Tag %d" becomes "Vor %d Tag".
///
/// A search cannot end without its placeholders, so one that was not written in its place is at the draft's end.
pub fn with_count_for_one(count: Count, source: &str, draft: &str, format: Format, languages: &LanguagePair) -> String {
    let own = arguments(source, format).swap_remove(count.argument).range;
    let is_last = |text: &str, range: &Range<usize>| !text[range.end..].contains(char::is_alphanumeric);
    let late = count.find(source, draft, format).filter(|range| is_last(draft, range) && !is_last(source, &own));
    let (Some(late), 1) = (late, count.sample) else {
        return draft.to_owned();
    };
    let before = draft[..late.start].trim_end();
    let mut start = 0;
    let mut ones = Vec::new();
    for word in before.split(' ') {
        if languages.to.profile().one.contains(&word.to_lowercase()) {
            ones.push(start..start + word.len());
        }
        start += word.len() + 1;
    }
    // The source's own articles before the count have been translated by the same words.
    let articles = source[..own.start]
        .split(' ')
        .filter(|word| languages.from.profile().indefinite_articles.contains(&word.to_lowercase()))
        .count();
    let Some(one) = ones.get(articles).or(ones.last()).cloned() else { return draft.to_owned() };
    // A placeholder that comes between them would change places with the count.
    if arguments(draft, format).iter().any(|other| (one.end..late.start).contains(&other.range.start)) {
        return draft.to_owned();
    }
    spliced(draft, [(one, draft[late.clone()].to_owned()), (before.len()..late.end, String::new())])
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
    fn a_count_takes_the_place_of_a_one_that_was_spelled_out() {
        for (source, draft, wanted) in [
            ("%d day ago", "Vor einem Tag %d", "Vor %d Tag"),
            ("A user left %d day ago.", "Ein Benutzer ging vor einem Tag %d.", "Ein Benutzer ging vor %d Tag."),
            ("Pages in a book: %d", "Seiten in einem Buch: %d", "Seiten in einem Buch: %d"),
            ("%d day in a year", "%d Tag in einem Jahr", "%d Tag in einem Jahr"),
        ] {
            let count = Count { argument: 0, sample: 1, form: None };
            assert_eq!(
                with_count_for_one(
                    count,
                    source,
                    draft,
                    Format::default(),
                    &LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() }
                ),
                wanted
            );
        }
    }

    #[test]
    fn a_singular_that_needs_its_number_takes_the_plurals_placeholder() {
        for (singular, plural, wanted) in [
            ("One child is here", "%d children are here", "%d child is here"),
            ("A day", "%d more days", "%d more day"),
            ("", "%d new entries", "%d new entry"),
        ] {
            let form = Plural { sample: 1, counterpart: singular, is_borrowed: true };
            assert_eq!(form.source(plural, &english()), wanted);
        }
    }
}
