//! Enforces glossary terms by offering their translations, or by writing them into the source.

use std::ops::Range;

use lichen_core::text::{Format, Kind};
use lichen_decoding::morphology::capitalized;
use lichen_decoding::{Constraint, Enforcement, protection};
use lichen_neural::tokenizer::Side;

use super::sentence::Offer;
use super::{Codec, EncodedSentence};

/// A source with its hinted and protected terms replaced by their translations.
pub struct Substituted<'a> {
    pub text: String,
    is_all_caps: bool,
    /// Each enforced term, its bytes in the new text, and the way in which it is enforced.
    terms: Vec<(&'a Constraint, Range<usize>, Enforcement)>,
}

impl Substituted<'_> {
    /// Maps a byte offset of the original source into the new text. One inside a term goes to the term's end.
    pub fn moved(&self, at: usize) -> usize {
        let last = self.terms.iter().rfind(|(term, ..)| term.range.start < at);
        last.map_or(at, |(term, range, _)| range.end + at.saturating_sub(term.range.end))
    }
}

impl Codec {
    /// Replaces each of `terms`, which are in the source's order, by its first translation, unless it is offered.
    pub(crate) fn substituted<'a>(&self, source: &str, format: Format, terms: &[&'a Constraint]) -> Substituted<'a> {
        let is_all_caps = !self.is_tokenized && protection::is_all_caps(source, format);
        let mut substituted = Substituted { text: String::new(), is_all_caps, terms: Vec::new() };
        let mut done = 0;
        for &term in terms {
            let written = &source[term.range.clone()];

            // A source term that the network cannot read would be copied beside the offered one.
            let is_unreadable =
                term.enforcement == Enforcement::Offered && !written.chars().all(|one| self.alphabets[0].reads(one));
            let enforcement = if is_unreadable { Enforcement::Protected } else { term.enforcement };
            let text = match term.targets.first().filter(|_| enforcement != Enforcement::Offered && !term.is_kept) {
                Some(target) if term.range.start == 0 && written.starts_with(char::is_uppercase) => capitalized(target),
                Some(target) => target.into(),
                None => written.into(),
            };
            let is_doubled = enforcement == Enforcement::Protected && format.doubles_apostrophes() && text != written;
            substituted.text += &source[std::mem::replace(&mut done, term.range.end)..term.range.start];
            let start = substituted.text.len();
            substituted.text += &if is_doubled { text.replace('\'', "''").into() } else { text };
            substituted.terms.push((term, start..substituted.text.len(), enforcement));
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
        let fixed = terms.iter().filter(|(term, range, enforcement)| {
            *enforcement == Enforcement::Protected && !term.targets.is_empty() && range.end <= end
        });
        self.source_with(
            text[..end].trim_end_matches(' '),
            format,
            &Vec::from_iter(fixed.map(|(_, range, _)| range.clone())),
            *is_all_caps,
        )
    }

    /// Adds the terms that are offered, and those that only forbid. The network reads at most `room` pieces of them.
    pub(crate) fn add_terms(
        &self,
        sentence: &mut EncodedSentence,
        source: &Substituted,
        format: Format,
        mut room: usize,
    ) {
        for (term, range, enforcement) in &source.terms {
            let Some(target) = term.targets.first() else {
                sentence.forbidden.extend(term.forbidden.iter().map(|word| word.to_lowercase()));
                continue;
            };
            if *enforcement != Enforcement::Offered {
                continue;
            }
            let is_capital = source.text.starts_with(char::is_uppercase);
            let spellings = [false, true].map(|spaced| {
                let text = if is_capital && range.start == 0 { capitalized(target) } else { target.into() };
                let mut pieces = Vec::new();
                for (number, word) in text.split(' ').enumerate() {
                    self.add_word(Side::Target, word, spaced || number > 0, &mut pieces);
                }
                pieces.into_iter().take(room + 1).map(|piece| self.input_piece(Side::Target, piece)).collect()
            });
            let before = |at| self.source_up_to(source, at, format).input.len().min(sentence.input.len());
            let first = before(range.start);
            let offer = Offer { source: first..before(range.end).max(first), spellings, is_capital };
            room -= offer.extra_pieces();
            let text = if sentence.doubles_apostrophes { target.replace('\'', "''") } else { target.clone() };
            sentence.add_offer(text, self.class("", Kind::Name), offer);
        }
    }
}
