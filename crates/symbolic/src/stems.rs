//! What pieces look like, and which of them are one piece but for letter case and the space before.

use std::borrow::Cow;

use lichen_core::Piece;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use lichen_mapped::Lists;

/// A piece without its letter case and leading space. `▁File`, `▁file` and `file` share a stem, and so does the same
/// text in the two languages.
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
pub(crate) struct Stem(pub u32);

/// The hash of an n-gram of stems. It is stored with the tables, so it must not depend on the platform.
pub(crate) fn hash<'a>(run: impl IntoIterator<Item = &'a Stem>) -> u64 {
    run.into_iter()
        .fold(0, |hash: u64, stem| (hash.rotate_left(29) ^ (u64::from(stem.0) + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// What a piece looks like.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub spaced: bool,
    /// Whether the piece begins with a letter.
    pub letter: bool,
    pub capital: bool,
    pub digit: bool,
    /// Whether the piece has a quotation mark in it.
    pub quote: bool,
    pub characters: u8,
}

impl Shape {
    fn of(text: &str) -> Self {
        let bare = text.trim_start_matches('▁');
        let begins = |test: fn(char) -> bool| bare.starts_with(test);
        Self {
            spaced: bare.len() < text.len(),
            letter: begins(char::is_alphabetic),
            capital: begins(char::is_uppercase),
            digit: begins(char::is_numeric),
            quote: bare.contains(lichen_core::text::is_quote),
            characters: bare.chars().count().min(255) as u8,
        }
    }

    /// Whether a piece of this shape goes on with the word that a piece of the other was in.
    pub fn continues(self, before: Self) -> bool {
        !self.spaced && (self.letter || self.digit) && (before.letter || before.digit || before.characters == 0)
    }
}

/// The stem and shape of every piece in a model's source and target vocabularies.
#[derive(Serialize, Deserialize)]
pub struct Stems {
    source: Vec<(Stem, Shape)>,
    target: Vec<(Stem, Shape)>,
    /// The target pieces of each stem.
    variants: Lists<Piece>,
}

impl Stems {
    /// Takes each side's pieces in order, with `▁` for a space. Those with no text share the stem of the end.
    pub fn new<'a>(
        source: impl Iterator<Item = Option<&'a str>>,
        target: impl Iterator<Item = Option<&'a str>>,
    ) -> Self {
        let source: Vec<_> = source.collect();
        let target: Vec<_> = target.collect();
        let mut numbers = FxHashMap::with_capacity_and_hasher(source.len(), Default::default());
        let mut describe = |text: &Option<&'a str>| {
            let Some(text) = text else { return Default::default() };
            let next = Stem(numbers.len() as u32 + 1);
            let bare = text.trim_start_matches('▁');
            let is_plain = bare.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
            let lowered = if is_plain { Cow::Borrowed(bare) } else { bare.to_lowercase().into() };
            (*numbers.entry(lowered).or_insert(next), Shape::of(text))
        };
        let is_shared = source == target;
        let source: Vec<(Stem, Shape)> = source.iter().map(&mut describe).collect();
        let target = if is_shared { source.clone() } else { target.iter().map(&mut describe).collect() };
        let written = target.iter().zip(0..).filter(|((stem, _), _)| stem.0 > 0);
        let entries: Vec<_> = written.map(|((stem, _), index)| (stem.0, Piece(index))).collect();
        Self { source, target, variants: Lists::grouped(numbers.len() + 1, entries.iter().copied()) }
    }

    pub(crate) fn source(&self, piece: Piece) -> (Stem, Shape) {
        self.source.get(piece.index()).copied().unwrap_or_else(|| beyond_vocabulary(piece))
    }

    pub(crate) fn target(&self, piece: Piece) -> (Stem, Shape) {
        self.target.get(piece.index()).copied().unwrap_or_else(|| beyond_vocabulary(piece))
    }

    /// Whether two target pieces differ in nothing but letter case and the space before.
    pub fn are_variants(&self, a: Piece, b: Piece) -> bool {
        self.target(a).0 == self.target(b).0
    }

    pub(crate) fn add_variants(&self, stem: Stem, pieces: &mut Vec<Piece>) {
        match self.variants.len() > stem.0 as usize {
            true => pieces.extend(self.variants.get(stem.0 as usize)),
            false => pieces.push(Piece(stem.0)),
        }
    }
}

/// Whether the first word begins with a capital, if there is one.
pub(crate) fn opens_with_capital(mut shapes: impl Iterator<Item = Shape>) -> Option<bool> {
    shapes.find(|shape| shape.letter).map(|shape| shape.capital)
}

fn beyond_vocabulary(piece: Piece) -> (Stem, Shape) {
    match (piece.as_placeholder(), piece.as_character()) {
        (Some((class, spaced)), _) => {
            (Stem(Piece::placeholder(class, false).0), Shape { spaced, characters: 2, ..Shape::default() })
        }
        (_, Some(character)) => (Stem(piece.0), Shape::of(character.encode_utf8(&mut [0; 4]))),
        _ => Default::default(),
    }
}
