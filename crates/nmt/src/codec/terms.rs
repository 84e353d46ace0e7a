//! A source whose glossary terms the network is to use.

use std::ops::Range;

use lichen_core::text::{Format, Kind};
use lichen_decoding::morphology::capitalized;
use lichen_decoding::{Constraint, Enforcement, protection};
use lichen_neural::tokenizer::Side;

use super::sentence::Offer;
use super::{Codec, EncodedSentence};

/// A text with some of its terms replaced by their targets.
pub struct Reworded<'a> {
    pub text: String,
    shouts: bool,
    /// Each term that is insisted on, and where it now is.
    terms: Vec<(&'a Constraint, Range<usize>, Enforcement)>,
}

impl Reworded<'_> {
    /// Where a place of the original now is. One inside a term goes to its end.
    pub fn moved(&self, at: usize) -> usize {
        let last = self.terms.iter().rfind(|(term, ..)| term.range.start < at);
        last.map_or(at, |(term, range, _)| range.end + at.saturating_sub(term.range.end))
    }
}

impl Codec {
    pub fn reworded<'a>(&self, source: &str, format: Format, terms: &[&'a Constraint]) -> Reworded<'a> {
        let shouts = !self.is_tokenized && protection::shouts(source, format);
        let mut reworded = Reworded { text: String::new(), shouts, terms: Vec::new() };
        let mut done = 0;
        for term in terms.iter().copied() {
            let written = &source[term.range.clone()];
            // What the network cannot read would be copied beside the term.
            let is_unreadable =
                term.enforcement == Enforcement::Offered && !written.chars().all(|one| self.alphabets[0].reads(one));
            let enforcement = if is_unreadable { Enforcement::Protected } else { term.enforcement };
            let text = match term.targets.first().filter(|_| enforcement != Enforcement::Offered && !term.is_kept) {
                Some(target) if term.range.start == 0 && written.starts_with(char::is_uppercase) => capitalized(target),
                Some(target) => target.into(),
                None => written.into(),
            };
            let is_doubled = enforcement == Enforcement::Protected && format.doubles_apostrophes() && text != written;
            reworded.text += &source[std::mem::replace(&mut done, term.range.end)..term.range.start];
            let start = reworded.text.len();
            reworded.text += &if is_doubled { text.replace('\'', "''").into() } else { text };
            reworded.terms.push((term, start..reworded.text.len(), enforcement));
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
        let fixed =
            terms.iter().filter(|one| one.2 == Enforcement::Protected && !one.0.targets.is_empty() && one.1.end <= end);
        self.source_with(
            text[..end].trim_end_matches(' '),
            format,
            &Vec::from_iter(fixed.map(|one| one.1.clone())),
            *shouts,
        )
    }

    /// Adds the terms that are offered or forbidden. The network reads at most `room` pieces of them.
    pub fn add_terms(&self, sentence: &mut EncodedSentence, reworded: &Reworded, format: Format, mut room: usize) {
        for (term, range, enforcement) in &reworded.terms {
            let Some(target) = term.targets.first() else {
                sentence.forbidden.extend(term.forbidden.iter().map(|one| one.to_lowercase()));
                continue;
            };
            if *enforcement != Enforcement::Offered {
                continue;
            }
            let is_capital = reworded.text.starts_with(char::is_uppercase);
            let spelled = |spaced: bool| {
                let text = if is_capital && range.start == 0 { capitalized(target) } else { target.into() };
                let mut pieces = Vec::new();
                for (number, word) in text.split(' ').enumerate() {
                    self.add_word(Side::Target, word, spaced || number > 0, &mut pieces);
                }
                Vec::from_iter(pieces.into_iter().take(room + 1).map(|piece| self.reading(Side::Target, piece)))
            };
            let spellings = [false, true].map(spelled);
            room -= spellings[0].len().max(spellings[1].len()).saturating_sub(1);
            let [first, end] = [range.start, range.end]
                .map(|at| self.beginning(reworded, at, format).input.len().min(sentence.input.len()));
            let text = if sentence.doubles_apostrophes { target.replace('\'', "''") } else { target.clone() };
            let class = self.class("", Kind::Name);
            sentence.add_term(text, class, Offer { pieces: first..end.max(first), spellings, is_capital });
        }
    }
}
