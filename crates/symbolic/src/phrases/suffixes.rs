//! Sentences under a suffix array, which gives every place of a phrase as one run.

use std::ops::Range;
use std::sync::Arc;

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

/// A phrase's places: among the older sentences, and among an index's own.
#[derive(Clone, Copy, Default)]
pub struct Run<'a>([&'a [Place]; 2]);

impl<'a> Run<'a> {
    pub fn len(self) -> usize {
        self.0[0].len() + self.0[1].len()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn get(self, at: usize) -> Place {
        self.0[0].get(at).copied().unwrap_or_else(|| self.0[1][at - self.0[0].len()])
    }

    pub fn iter(self) -> impl Iterator<Item = Place> + 'a {
        self.0.into_iter().flatten().copied()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Indexed {
    sentences: Lists<Word>,
    /// For each word, its places in the order of their suffixes.
    places: Lists<Place>,
    /// The sentences before its own. They have none before theirs.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

impl Indexed {
    pub fn new(sentences: Lists<Word>, older: Option<Arc<Self>>) -> Self {
        let of_sentence =
            |number| (0..).zip(sentences.get(number)).map(move |(at, word)| (word.0, Place::new(number, at)));
        let entries: Vec<_> = (0..sentences.len()).flat_map(of_sentence).collect();
        let mut places = Lists::grouped(entries.iter().map(|entry| entry.0 as usize + 1).max().unwrap_or(0), &entries);
        drop(entries);
        places.each_mut().collect::<Vec<_>>().into_par_iter().for_each(|places| sort(&sentences, places, 1));
        if let Some(older) = &older {
            places.each_mut().flatten().for_each(|place| place.0 += Place::new(older.len(), 0).0);
        }
        Self { sentences, places, older }
    }

    /// In sentences, with the older ones.
    pub fn len(&self) -> usize {
        self.older.as_ref().map_or(0, |older| older.sentences.len()) + self.sentences.len()
    }

    pub fn sentence(&self, number: usize) -> &[Word] {
        Lists::get_after(self.older.as_ref().map(|older| &older.sentences), &self.sentences, number)
    }

    pub fn words(&self, place: Place, len: usize) -> &[Word] {
        &self.sentence(place.sentence())[place.position()..][..len]
    }

    /// Where a word is. Each longer phrase's run lies within that of its beginning.
    pub fn of_word(&self, word: Word) -> Run<'_> {
        let having = [self.older.as_deref(), Some(self)].map(|one| one.filter(|one| word.index() < one.places.len()));
        Run(having.map(|one| one.map_or(&[][..], |one| one.places.get(word.index()))))
    }

    fn next(&self, place: Place, len: usize) -> Option<Word> {
        self.sentence(place.sentence()).get(place.position() + len).copied()
    }

    /// Of the places of a phrase of `len` words, those where `word` comes next.
    pub fn narrowed<'a>(&self, run: Run<'a>, len: usize, word: Word) -> Run<'a> {
        Run(run.0.map(|places| {
            let rest = &places[places.partition_point(|&place| self.next(place, len) < Some(word))..];
            &rest[..rest.partition_point(|&place| self.next(place, len) == Some(word))]
        }))
    }

    /// Words past `DEPTH` are ignored.
    pub fn find(&self, phrase: &[Word]) -> Run<'_> {
        let narrow = |run, (len, &word)| self.narrowed(run, len, word);
        phrase.iter().enumerate().take(DEPTH).skip(1).fold(self.of_word(phrase[0]), narrow)
    }

    /// One more than the highest word.
    pub fn vocabulary(&self) -> Range<u32> {
        0..self.places.len().max(self.older.as_ref().map_or(0, |older| older.places.len())) as u32
    }

    /// The runs of each phrase that begins with `word` and has up to `longest` words, each with its length.
    pub fn phrases_from(&self, word: Word, longest: usize) -> Vec<(Run<'_>, usize)> {
        let mut found = Vec::new();
        let mut waiting = vec![(self.of_word(word), 1)];
        while let Some((run, len)) = waiting.pop() {
            let mut nexts: Vec<Word> =
                run.iter().filter_map(|place| self.next(place, len).filter(|_| len < longest)).collect();
            nexts.sort();
            nexts.dedup();
            waiting.extend(nexts.into_iter().map(|next| (self.narrowed(run, len, next), len + 1)));
            found.extend((!run.is_empty()).then_some((run, len)));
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
