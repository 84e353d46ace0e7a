//! What spelling says: which words are forms of one, and which are alike across two languages.

use lichen_core::text::unaccented;

/// A word in lower case, cut to at most `letters` characters unless that is zero. A word with a digit stays whole.
pub fn stem(word: &str, letters: usize) -> String {
    let is_whole = letters == 0 || word.contains(|character: char| character.is_ascii_digit());
    word.to_lowercase().chars().take(if is_whole { usize::MAX } else { letters }).collect()
}

/// The first letters of a stem, without accents.
#[derive(Clone, Copy)]
pub struct Spelling {
    letters: [char; 8],
    len: usize,
    /// A bit for each letter, roughly, to rule out most pairs at once.
    set: u64,
}

impl Spelling {
    pub fn of(stem: &str) -> Self {
        let mut spelling = Self { letters: Default::default(), len: 0, set: 0 };
        for letter in unaccented(stem).take(8).filter(|letter| letter.is_alphabetic()) {
            spelling.letters[spelling.len] = letter;
            spelling.len += 1;
            spelling.set |= 1 << (u32::from(letter) % 64);
        }
        spelling
    }

    /// How alike two stems are spelled, from 0 to 1, by their longest common subsequence. Short words are alike by
    /// chance, so they score zero.
    pub fn similarity(&self, other: &Self) -> f32 {
        if (self.set & other.set).count_ones() < 3 || self.len.min(other.len) < 4 {
            return 0.0;
        }
        let share = crate::subsequence::longest(&self.letters[..self.len], &other.letters[..other.len]) as f32;
        ((share / self.len.max(other.len) as f32 - 0.55) / 0.45).max(0.0).powi(2)
    }
}
