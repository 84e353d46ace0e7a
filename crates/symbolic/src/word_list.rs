//! Words, numbered in order of arrival.

use lichen_core::Word;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Box<str>>", into = "Vec<Box<str>>")]
pub struct WordList {
    texts: Vec<Box<str>>,
    ids: FxHashMap<Box<str>, Word>,
}

impl WordList {
    pub fn add(&mut self, text: &str) -> Word {
        self.find(text).unwrap_or_else(|| {
            let word = Word(self.texts.len() as u32);
            self.ids.insert(text.into(), word);
            self.texts.push(text.into());
            word
        })
    }

    pub fn find(&self, text: &str) -> Option<Word> {
        self.ids.get(text).copied()
    }

    pub fn texts(&self) -> &[Box<str>] {
        &self.texts
    }
}

impl From<Vec<Box<str>>> for WordList {
    fn from(texts: Vec<Box<str>>) -> Self {
        Self { ids: texts.iter().cloned().zip((0..).map(Word)).collect(), texts }
    }
}

impl From<WordList> for Vec<Box<str>> {
    fn from(list: WordList) -> Self {
        list.texts
    }
}
