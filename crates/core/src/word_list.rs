//! Words, numbered in order of arrival.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Word;

/// A two-way map between words and ids, which count up from zero.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Box<str>>", into = "Vec<Box<str>>")]
pub struct WordList {
    texts: Vec<Box<str>>,
    /// The ids of words of up to 12 bytes. Such a word fits in its key, which saves following a pointer to compare it.
    short: FxHashMap<[u32; 4], Word>,
    long: FxHashMap<Box<str>, Word>,
}

/// The key of a word of up to 12 bytes: overlapping loads that cover every byte, and the length.
#[inline]
fn short_key(text: &str) -> Option<[u32; 4]> {
    let bytes = text.as_bytes();
    let len = text.len();
    let four = |at: usize| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap_or(&[0; 4]));
    match len {
        0 => Some([0; 4]),
        1..4 => Some([bytes[0].into(), bytes[len / 2].into(), bytes[len - 1].into(), len as u32]),
        4..=12 => Some([four(0), four((len - 4) / 2), four(len - 4), len as u32]),
        _ => None,
    }
}

impl WordList {
    /// The id of `text`, which is added if it is new.
    pub fn add(&mut self, text: &str) -> Word {
        self.find(text).unwrap_or_else(|| self.push(text.into()))
    }

    fn push(&mut self, text: Box<str>) -> Word {
        let word = Word(self.texts.len() as u32);
        match short_key(&text) {
            Some(key) => self.short.insert(key, word),
            None => self.long.insert(text.clone(), word),
        };
        self.texts.push(text);
        word
    }

    /// The id of `text`, if it has been added.
    #[inline]
    pub fn find(&self, text: &str) -> Option<Word> {
        short_key(text).map_or_else(|| self.long.get(text), |key| self.short.get(&key)).copied()
    }

    /// Each word's spelling, by id.
    pub fn texts(&self) -> &[Box<str>] {
        &self.texts
    }
}

impl From<Vec<Box<str>>> for WordList {
    fn from(texts: Vec<Box<str>>) -> Self {
        let mut list = Self::default();
        texts.into_iter().for_each(|text| _ = list.push(text));
        list
    }
}

impl From<WordList> for Vec<Box<str>> {
    fn from(list: WordList) -> Self {
        list.texts
    }
}

#[test]
fn words_that_differ_in_any_byte_or_in_length_are_told_apart() {
    let spell = |len: usize, marked: usize| (0..len).map(|at| if at == marked { 'b' } else { 'a' }).collect::<String>();
    let all: Vec<String> = (0..20).flat_map(|len| (0..=len).map(move |marked| spell(len, marked))).collect();
    let mut list = WordList::default();
    assert!((0..).zip(&all).all(|(id, text)| list.add(text) == Word(id)));
    assert!((0..).zip(&all).all(|(id, text)| list.find(text) == Some(Word(id))));
}
