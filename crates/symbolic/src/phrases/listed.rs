//! A phrase table that was made elsewhere.

use std::ops::Range;

use lichen_core::{Choice, Orientations, Word};
use serde::{Deserialize, Serialize};

use crate::lists::Lists;

#[derive(Default, Serialize, Deserialize)]
pub struct ListedPhrases {
    /// Sorted.
    sources: Lists<Word>,
    /// Where each source's translations end in the lists below.
    ends: Vec<u32>,
    words: Lists<Word>,
    links: Lists<[u8; 2]>,
    features: Lists<f32>,
    orientations: Vec<Orientations>,
}

impl ListedPhrases {
    /// Sources come in rising order, and each one's translations best first.
    pub fn push(&mut self, source: &[Word], choices: impl Iterator<Item = Choice>) {
        for choice in choices {
            self.words.push(choice.words);
            self.links.push(choice.links);
            self.features.push(choice.features);
            self.orientations.push(choice.orientations);
        }
        self.sources.push(source.iter().copied());
        self.ends.push(self.words.len() as u32);
    }

    /// The first `most` translations of each of a sentence's phrases.
    pub fn choices(&self, sentence: &[Word], most: usize) -> Vec<Choice> {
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

    pub fn groups(&self) -> Range<u32> {
        0..self.ends.len() as u32
    }

    pub fn group(&self, number: u32) -> (&[Word], Vec<Choice>) {
        let source = self.sources.get(number as usize);
        (source, self.translations(number as usize, 0..source.len()).collect())
    }

    fn translations(&self, source: usize, span: Range<usize>) -> impl Iterator<Item = Choice> {
        (self.ends[..source].last().map_or(0, |&end| end as usize)..self.ends[source] as usize).map(move |at| Choice {
            span: span.clone(),
            words: self.words.get(at).into(),
            links: self.links.get(at).into(),
            features: self.features.get(at).into(),
            orientations: self.orientations[at],
        })
    }
}
