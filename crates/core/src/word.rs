//! Whole words, in text that is already split.

/// A word's id in one model's vocabulary.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[repr(transparent)]
pub struct Word(pub u32);

impl Word {
    /// The id as an index into a vocabulary's tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Splits a tokenised line into words. Only the ASCII space parts them, so a tab or a no-break space is text.
pub fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    // Words are short, so a plain loop beats the search that a single character as the pattern starts.
    line.split([' ']).filter(|word| !word.is_empty())
}
