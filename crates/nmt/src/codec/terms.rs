//! A source whose glossary terms the network is to use.

use std::ops::Range;

use lichen_core::text::Format;
use lichen_decoding::morphology::capitalized;
use lichen_decoding::{Constraint, Enforcement, protection};

use super::{Codec, EncodedSentence};

/// A text with some of its terms replaced by their targets.
pub struct Reworded<'a> {
    pub text: String,
    shouts: bool,
    /// Each term that is insisted on, and where it now is.
    terms: Vec<(&'a Constraint, Range<usize>)>,
}

impl Reworded<'_> {
    /// Where a place of the original now is. One inside a term goes to its end.
    pub fn moved(&self, at: usize) -> usize {
        let last = self.terms.iter().rfind(|(term, ..)| term.range.start < at);
        last.map_or(at, |(term, range)| range.end + at.saturating_sub(term.range.end))
    }
}

impl Codec {
    pub fn reworded<'a>(&self, source: &str, format: Format, terms: &[&'a Constraint]) -> Reworded<'a> {
        let shouts = !self.is_tokenized && protection::shouts(source, format);
        let mut reworded = Reworded { text: String::new(), shouts, terms: Vec::new() };
        let mut done = 0;
        for term in terms.iter().copied() {
            let written = &source[term.range.clone()];

            let text = match term.targets.first().filter(|_| !term.is_kept) {
                Some(target) if term.range.start == 0 && written.starts_with(char::is_uppercase) => capitalized(target),
                Some(target) => target.into(),
                None => written.into(),
            };
            let is_doubled =
                term.enforcement == Enforcement::Protected && format.doubles_apostrophes() && text != written;
            reworded.text += &source[std::mem::replace(&mut done, term.range.end)..term.range.start];
            let start = reworded.text.len();
            reworded.text += &if is_doubled { text.replace('\'', "''").into() } else { text };
            reworded.terms.push((term, start..reworded.text.len()));
        }
        reworded.text += &source[done..];
        reworded
    }

    /// The text up to `end`, with its fixed terms as slots.
    pub fn beginning(
        &self,
        Reworded { text, shouts, terms }: &Reworded,
        end: usize,
        format: Format,
    ) -> EncodedSentence {
        let fixed = terms
            .iter()
            .filter(|one| one.0.enforcement == Enforcement::Protected && !one.0.targets.is_empty() && one.1.end <= end);
        self.source_with(
            text[..end].trim_end_matches(' '),
            format,
            &Vec::from_iter(fixed.map(|one| one.1.clone())),
            *shouts,
        )
    }
}
