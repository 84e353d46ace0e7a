//! Which tokens may come next, so that every output holds each protected span once, intact and in a valid order.

use lichen_core::Piece;
use lichen_core::text::is_unspaced;
use lichen_decoding::extends_placeholder;

use super::alphabet::is_quote;
use super::sentence::Offer;
use super::{Codec, EncodedSentence, Token};

/// What a prefix has written, as far as the rules care.
#[derive(Clone, Default)]
pub struct PrefixState {
    /// For each protected span, whether the prefix has it.
    written: Vec<bool>,
    last: Option<char>,
    /// Whether the last token was a protected span that no letter or digit may touch.
    guarded: bool,
    has_text: bool,
    /// The text since the last protected span, in lower case. It is kept only if the sentence has forbidden or offered terms.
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
                (sentence.spans[index].text.chars().next_back(), !sentence.spans[index].may_touch[1])
            }
        };
        match token {
            _ if sentence.forbidden.is_empty() && sentence.spans.iter().all(|span| span.offer.is_none()) => {}
            Token::Piece(piece) => next.text.extend(codec.characters(piece).flat_map(char::to_lowercase)),
            Token::Protected { .. } => next.text.clear(),
        }

        // The network may spell out an offered term by itself.
        let is_spelled = |&index: &usize| {
            let span = &sentence.spans[index];
            span.offer.is_some() && begins_word(&next.text, &span.text.to_lowercase())
        };
        if let Some(index) = self.pending().find(is_spelled) {
            next.written[index] = true;
            next.text.clear();
        }
        next.has_text |= next.last.is_some_and(|last| !last.is_whitespace());
        next
    }

    /// The indices of the protected spans that are still to be written.
    pub fn pending(&self) -> impl Iterator<Item = usize> {
        (0..self.written.len()).filter(|&index| !self.written[index])
    }

    /// The tokens of the protected spans that may come next, in the source's order.
    pub fn spans(&self, sentence: &EncodedSentence) -> impl Iterator<Item = Token> {
        let ready =
            self.pending().filter(|&index| sentence.spans[index].follows.iter().all(|&earlier| self.written[earlier]));
        ready.filter(|&index| sentence.spans[index].offer.is_none()).flat_map(move |index| {
            let span = &sentence.spans[index];
            let spaced = span.class.as_character().is_none().then_some(true);
            let unspaced = (span.may_touch[0] || !self.last.is_some_and(extends_placeholder)).then_some(false);
            spaced.into_iter().chain(unspaced).map(move |spaced| Token::Protected { index, spaced })
        })
    }

    /// The tokens of the offered terms that are still to be written.
    pub(crate) fn offers<'a>(&self, sentence: &'a EncodedSentence) -> impl Iterator<Item = (Token, &'a Offer)> {
        let pending = self.pending().filter_map(|index| Some((index, sentence.spans[index].offer.as_ref()?)));
        pending.flat_map(move |(index, term)| {
            let spacings: &[bool] = match self.last {
                _ if sentence.spans[index].text.starts_with(is_unspaced) => &[false],
                Some(last) if is_quote(last) || "([-/ ".contains(last) => &[true, false],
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

    /// Whether `piece` may come next. The end needs some text and every protected span before it.
    pub fn allows(&self, codec: &Codec, sentence: &EncodedSentence, piece: Piece) -> bool {
        if piece == codec.tokenizer.end() {
            return self.has_text && self.pending().all(|index| sentence.spans[index].offer.is_some());
        }
        let Some(first) = codec.characters(piece).next() else { return false };
        let banned = |character: char| sentence.banned.contains(&character) || character.is_control();
        // A lone character that is protected is written only as its span.
        let is_protected = !piece.in_vocabulary() && sentence.spans.iter().any(|span| span.class == piece);
        !(is_protected
            || self.guarded && extends_placeholder(first)
            || codec.characters(piece).any(banned)
            || self.is_forbidden(codec, sentence, piece))
    }
}

fn begins_word(text: &str, part: &str) -> bool {
    text.match_indices(part).any(|(at, _)| !text[..at].ends_with(extends_placeholder))
}
