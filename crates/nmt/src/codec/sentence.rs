//! A segment, ready to be translated.

use lichen_core::Piece;
use lichen_core::text::Kind;
use lichen_decoding::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    Piece(Piece),
    Protected { index: usize, spaced: bool },
}

impl Token {
    pub fn as_piece(self) -> Option<Piece> {
        if let Self::Piece(piece) = self { Some(piece) } else { None }
    }
}

#[derive(Clone, Default)]
pub struct EncodedSentence {
    /// As the tables count it, with the end.
    pub pieces: Vec<Piece>,
    /// As the network reads it, without the end.
    pub input: Vec<Piece>,
    /// As the target side would write it, each piece with its position in `pieces`.
    pub copy: Vec<(Piece, usize)>,
    pub spans: Vec<ProtectedSpan>,
    /// Characters that may appear only inside slots.
    pub banned: Vec<char>,
    /// In lower case. No word may begin with one.
    pub forbidden: Vec<String>,
    pub doubles_apostrophes: bool,
    pub has_ampersand: bool,
    /// Whether its translation is written in capitals.
    pub shouts: bool,
    /// How its translation must begin. A search finds the rest.
    pub typed: Vec<Token>,
    /// Whether there is anything to translate.
    pub has_words: bool,
}

#[derive(Clone, Default)]
pub struct ProtectedSpan {
    pub text: String,
    /// As the tables count it, unspaced. The space before a lone character is a piece of its own.
    pub class: Piece,
    pub position: usize,
    /// What the network writes for it, without and with a space.
    pub stand_in: [Piece; 2],
    /// Whether a letter or digit may touch it, before and after.
    pub touches: [bool; 2],
    /// Whether it is a tag with no space on its inner side, before and after.
    pub hugs: [bool; 2],
    /// The earlier slots that must be written before it.
    pub follows: Vec<usize>,

    sequential: bool,
    tag: bool,
}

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
        let same = |protected: &ProtectedSpan| protected.text == part;
        let orders: [&dyn Fn(&ProtectedSpan) -> bool; 4] = [
            &same,
            &|protected| span.sequential && protected.sequential,
            &|protected| tag && protected.tag,
            &|protected| lone && protected.class.as_character().is_some(),
        ];
        self.spans.push(ProtectedSpan {
            text: part.to_owned(),
            class,
            position: self.pieces.len(),
            stand_in: Default::default(),
            // A network writes the same piece for a lone character as for a letter that it lacks, so none may begin a word.
            touches: [touched[0] || lone || tag, touched[1] || tag],
            hugs: [
                span.kind == Some(Kind::ClosingTag) && !before.ends_with(' '),
                span.kind == Some(Kind::OpeningTag) && !after.starts_with(' '),
            ],
            follows: orders.iter().filter_map(|binds| self.spans.iter().rposition(binds)).collect(),

            sequential: span.sequential,
            tag,
        });
        self.pieces.push(with_space(class, spaced));
    }

    pub fn protected_texts(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|protected| &protected.text[..])
    }

    /// A token as the tables count it.
    pub fn piece(&self, token: Token) -> Piece {
        match token {
            Token::Piece(piece) => piece,
            Token::Protected { index, spaced } => with_space(self.spans[index].class, spaced),
        }
    }

    pub fn is_stand_in(&self, piece: Piece) -> bool {
        self.spans.iter().any(|protected| protected.stand_in.contains(&piece))
    }
}
