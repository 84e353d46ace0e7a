//! Which tokens may come next, so that every output holds each slot once, intact and in a valid order.

use lichen_core::Piece;

use super::{Codec, Sentence, Token};
use crate::slots::spoils;

/// What a prefix has written, as far as the rules care.
#[derive(Clone, Default)]
pub struct Progress {
    written: Vec<bool>,
    last: Option<char>,
    /// Whether the last token was a slot that no letter or digit may touch.
    guarded: bool,
    has_text: bool,
}

impl Progress {
    pub fn start(sentence: &Sentence) -> Self {
        Self { written: vec![false; sentence.slots.len()], ..Self::default() }
    }

    pub fn after(&self, codec: &Codec, sentence: &Sentence, token: Token) -> Self {
        let mut next = self.clone();
        (next.last, next.guarded) = match token {
            Token::Piece(piece) => (codec.characters(piece).next_back(), false),
            Token::Slot { index, .. } => {
                next.written[index] = true;
                (sentence.slots[index].text.chars().next_back(), !sentence.slots[index].touches[1])
            }
        };
        next.has_text |= next.last.is_some_and(|last| !last.is_whitespace());
        next
    }

    pub fn pending(&self) -> impl Iterator<Item = usize> {
        (0..self.written.len()).filter(|&index| !self.written[index])
    }

    /// The slots that may come next, in the source's order.
    pub fn slots(&self, sentence: &Sentence) -> impl Iterator<Item = Token> {
        let ready =
            self.pending().filter(|&index| sentence.slots[index].follows.iter().all(|&earlier| self.written[earlier]));
        ready.flat_map(move |index| {
            let slot = &sentence.slots[index];
            let spaced = slot.class.as_character().is_none().then_some(true);
            let unspaced = (slot.touches[0] || !self.last.is_some_and(spoils)).then_some(false);
            spaced.into_iter().chain(unspaced).map(move |spaced| Token::Slot { index, spaced })
        })
    }

    pub fn allows(&self, codec: &Codec, sentence: &Sentence, piece: Piece) -> bool {
        if piece == codec.tokenizer.end() {
            return self.has_text && self.pending().next().is_none();
        }
        let Some(first) = codec.characters(piece).next() else { return false };
        let banned = |character: char| sentence.banned.contains(&character) || character.is_control();
        // A lone character that is a slot is written only as that slot.
        let is_slot = !piece.in_vocabulary() && sentence.slots.iter().any(|slot| slot.class == piece);
        !(is_slot || self.guarded && spoils(first) || codec.characters(piece).any(banned))
    }
}
