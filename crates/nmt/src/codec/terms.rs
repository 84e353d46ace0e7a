//! Enforces glossary terms by writing their translations into the source.

use std::ops::Range;

use lichen_core::text::Format;
use lichen_decoding::morphology::capitalized;
use lichen_decoding::{Constraint, Enforcement, protection};

use super::{Codec, EncodedSentence};

/// A source with its enforced terms replaced by their translations.
pub struct Substituted<'a> {
    pub text: String,
    is_all_caps: bool,
    /// Each enforced term, and its bytes in the new text.
    terms: Vec<(&'a Constraint, Range<usize>)>,
}

impl Substituted<'_> {
    /// Maps a byte offset of the original source into the new text. One inside a term goes to the term's end.
    pub fn moved(&self, at: usize) -> usize {
        let last = self.terms.iter().rfind(|(term, _)| term.range.start < at);
        last.map_or(at, |(term, range)| range.end + at.saturating_sub(term.range.end))
    }
}

impl Codec {
    /// Replaces each of `terms`, which are in the source's order, by its first translation.
    pub(crate) fn substituted<'a>(&self, source: &str, format: Format, terms: &[&'a Constraint]) -> Substituted<'a> {
        let is_all_caps = !self.is_tokenized && protection::is_all_caps(source, format);
        let mut substituted = Substituted { text: String::new(), is_all_caps, terms: Vec::new() };
        let mut done = 0;
        for &term in terms {
            let written = &source[term.range.clone()];

            let text = match term.targets.first().filter(|_| !term.is_kept) {
                Some(target) if term.range.start == 0 && written.starts_with(char::is_uppercase) => capitalized(target),
                Some(target) => target.into(),
                None => written.into(),
            };
            let is_doubled =
                term.enforcement == Enforcement::Protected && format.doubles_apostrophes() && text != written;
            substituted.text += &source[std::mem::replace(&mut done, term.range.end)..term.range.start];
            let start = substituted.text.len();
            substituted.text += &if is_doubled { text.replace('\'', "''").into() } else { text };
            substituted.terms.push((term, start..substituted.text.len()));
        }
        substituted.text += &source[done..];
        substituted
    }

    /// Encodes a substituted source up to the byte `end`. Terms under [`Enforcement::Protected`] become protected
    /// spans.
    pub(crate) fn source_up_to(
        &self,
        Substituted { text, is_all_caps, terms }: &Substituted,
        end: usize,
        format: Format,
    ) -> EncodedSentence {
        let fixed = terms.iter().filter(|(term, range)| {
            term.enforcement == Enforcement::Protected && !term.targets.is_empty() && range.end <= end
        });
        self.source_with(
            text[..end].trim_end_matches(' '),
            format,
            &Vec::from_iter(fixed.map(|(_, range)| range.clone())),
            *is_all_caps,
        )
    }
}
