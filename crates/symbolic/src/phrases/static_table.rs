//! A phrase table that was made elsewhere.

use std::ops::Range;

use lichen_core::{Orientations, TranslationOption, Word};
use serde::{Deserialize, Serialize};

use lichen_mapped::{Array, Lists};

/// A phrase table that lists its phrase pairs, such as one imported from Moses.
#[derive(Default, Serialize, Deserialize)]
pub struct StaticPhraseTable {
    /// The source phrases, sorted.
    sources: Lists<Word>,
    /// Where each source's translations end in the lists below.
    ends: Array<u32>,
    words: Lists<Word>,
    links: Lists<[u8; 2]>,
    features: Lists<f32>,
    orientations: Array<Orientations>,
}

impl StaticPhraseTable {
    /// Adds a source phrase with its translations, best first. Source phrases must come in rising order.
    pub fn push(&mut self, source: &[Word], options: impl Iterator<Item = TranslationOption>) {
        for option in options {
            self.words.push(option.words);
            self.links.push(option.links);
            self.features.push(option.features);
            self.orientations.to_mut().push(option.orientations);
        }
        self.sources.push(source.iter().copied());
        self.ends.to_mut().push(self.words.len() as u32);
    }

    /// The first `most` translations of each of a sentence's phrases.
    pub fn options(&self, sentence: &[Word], most: usize) -> Vec<TranslationOption> {
        let mut all = Vec::new();
        for start in 0..sentence.len() {
            for end in start + 1..=sentence.len() {
                let phrase = &sentence[start..end];
                let mut within = 0..self.ends.len();
                while !within.is_empty() {
                    let middle = within.start.midpoint(within.end);
                    within =
                        if self.sources.get(middle) < phrase { middle + 1..within.end } else { within.start..middle };
                }
                if within.start == self.ends.len() || !self.sources.get(within.start).starts_with(phrase) {
                    break;
                }
                if self.sources.get(within.start) == phrase {
                    all.extend(self.translations(within.start, start..end).take(most));
                }
            }
        }
        all
    }

    /// The numbers that [`Self::group`] takes, one for each source phrase.
    pub fn groups(&self) -> Range<u32> {
        0..self.ends.len() as u32
    }

    /// One source phrase with all its translations.
    pub fn group(&self, number: u32) -> (&[Word], Vec<TranslationOption>) {
        let source = self.sources.get(number as usize);
        (source, self.translations(number as usize, 0..source.len()).collect())
    }

    fn translations(&self, source: usize, span: Range<usize>) -> impl Iterator<Item = TranslationOption> {
        (source.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[source] as usize).map(
            move |at| TranslationOption {
                span: span.clone(),
                words: self.words.get(at).into(),
                links: self.links.get(at).into(),
                features: self.features.get(at).into(),
                orientations: self.orientations[at],
            },
        )
    }
}
