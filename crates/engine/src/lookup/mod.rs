//! Translations that are known without a search, which could only spoil them.

mod closing_marks;
mod first_letter;
mod lone_term;
mod near_exact;

use lichen_core::Language;

pub use self::lone_term::lone_term;
pub use self::near_exact::near_exact_matches;
use crate::memory::{Entry, Memory};
use crate::words::WordReader;

/// A habit is read from at most so many pairs, so that a lookup takes the same time in any memory.
const MOST_CONSULTED: usize = 20_000;

/// What shows how a team writes its translations.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub memory: &'a Memory,
    pub language: &'a Language,
    pub reader: &'a WordReader,
}

impl<'a> Style<'a> {
    pub fn newest_pairs(self) -> impl Iterator<Item = &'a Entry> {
        (0..self.memory.len()).rev().take(MOST_CONSULTED).map(|number| self.memory.entry(number))
    }
}
