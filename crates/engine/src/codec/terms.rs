//! A source whose glossary terms the network is to use.

use std::ops::Range;

use lichen_core::Piece;
use lichen_core::text::{Format, Kind};
use lichen_neural::tokenizer::Side;

use super::{Codec, Sentence};
use crate::glossary::{Force, Term};
use crate::phrase::capitalized;
use crate::slots;

/// A text with some of its terms replaced by their targets.
pub struct Reworded<'a> {
    pub text: String,
    shouts: bool,
    /// Each term that is insisted on, and where it now is.
    terms: Vec<(&'a Term, Range<usize>, Force)>,
}

impl Reworded<'_> {
    /// Where a place of the original now is. One inside a term goes to its end.
    pub fn moved(&self, at: usize) -> usize {
        let last = self.terms.iter().rfind(|(term, ..)| term.range.start < at);
        last.map_or(at, |(term, range, _)| range.end + at.saturating_sub(term.range.end))
    }
}

impl Codec {
    pub fn reworded<'a>(&self, source: &str, format: Format, terms: &'a [Term]) -> Reworded<'a> {
        let shouts = !self.is_tokenized && slots::shouts(source, format);
        let mut reworded = Reworded { text: String::new(), shouts, terms: Vec::new() };
        let mut done = 0;
        for term in terms.iter().filter(|term| term.force > Force::None) {
            let written = &source[term.range.clone()];
            // What the network cannot read would be copied beside the term.
            let is_unreadable =
                term.force == Force::Offered && !written.chars().all(|one| self.alphabets[0].reads(one));
            let force = if is_unreadable { Force::Fixed } else { term.force };
            let text = match term.targets.first().filter(|_| force != Force::Offered && !term.is_kept) {
                Some(target) if term.range.start == 0 && written.starts_with(char::is_uppercase) => capitalized(target),
                Some(target) => target.into(),
                None => written.into(),
            };
            let is_doubled = force == Force::Fixed && format.doubles_apostrophes() && text != written;
            reworded.text += &source[std::mem::replace(&mut done, term.range.end)..term.range.start];
            let start = reworded.text.len();
            reworded.text += &if is_doubled { text.replace('\'', "''").into() } else { text };
            reworded.terms.push((term, start..reworded.text.len(), force));
        }
        reworded.text += &source[done..];
        reworded
    }

    /// The text up to `end`, with its fixed terms as slots.
    pub fn beginning(&self, Reworded { text, shouts, terms }: &Reworded, end: usize, format: Format) -> Sentence {
        let fixed = terms.iter().filter(|one| one.2 == Force::Fixed && !one.0.targets.is_empty() && one.1.end <= end);
        self.source_with(
            text[..end].trim_end_matches(' '),
            format,
            &Vec::from_iter(fixed.map(|one| one.1.clone())),
            *shouts,
        )
    }

    /// Adds the terms that are offered or forbidden. The network reads at most `room` pieces of them.
    pub fn add_terms(&self, sentence: &mut Sentence, reworded: &Reworded, format: Format, mut room: usize) {
        for (term, range, force) in &reworded.terms {
            let Some(target) = term.targets.first() else {
                sentence.forbidden.extend(term.forbidden.iter().map(|one| one.to_lowercase()));
                continue;
            };
            if *force != Force::Offered {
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

/// A slot that the network reads and writes as its own words, may give an ending, and may leave out at a cost.
#[derive(Clone)]
pub struct Offer {
    /// Of the source.
    pub pieces: Range<usize>,
    /// Without and with a space before it.
    pub spellings: [Vec<Piece>; 2],
    /// Whether it takes a capital if it comes first.
    pub is_capital: bool,
}
