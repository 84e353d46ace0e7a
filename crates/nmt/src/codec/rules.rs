//! Which tokens may come next, so that every output holds each slot once, intact and in a valid order.

use lichen_core::Piece;
use lichen_core::text::is_unspaced;
use lichen_decoding::spoils;

use super::alphabet::is_quote;
use super::sentence::Offer;
use super::{Codec, EncodedSentence, Token};

/// What a prefix has written, as far as the rules care.
#[derive(Clone, Default)]
pub struct PrefixState {
    written: Vec<bool>,
    last: Option<char>,
    /// Whether the last token was a slot that no letter or digit may touch.
    guarded: bool,
    has_text: bool,
    /// In lower case, and from the last slot or term. It is kept only if the sentence has terms.
    text: String,
}

impl PrefixState {
    pub fn start(sentence: &EncodedSentence) -> Self {
        Self { written: vec![false; sentence.spans.len()], ..Self::default() }
    }

    pub fn after(&self, codec: &Codec, sentence: &EncodedSentence, token: Token) -> Self {
        let mut next = self.clone();
        (next.last, next.guarded) = match token {
            Token::Piece(piece) => (codec.characters(piece).next_back(), false),
            Token::Protected { index, .. } => {
                next.written[index] = true;
                (sentence.spans[index].text.chars().next_back(), !sentence.spans[index].touches[1])
            }
        };
        match token {
            _ if sentence.forbidden.is_empty() && sentence.spans.iter().all(|protected| protected.offer.is_none()) => {}
            Token::Piece(piece) => next.text.extend(codec.characters(piece).flat_map(char::to_lowercase)),
            Token::Protected { .. } => next.text.clear(),
        }
        // The network may spell out a term by itself.
        let is_spelled = |&index: &usize| {
            let protected = &sentence.spans[index];
            protected.offer.is_some() && begins_word(&next.text, &protected.text.to_lowercase())
        };
        if let Some(index) = self.pending().find(is_spelled) {
            next.written[index] = true;
            next.text = String::new();
        }
        next.has_text |= next.last.is_some_and(|last| !last.is_whitespace());
        next
    }

    pub fn pending(&self) -> impl Iterator<Item = usize> {
        (0..self.written.len()).filter(|&index| !self.written[index])
    }

    /// The slots that may come next, in the source's order.
    pub fn spans(&self, sentence: &EncodedSentence) -> impl Iterator<Item = Token> {
        let ready =
            self.pending().filter(|&index| sentence.spans[index].follows.iter().all(|&earlier| self.written[earlier]));
        ready.filter(|&index| sentence.spans[index].offer.is_none()).flat_map(move |index| {
            let protected = &sentence.spans[index];
            let spaced = protected.class.as_character().is_none().then_some(true);
            let unspaced = (protected.touches[0] || !self.last.is_some_and(spoils)).then_some(false);
            spaced.into_iter().chain(unspaced).map(move |spaced| Token::Protected { index, spaced })
        })
    }

    /// The offered terms that are still to be written.
    pub fn terms<'a>(&self, sentence: &'a EncodedSentence) -> impl Iterator<Item = (Token, &'a Offer)> {
        let offer = self.pending().filter_map(|index| Some((index, sentence.spans[index].offer.as_ref()?)));
        offer.flat_map(move |(index, term)| {
            let opens = |last: char| is_quote(last) || "([-/ ".contains(last);
            let spacings: &[bool] = match self.last {
                _ if sentence.spans[index].text.starts_with(is_unspaced) => &[false],
                Some(last) if opens(last) => &[true, false],
                _ => &[true],
            };
            spacings.iter().map(move |&spaced| (Token::Protected { index, spaced }, term))
        })
    }

    fn is_forbidden(&self, codec: &Codec, sentence: &EncodedSentence, piece: Piece) -> bool {
        sentence.forbidden.iter().any(|word| {
            let text: String = self.text.chars().chain(codec.characters(piece).flat_map(char::to_lowercase)).collect();
            begins_word(&text, word)
        })
    }

    pub fn allows(&self, codec: &Codec, sentence: &EncodedSentence, piece: Piece) -> bool {
        if piece == codec.tokenizer.end() {
            return self.has_text && self.pending().all(|index| sentence.spans[index].offer.is_some());
        }
        let Some(first) = codec.characters(piece).next() else { return false };
        let banned = |character: char| sentence.banned.contains(&character) || character.is_control();
        // A lone character that is a slot is written only as that slot.
        let is_protected = !piece.in_vocabulary() && sentence.spans.iter().any(|protected| protected.class == piece);
        !(is_protected
            || self.guarded && spoils(first)
            || codec.characters(piece).any(banned)
            || self.is_forbidden(codec, sentence, piece))
    }
}

fn begins_word(text: &str, part: &str) -> bool {
    text.match_indices(part).any(|(at, _)| !text[..at].ends_with(spoils))
}
