//! A model's words, and the three markers among them.

use lichen_core::{Word, words};

use crate::WordList;

pub const START: &str = "<s>";
pub const END: &str = "</s>";
pub const UNKNOWN: &str = "<unk>";

pub struct Vocabulary {
    words: WordList,
    pub start: Word,
    pub end: Word,
    pub unknown: Word,
}

impl Vocabulary {
    pub const END: &str = END;

    /// Only the markers.
    pub(super) fn new() -> Self {
        Self::of([START, END, UNKNOWN].map(Box::from).into()).expect("the markers")
    }

    /// `None` without the markers.
    pub(super) fn of(texts: Vec<Box<str>>) -> Option<Self> {
        let words = WordList::from(texts);
        Some(Self { start: words.find(START)?, end: words.find(END)?, unknown: words.find(UNKNOWN)?, words })
    }

    pub(super) fn add(&mut self, text: &str) -> Word {
        self.words.add(text)
    }

    /// The same words, and each old id's new one. Ids in order of arrival crowd the common words at one end; these
    /// spread any list of words evenly, so that a search can guess where in it a word is.
    pub(super) fn scattered(self) -> (Self, Vec<u32>) {
        let mut old: Vec<_> = (0u32..).zip(Vec::from(self.words)).collect();
        old.sort_unstable_by_key(|entry| entry.0.wrapping_mul(0x9e37_79b9));
        let mut new = vec![0; old.len()];
        old.iter().zip(0..).for_each(|(entry, id)| new[entry.0 as usize] = id);
        (Self::of(old.into_iter().map(|entry| entry.1).collect()).expect("the markers"), new)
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
        let line = line.strip_prefix(START).filter(|rest| rest.is_empty() || rest.starts_with(' ')).unwrap_or(line);
        words(line.strip_suffix(END).filter(|rest| rest.is_empty() || rest.ends_with(' ')).unwrap_or(line))
    }

    /// `None` for what a sentence cannot hold: a word that is not here, or the marker of an edge.
    pub fn inner(&self, text: &str) -> Option<Word> {
        self.find(text).filter(|&word| word != self.start && word != self.end)
    }
}
