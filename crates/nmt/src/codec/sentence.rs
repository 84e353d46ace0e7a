//! A source sentence as pieces, with its protected spans and the constraints on its translation.

use std::ops::Range;

use lichen_core::Piece;
use lichen_core::text::Kind;
use lichen_decoding::Span;

/// One step of a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    /// A piece of the target vocabulary, or a single character outside it.
    Piece(Piece),
    /// A protected span, copied from the source.
    Protected {
        /// The span's place in [`EncodedSentence::spans`].
        index: usize,
        /// Whether a space comes before the span.
        spaced: bool,
    },
}

impl Token {
    pub(crate) fn as_piece(self) -> Option<Piece> {
        if let Self::Piece(piece) = self { Some(piece) } else { None }
    }
}

/// A source sentence, encoded for the network, the memory's tables and the constraints of the search.
///
/// In "Open %s", the network reads an ordinary piece such as `▁Q` for the `%s`. The memory's count tables see one
/// piece for all placeholders of that kind, which is called their class.
#[derive(Clone, Default)]
pub struct EncodedSentence {
    /// The pieces that the tables count, with the end piece.
    pub(crate) pieces: Vec<Piece>,
    /// The pieces that the network reads, without the end piece.
    pub input: Vec<Piece>,
    /// The source in the target's vocabulary, for copying, each piece with its position in `pieces`.
    pub(crate) copy: Vec<(Piece, usize)>,
    /// The protected spans, in the source's order.
    pub spans: Vec<ProtectedSpan>,
    /// The characters that may appear only inside protected spans.
    pub(crate) banned: Vec<char>,
    /// The forbidden translations, in lower case. No word may begin with one.
    pub(crate) forbidden: Vec<String>,
    /// Whether the message's format writes an apostrophe as two.
    pub(crate) doubles_apostrophes: bool,
    /// Whether the network may write an `&`, as it may if the source has one or is tokenized.
    pub(crate) has_ampersand: bool,
    /// Whether the translation is to be written in capitals.
    pub(crate) is_all_caps: bool,
    /// The tokens with which the translation must begin. The search finds the rest.
    pub(crate) forced_prefix: Vec<Token>,
    /// The positions of the pieces that an earlier draft has lost.
    pub(crate) lost: Vec<usize>,
    /// The translations, as the tables count them, of the stored pairs whose context is most like the sentence's.
    pub(crate) related: Vec<Vec<Piece>>,
    /// Whether there is anything to translate.
    pub(crate) has_words: bool,
}

/// A part of the source, such as a placeholder, that the translation must contain once and unchanged.
#[derive(Clone, Default)]
pub struct ProtectedSpan {
    /// The span exactly as the source has it.
    pub text: String,
    /// The piece that the tables count for the span, unspaced. The space before a lone character is a piece of its own.
    pub(crate) class: Piece,
    /// The span's index among the sentence's pieces.
    pub(crate) position: usize,
    /// The piece that the network writes for the span, without and with a space before it.
    pub stand_in: [Piece; 2],
    /// Whether a letter or digit may come right before the span, and right after it.
    pub(crate) may_touch: [bool; 2],
    /// Whether a space is barred before the span, and after it. In `<b>bold`, the tag has `[false, true]`.
    pub(crate) glued: [bool; 2],
    /// The indices of the earlier spans that must be written before this one.
    pub(crate) follows: Vec<usize>,
    /// Set if the span is a term that is only offered.
    pub(crate) offer: Option<Offer>,
    sequential: bool,
    tag: bool,
}

/// A term that the network writes as its own words, may give an ending, and may leave out at a cost.
#[derive(Clone)]
pub(crate) struct Offer {
    /// The source term's place among the pieces that the network reads.
    pub source: Range<usize>,
    /// The target term's pieces, without and with a space before it.
    pub spellings: [Vec<Piece>; 2],
    /// Whether it takes a capital if it comes first.
    pub is_capital: bool,
}

impl Offer {
    /// The pieces of its longer spelling, less the first.
    pub fn extra_pieces(&self) -> usize {
        self.spellings[0].len().max(self.spellings[1].len()).saturating_sub(1)
    }
}

/// A span's class with or without a space before it. A lone character has only one form.
pub fn with_space(class: Piece, spaced: bool) -> Piece {
    class.as_placeholder().map_or(class, |(class, _)| Piece::placeholder(class, spaced))
}

impl EncodedSentence {
    pub(super) fn add_protected(&mut self, text: &str, span: &Span, class: Piece, spaced: bool) {
        let part = &text[span.range.clone()];
        let lone = class.as_character().is_some();
        let tag = matches!(span.kind, Some(Kind::OpeningTag | Kind::ClosingTag));
        let before = &text[..span.range.start];
        let after = &text[span.range.end..];
        let touched = [before.ends_with(char::is_alphanumeric), after.starts_with(char::is_alphanumeric)];

        let orders: [&dyn Fn(&ProtectedSpan) -> bool; 4] = [
            &|earlier| earlier.text == part,
            &|earlier| span.sequential && earlier.sequential,
            &|earlier| tag && earlier.tag,
            &|earlier| lone && earlier.class.as_character().is_some(),
        ];
        self.spans.push(ProtectedSpan {
            text: part.to_owned(),
            class,
            position: self.pieces.len(),

            // A network writes the same piece for a lone character as for a letter that it lacks, so none may begin a word.
            may_touch: [touched[0] || lone || tag, touched[1] || tag],
            glued: [
                span.kind == Some(Kind::ClosingTag) && !before.ends_with(' '),
                span.kind == Some(Kind::OpeningTag) && !after.starts_with(' '),
            ],
            follows: orders.iter().filter_map(|binds| self.spans.iter().rposition(binds)).collect(),

            sequential: span.sequential,
            tag,
            ..ProtectedSpan::default()
        });
        self.pieces.push(with_space(class, spaced));
    }

    pub(super) fn add_offer(&mut self, text: String, class: Piece, offer: Offer) {
        self.spans.push(ProtectedSpan {
            text,
            class,
            position: offer.source.start,
            stand_in: offer.spellings.each_ref().map(|pieces| pieces.first().copied().unwrap_or_default()),
            may_touch: [false, true],
            offer: Some(offer),
            ..ProtectedSpan::default()
        });
    }

    /// The pieces of an offered term after its first, which the network is given when the term has been written.
    pub(crate) fn rest(&self, token: Token) -> &[Piece] {
        let Token::Protected { index, spaced } = token else { return &[] };
        self.spans[index]
            .offer
            .as_ref()
            .and_then(|term| term.spellings[usize::from(spaced)].get(1..))
            .unwrap_or_default()
    }

    /// At most how many more pieces the network is given than the search writes tokens.
    pub(crate) fn extra_pieces(&self) -> usize {
        self.spans.iter().flat_map(|span| &span.offer).map(Offer::extra_pieces).sum()
    }

    pub(crate) fn protected_texts(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|span| &span.text[..])
    }

    /// The piece that the tables count for a token.
    pub(crate) fn piece(&self, token: Token) -> Piece {
        match token {
            Token::Piece(piece) => piece,
            Token::Protected { index, spaced } => with_space(self.spans[index].class, spaced),
        }
    }

    pub(crate) fn is_stand_in(&self, piece: Piece) -> bool {
        self.spans.iter().any(|span| span.offer.is_none() && span.stand_in.contains(&piece))
    }
}
