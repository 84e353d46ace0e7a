//! A model's words, and the three markers among them.

use serde::{Deserialize, Serialize};

use crate::{Word, WordList, words};

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<Box<str>>", into = "Vec<Box<str>>")]
pub struct Vocabulary {
    words: WordList,
    pub start: Word,
    pub end: Word,
    pub unknown: Word,
}

impl Vocabulary {
    pub const START: &str = "<s>";
    pub const END: &str = "</s>";
    pub const UNKNOWN: &str = "<unk>";

    /// `None` without the markers.
    pub fn of(texts: Vec<Box<str>>) -> Option<Self> {
        let words = WordList::from(texts);
        Some(Self {
            start: words.find(Self::START)?,
            end: words.find(Self::END)?,
            unknown: words.find(Self::UNKNOWN)?,
            words,
        })
    }

    pub fn add(&mut self, text: &str) -> Word {
        self.words.add(text)
    }

    /// The same words, and each old id's new one. Ids in order of arrival crowd the common words at one end; these
    /// spread any list of words evenly, so that a search can guess where in it a word is.
    pub fn scattered(self) -> (Self, Vec<u32>) {
        let mut old: Vec<_> = (0u32..).zip(Vec::from(self.words)).collect();
        old.sort_unstable_by_key(|entry| entry.0.wrapping_mul(0x9e37_79b9));
        let mut new = vec![0; old.len()];
        old.iter().zip(0..).for_each(|(entry, id)| new[entry.0 as usize] = id);
        (Self::of(old.into_iter().map(|entry| entry.1).collect()).expect("the markers"), new)
    }

    pub fn words(&self) -> &WordList {
        &self.words
    }

    pub fn texts(&self) -> &[Box<str>] {
        self.words.texts()
    }

    pub fn find(&self, text: &str) -> Option<Word> {
        self.words.find(text)
    }

    /// A line's words without the markers that other tools put at its edges.
    pub fn split(line: &str) -> impl Iterator<Item = &str> {
        let line = line.trim_matches(' ');
        let line =
            line.strip_prefix(Self::START).filter(|rest| rest.is_empty() || rest.starts_with(' ')).unwrap_or(line);
        words(line.strip_suffix(Self::END).filter(|rest| rest.is_empty() || rest.ends_with(' ')).unwrap_or(line))
    }

    /// `None` for what a sentence cannot hold: a word that is not here, or the marker of an edge.
    pub fn inner(&self, text: &str) -> Option<Word> {
        self.find(text).filter(|&word| word != self.start && word != self.end)
    }

    /// The same, with the unknown word for `None`.
    pub fn id(&self, text: &str) -> Word {
        self.inner(text).unwrap_or(self.unknown)
    }
}

/// Only the markers.
impl Default for Vocabulary {
    fn default() -> Self {
        Self::of([Self::START, Self::END, Self::UNKNOWN].map(Box::from).into()).expect("the markers")
    }
}

impl TryFrom<Vec<Box<str>>> for Vocabulary {
    type Error = &'static str;

    fn try_from(texts: Vec<Box<str>>) -> Result<Self, Self::Error> {
        Self::of(texts).ok_or("no markers")
    }
}

impl From<Vocabulary> for Vec<Box<str>> {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.words.into()
    }
}
