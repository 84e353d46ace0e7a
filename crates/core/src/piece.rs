//! Subword ids.

use serde::{Deserialize, Serialize};

/// A subword piece. Whole words get a type of their own, so the two cannot be mixed.
///
/// Low ids are a network's vocabulary. Above them lie single characters that it lacks, and above those the classes of
/// placeholder, so that models made of counts can hold any text.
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
    Serialize,
    Deserialize,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[repr(transparent)]
pub struct Piece(pub u32);

const CHARACTERS: u32 = 1 << 24;
const PLACEHOLDERS: u32 = 2 << 24;

impl Piece {
    /// The id as an index into a vocabulary's tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The piece that stands for a character which the vocabulary lacks.
    pub fn character(character: char) -> Self {
        Self(CHARACTERS + u32::from(character))
    }

    /// The piece that stands for any placeholder of one class, with or without a space before it.
    pub fn placeholder(class: u8, spaced: bool) -> Self {
        Self(PLACEHOLDERS + 2 * u32::from(class) + u32::from(spaced))
    }

    /// Whether the piece is one of a network's own, rather than a character or a placeholder.
    pub fn in_vocabulary(self) -> bool {
        self.0 < CHARACTERS
    }

    /// The character, if [`Piece::character`] made this piece.
    pub fn as_character(self) -> Option<char> {
        char::from_u32(self.0.checked_sub(CHARACTERS)?)
    }

    /// The class and whether a space comes before it, if [`Piece::placeholder`] made this piece.
    pub fn as_placeholder(self) -> Option<(u8, bool)> {
        self.0.checked_sub(PLACEHOLDERS).map(|rest| ((rest / 2) as u8, rest % 2 == 1))
    }
}
