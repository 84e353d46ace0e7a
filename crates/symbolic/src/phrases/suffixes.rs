//! Sentences under a suffix array, which gives every place of a phrase as one run.

use std::ops::Range;

use lichen_core::Word;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::lists::Lists;

/// Suffixes are sorted by only so many words, so that repetitive text sorts as fast as any other.
pub const DEPTH: usize = 9;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place(u32);

impl Place {
    pub fn new(sentence: usize, position: usize) -> Self {
        Self((sentence << 8 | position) as u32)
    }

    pub fn sentence(self) -> usize {
        self.0 as usize >> 8
    }

    pub fn position(self) -> usize {
        self.0 as usize & 0xff
    }
}

#[derive(Serialize, Deserialize)]
pub struct Indexed {
    pub sentences: Lists<Word>,
    /// For each word, its places in the order of their suffixes.
    places: Lists<Place>,
}

impl Indexed {
    pub fn new(sentences: Lists<Word>) -> Self {
        let of_sentence =
            |number| (0..).zip(sentences.get(number)).map(move |(at, word)| (word.0, Place::new(number, at)));
        let entries: Vec<_> = (0..sentences.len()).flat_map(of_sentence).collect();
        let mut places = Lists::grouped(entries.iter().map(|entry| entry.0 as usize + 1).max().unwrap_or(0), &entries);
        drop(entries);
        places.each_mut().collect::<Vec<_>>().into_par_iter().for_each(|places| sort(&sentences, places, 1));
        Self { sentences, places }
    }

    pub fn words(&self, place: Place, len: usize) -> &[Word] {
        &self.sentences.get(place.sentence())[place.position()..][..len]
    }

    /// Where a word is. Each longer phrase's run lies within that of its beginning.
    pub fn of_word(&self, word: Word) -> &[Place] {
        if word.index() < self.places.len() { self.places.get(word.index()) } else { &[] }
    }

    /// Of the places of a phrase of `len` words, those where `word` comes next.
    pub fn narrowed<'a>(&self, places: &'a [Place], len: usize, word: Word) -> &'a [Place] {
        let next = |place: &Place| self.sentences.get(place.sentence()).get(place.position() + len).copied();
        let rest = &places[places.partition_point(|place| next(place) < Some(word))..];
        &rest[..rest.partition_point(|place| next(place) == Some(word))]
    }

    /// Words past `DEPTH` are ignored.
    pub fn find(&self, phrase: &[Word]) -> &[Place] {
        let narrow = |places, (len, &word)| self.narrowed(places, len, word);
        phrase.iter().enumerate().take(DEPTH).skip(1).fold(self.of_word(phrase[0]), narrow)
    }

    /// One more than the highest word.
    pub fn vocabulary(&self) -> Range<u32> {
        0..self.places.len() as u32
    }

    /// The runs of each phrase that begins with `word` and has up to `longest` words, each with its length.
    pub fn phrases_from(&self, word: Word, longest: usize) -> Vec<(&[Place], usize)> {
        let (mut found, mut waiting) = (Vec::new(), vec![(self.of_word(word), 1)]);
        while let Some((places, len)) = waiting.pop() {
            let next = |place: &Place| self.sentences.get(place.sentence()).get(place.position() + len);
            let runs =
                places.chunk_by(|a, b| next(a) == next(b)).filter(|run| len < longest && next(&run[0]).is_some());
            waiting.extend(runs.map(|run| (run, len + 1)));
            found.extend((!places.is_empty()).then_some((places, len)));
        }
        found
    }
}

/// `places` agree in their first `depth` words. Two more are fetched at a time, so that sorting stays in the cache.
fn sort(sentences: &Lists<Word>, mut places: &mut [Place], depth: usize) {
    if places.len() < 2 || depth >= DEPTH {
        return;
    }
    let key = |place: &Place| {
        let sentence = sentences.get(place.sentence());
        let word =
            |offset| sentence.get(place.position() + depth + offset).map_or(0, |word: &Word| u64::from(word.0) + 1);
        word(0) << 32 | word(1)
    };
    let mut keyed: Vec<_> = places.iter().map(|place| (key(place), *place)).collect();
    keyed.sort_unstable();
    for run in keyed.chunk_by(|a, b| a.0 == b.0) {
        let own = places.split_off_mut(..run.len()).unwrap_or_default();
        own.iter_mut().zip(run).for_each(|(place, entry)| *place = entry.1);
        sort(sentences, own, depth + 2);
    }
}
