//! A model's words, and the three markers among them.

use serde::{Deserialize, Serialize};

use crate::{Word, WordList, words};

/// A language model's words, which always include the three markers.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<Box<str>>", into = "Vec<Box<str>>")]
pub struct Vocabulary {
    words: WordList,
    /// The id of [`Self::START`].
    pub start: Word,
    /// The id of [`Self::END`].
    pub end: Word,
    /// The id of [`Self::UNKNOWN`].
    pub unknown: Word,
}

impl Vocabulary {
    /// The marker before a sentence's first word.
    pub const START: &str = "<s>";
    /// The marker after a sentence's last word.
    pub const END: &str = "</s>";
    /// The marker for any word that is out of the vocabulary.
    pub const UNKNOWN: &str = "<unk>";

    /// Numbers `texts` in their order. Returns `None` if a marker is missing.
    pub fn of(texts: Vec<Box<str>>) -> Option<Self> {
        let words = WordList::from(texts);
        Some(Self {
            start: words.find(Self::START)?,
            end: words.find(Self::END)?,
            unknown: words.find(Self::UNKNOWN)?,
            words,
        })
    }

    /// The id of `text`, which is added if it is new.
    pub fn add(&mut self, text: &str) -> Word {
        self.words.add(text)
    }

    /// Shuffles the ids, and also returns each old id's new one. Ids in order of arrival crowd the common words at one
    /// end, whereas these spread any list of words evenly, as interpolation search needs.
    pub fn scattered(self) -> (Self, Vec<u32>) {
        let mut old: Vec<_> = (0u32..).zip(Vec::from(self.words)).collect();
        old.sort_unstable_by_key(|entry| entry.0.wrapping_mul(0x9e37_79b9));
        let mut new = vec![0; old.len()];
        old.iter().zip(0..).for_each(|(entry, id)| new[entry.0 as usize] = id);
        (Self::of(old.into_iter().map(|entry| entry.1).collect()).expect("the markers"), new)
    }

    /// The words as a plain list, markers included.
    pub fn words(&self) -> &WordList {
        &self.words
    }

    /// Each word's spelling, by id.
    pub fn texts(&self) -> &[Box<str>] {
        self.words.texts()
    }

    /// The id of a word or marker, if the vocabulary has it.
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

    /// The id of a word inside a sentence. It is `None` for an unknown word, and for the start and end markers.
    pub fn inner(&self, text: &str) -> Option<Word> {
        self.find(text).filter(|&word| word != self.start && word != self.end)
    }

    /// The id of a word inside a sentence, with the unknown word's where [`Self::inner`] has none.
    pub fn id(&self, text: &str) -> Word {
        self.inner(text).unwrap_or(self.unknown)
    }
}

/// A vocabulary of the three markers alone.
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
