//! Whole words, in text that is already split.

/// A word's id in one model's vocabulary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Word(pub u32);

impl Word {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Only the ASCII space parts words. A tab or a no-break space is text.
pub fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    // Words are short, so a plain loop beats the search that a single character as the pattern starts.
    line.split([' ']).filter(|word| !word.is_empty())
}
