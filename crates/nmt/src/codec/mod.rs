//! Turns text into pieces and back without losing anything that a network cannot read or write.
//!
//! A placeholder becomes a protected span: one token that the output must hold exactly once. The network reads and
//! writes a short stand-in for it, and the tables count its class. Any other character that the vocabulary lacks or
//! would normalise away is a piece of its own.

mod alphabet;
mod rules;
mod sentence;
mod terms;
mod unknown;

use std::ops::Range;

use lichen_core::Piece;
use lichen_core::text::{Format, Kind, single_spaced};
use lichen_decoding::morphology::capitalized;
use lichen_decoding::{TagPair, TokenizedDraft, protection};
use lichen_neural::tokenizer::{Side, Tokenizer};
use lichen_symbolic::Stems;

use self::alphabet::Alphabet;
pub use self::rules::PrefixState;
pub use self::sentence::{EncodedSentence, ProtectedSpan, Token};

/// Stand-ins for placeholders: numbers, and capitals that begin few words.
const NUMBERS: [&str; 14] = ["7", "9", "8", "6", "13", "17", "14", "16", "19", "18", "23", "21", "27", "26"];
const LETTERS: [&str; 12] = ["Q", "Y", "J", "Z", "V", "W", "H", "K", "R", "N", "G", "F"];

/// The text of every stand-in. A new network's vocabulary must have each as one piece.
pub fn stand_in_texts() -> impl Iterator<Item = &'static str> {
    NUMBERS.into_iter().chain(LETTERS)
}

/// Converts between text and one network's pieces, and keeps placeholders intact on the way.
pub struct Codec {
    /// The network's subword tokenizer, for both sides.
    pub tokenizer: Tokenizer,
    /// Whether the text comes already split at spaces. Nothing in such text is protected.
    pub is_tokenized: bool,
    /// The source's alphabet, and then the target's.
    alphabets: [Alphabet; 2],
    /// The target language's letters for which the network writes its unknown piece.
    missing_letters: Vec<unknown::MissingLetter>,
    numbers: Vec<StandIn>,
    letters: Vec<StandIn>,
}

/// What the network reads and writes in place of a protected span: on each side, the piece without and with a space
/// before it, such as `7` and `▁7`.
struct StandIn {
    source: [Piece; 2],
    target: [Piece; 2],
}

/// The stand-in that is spelled `text`, if each side has both of its forms as single pieces.
fn stand_in(tokenizer: &Tokenizer, text: &str) -> Option<StandIn> {
    let forms = |side| Some([tokenizer.piece(side, text)?, tokenizer.piece(side, &format!("▁{text}"))?]);
    Some(StandIn { source: forms(Side::Source)?, target: forms(Side::Target)? })
}

/// The text of each piece of one side, in the order of their ids.
pub(crate) fn piece_texts(tokenizer: &Tokenizer, side: Side) -> impl Iterator<Item = Option<&str>> {
    (0..tokenizer.size(side) as u32).map(move |id| tokenizer.text(side, Piece(id)))
}

pub(crate) fn stems_of(tokenizer: &Tokenizer) -> Stems {
    Stems::new(piece_texts(tokenizer, Side::Source), piece_texts(tokenizer, Side::Target))
}

impl Codec {
    /// Makes the codec of a tokenizer. `script` has the letters for which the network may write its unknown piece.
    pub(crate) fn new(tokenizer: Tokenizer, is_tokenized: bool, script: &[char]) -> Self {
        let stand_in = |text: &&str| stand_in(&tokenizer, text);
        let numbers = NUMBERS.iter().filter_map(stand_in).collect();
        let letters = LETTERS.iter().filter_map(stand_in).collect();
        let alphabets = [Side::Source, Side::Target].map(|side| Alphabet::of(&tokenizer, side));
        Self {
            missing_letters: unknown::missing_letters(script, &alphabets[1]),
            alphabets,
            numbers,
            letters,
            tokenizer,
            is_tokenized,
        }
    }

    /// Encodes a source sentence, which must be trimmed and single-spaced.
    pub fn source(&self, text: &str, format: Format) -> EncodedSentence {
        self.source_with(text, format, &[], false)
    }

    /// Encodes a source in which the `kept` ranges are protected too. A network can make little of capitals, so it gets
    /// a text that `is_all_caps` in lower case.
    fn source_with(&self, text: &str, format: Format, kept: &[Range<usize>], is_all_caps: bool) -> EncodedSentence {
        let reads = |character| self.alphabets[0].reads(character);
        let mut spans = if self.is_tokenized { Vec::new() } else { protection::of_source(text, format, reads) };
        for range in kept {
            let is_number = !text[range.clone()].contains(char::is_alphabetic);
            protection::keep(
                &mut spans,
                std::slice::from_ref(range),
                Some(if is_number { Kind::Number } else { Kind::Name }),
            );
        }
        let mut sentence = EncodedSentence {
            is_all_caps,
            has_ampersand: self.is_tokenized || text.contains('&'),
            ..EncodedSentence::default()
        };
        let mut forms = Vec::new();
        for (span, spaced) in protection::with_words(text, &spans) {
            let part = &text[span.range.clone()];
            let first = sentence.pieces.len();
            let mut copy = Vec::new();
            match span.kind {
                Some(kind) => {
                    let class = self.class(part, kind);
                    if spaced && class.as_character().is_some() {
                        self.add_space(Side::Source, &mut sentence.pieces);
                        self.add_space(Side::Target, &mut copy);
                    }
                    sentence.add_protected(text, &span, class, spaced);
                    forms.push((kind, spaced));
                    copy.extend(sentence.pieces.last());
                }
                None => {
                    let capital = part.chars().next().filter(|_| span.range.start == 0).map_or(0, char::len_utf8);
                    let lowered = is_all_caps.then(|| part[..capital].to_owned() + &part[capital..].to_lowercase());
                    let part = lowered.as_deref().unwrap_or(part);
                    self.add_word(Side::Source, part, spaced, &mut sentence.pieces);
                    self.add_word(Side::Target, part, spaced, &mut copy);
                    sentence.has_words |= self.is_tokenized || part.contains(char::is_alphabetic);
                }
            }
            let count = sentence.pieces.len() - first;
            sentence
                .copy
                .extend(copy.iter().enumerate().map(|(index, &piece)| (piece, first + index * count / copy.len())));
        }
        sentence.input = sentence.pieces.iter().map(|&piece| self.input_piece(Side::Source, piece)).collect();
        self.choose_stand_ins(&mut sentence, &forms);
        sentence.copy.push((self.tokenizer.end(), sentence.pieces.len()));
        sentence.pieces.push(self.tokenizer.end());
        if !self.is_tokenized {
            sentence.banned = protection::banned(format, sentence.protected_texts());
            sentence.doubles_apostrophes = format.doubles_apostrophes();
        }
        sentence
    }

    /// Encodes a known translation of `source` as the search would write it, with the end token.
    pub fn target(&self, source: &EncodedSentence, text: &str) -> Vec<Token> {
        let mut tokens = self.continuation(source, text, true);
        tokens.push(Token::Piece(self.tokenizer.end()));
        tokens
    }

    /// Encodes a source in the default format, and its translation.
    pub(crate) fn read_pair(&self, source: &str, target: &str) -> (EncodedSentence, Vec<Token>) {
        let sentence = self.source(source, Format::default());
        let tokens = self.target(&sentence, target);
        (sentence, tokens)
    }

    /// Encodes a part of a translation of `source`. `is_spaced` is whether a space, or the start, comes before it.
    pub fn continuation(&self, source: &EncodedSentence, text: &str, is_spaced: bool) -> Vec<Token> {
        let spans = if self.is_tokenized { Vec::new() } else { protection::of_target(text, source.protected_texts()) };
        let mut pieces = Vec::new();
        let mut tokens = Vec::new();
        let mut used = vec![false; source.spans.len()];
        for (span, mut spaced) in protection::with_words(text, &spans) {
            spaced &= is_spaced || span.range.start > 0;
            let part = &text[span.range];
            let Some(kind) = span.kind else {
                self.add_word(Side::Target, part, spaced, &mut pieces);
                continue;
            };
            let index = (0..used.len()).find(|&index| !used[index] && source.spans[index].text == part);
            let class = index.map_or_else(|| self.class(part, kind), |index| source.spans[index].class);
            if class.as_character().is_some() && std::mem::take(&mut spaced) {
                self.add_space(Side::Target, &mut pieces);
            }
            pieces.push(sentence::with_space(class, spaced));
            if let Some(index) = index {
                used[index] = true;
                tokens.extend(pieces[tokens.len()..pieces.len() - 1].iter().map(|&piece| Token::Piece(piece)));
                tokens.push(Token::Protected { index, spaced });
            }
        }
        tokens.extend(pieces[tokens.len()..].iter().map(|&piece| Token::Piece(piece)));
        tokens
    }

    /// The single-spaced text of an output.
    pub(crate) fn render(&self, sentence: &EncodedSentence, tokens: &[Token]) -> String {
        single_spaced(&self.write(sentence, tokens).0).into_owned()
    }

    /// The text of an output, with each pair of tags put back around the translation of what it enclosed. `origins`
    /// gives each token's share of each source piece.
    pub(crate) fn render_enclosed(
        &self,
        sentence: &EncodedSentence,
        tokens: &[Token],
        origins: &[Vec<f32>],
        tag_pairs: &[TagPair],
    ) -> String {
        let is_protected = |piece: usize| sentence.spans.iter().any(|span| span.position == piece);
        let share = |token: usize, pieces: &Range<usize>| match tokens[token] {
            Token::Protected { index, .. } => 10.0 * f32::from(pieces.contains(&sentence.spans[index].position)) - 1.0,
            Token::Piece(_) if pieces.clone().all(is_protected) => 0.0,
            Token::Piece(_) => origins[token][pieces.clone()].iter().sum(),
        };
        let (text, mut ends) = self.write(sentence, tokens);
        ends.truncate(tokens.len());
        TokenizedDraft {
            text,
            ends,
            is_protected: &|token| matches!(tokens[token], Token::Protected { .. }),
            share: &share,
        }
        .enclosed(tag_pairs)
    }

    /// The text of an output, and the byte at which each token ends in it. Protected spans that the search had no room
    /// for go at the end.
    pub(crate) fn write(&self, sentence: &EncodedSentence, tokens: &[Token]) -> (String, Vec<usize>) {
        let written = |index| {
            tokens.iter().any(|token| matches!(token, Token::Protected { index: other, .. } if *other == index))
        };
        let missing = (0..sentence.spans.len())
            .filter(|&index| sentence.spans[index].offer.is_none() && !written(index))
            .map(|index| Token::Protected { index, spaced: true });
        let mut text = String::new();
        let mut ends = Vec::new();
        let mut is_glued = false;
        for token in tokens.iter().copied().chain(missing) {
            match token {
                Token::Protected { index, spaced } => {
                    let ProtectedSpan { text: span_text, glued, offer, .. } = &sentence.spans[index];
                    let begins = offer.as_ref().is_some_and(|term| term.is_capital) && text.trim().is_empty();
                    let span_text = &*if begins { capitalized(span_text) } else { span_text.into() };

                    if glued[0] {
                        text.truncate(text.trim_end_matches(' ').len());
                        ends.iter_mut().for_each(|end| *end = text.len().min(*end));
                    }
                    text.extend([if spaced && !is_glued && !glued[0] { " " } else { "" }, span_text]);
                    is_glued = glued[1];
                }
                Token::Piece(piece) => {
                    for character in self.characters(piece) {
                        is_glued &= character == ' ';
                        match character {
                            _ if is_glued => {}
                            // A memory in that format has them doubled already, and the network does not.
                            '\'' if sentence.doubles_apostrophes => {
                                text.push_str(if text.ends_with("''") { "" } else { "''" })
                            }
                            _ if sentence.is_all_caps => text.extend(character.to_uppercase()),
                            _ => text.push(character),
                        }
                    }
                }
            }
            ends.push(text.len());
        }
        (text, ends)
    }

    /// Makes `number` the stand-in of the `chosen` span, if the vocabulary has it, so that the words around it agree
    /// with that number. Any other span that had this stand-in takes the chosen one's old one.
    pub(crate) fn read_as_number(&self, sentence: &mut EncodedSentence, chosen: usize, number: &str) {
        let Some(wanted) = stand_in(&self.tokenizer, number) else { return };
        let old = self.numbers.iter().chain(&self.letters).find(|one| one.target == sentence.spans[chosen].stand_in);
        for (index, ProtectedSpan { position, stand_in, offer, .. }) in sentence.spans.iter_mut().enumerate() {
            let new = if index == chosen {
                Some(&wanted)
            } else {
                old.filter(|_| offer.is_none() && *stand_in == wanted.target)
            };
            if let Some(StandIn { source, target }) = new {
                let is_spaced = self
                    .tokenizer
                    .text(Side::Source, sentence.input[*position])
                    .is_none_or(|text| text.starts_with('▁'));
                sentence.input[*position] = source[usize::from(is_spaced)];
                *stand_in = *target;
            }
        }
    }

    /// Whether a piece has an ampersand that its source lacks. OPUS-MT has learned to scatter them from KDE's
    /// accelerators, as in "& Datei" and "Spei & chern", so only the memory may propose one.
    pub(crate) fn is_stray_ampersand(&self, sentence: &EncodedSentence, piece: Piece) -> bool {
        !sentence.has_ampersand && self.tokenizer.text(Side::Target, piece).is_some_and(|text| text.contains('&'))
    }

    /// What the network is given for a token that has been written.
    pub fn read_back(&self, sentence: &EncodedSentence, token: Token) -> Piece {
        match token {
            Token::Protected { index, spaced } => sentence.spans[index].stand_in[usize::from(spaced)],
            Token::Piece(piece) => self.input_piece(Side::Target, piece),
        }
    }

    fn characters(&self, piece: Piece) -> impl DoubleEndedIterator<Item = char> {
        let text = self.tokenizer.text(Side::Target, piece).unwrap_or_default();
        text.chars().map(|character| if character == '▁' { ' ' } else { character }).chain(piece.as_character())
    }

    /// The vocabulary's nearest piece to one that may lie outside it, or else the unknown piece.
    fn input_piece(&self, side: Side, piece: Piece) -> Piece {
        let piece_of = |text: &str| self.tokenizer.piece(side, &self.tokenizer.normalize(side, text).replace(' ', "▁"));
        let nearest = |character: char| match alphabet::substitutes(character) {
            [] => piece_of(&character.to_string()),
            substitutes => substitutes.iter().find_map(|text| piece_of(text)),
        };
        if piece.in_vocabulary() {
            piece
        } else {
            piece.as_character().and_then(nearest).unwrap_or(self.tokenizer.unknown())
        }
    }

    /// The piece that the tables count for a protected span: its kind, or the character itself if it is a single one
    /// other than an ASCII letter or digit.
    fn class(&self, text: &str, kind: Kind) -> Piece {
        let class = match kind {
            Kind::Text => 0,
            Kind::Number => 1,
            Kind::Option => 2,
            Kind::Name => 3,
            Kind::OpeningTag => 4,
            Kind::ClosingTag => 5,
            Kind::Symbol => 6,
        };
        let lone = text.parse().ok().filter(|one: &char| !one.is_ascii_alphanumeric());
        lone.map_or(Piece::placeholder(class, false), Piece::character)
    }

    fn add_space(&self, side: Side, pieces: &mut Vec<Piece>) {
        pieces.push(self.tokenizer.piece(side, "▁").unwrap_or(Piece::character(' ')));
    }

    /// Appends a word's pieces. Each character that the vocabulary cannot write is a piece of its own.
    fn add_word(&self, side: Side, mut word: &str, mut spaced: bool, pieces: &mut Vec<Piece>) {
        let alphabet = &self.alphabets[side as usize];
        while let Some(first) = word.chars().next() {
            let plain = word.find(|character| !alphabet.writes(character)).unwrap_or(word.len());
            if plain > 0 {
                self.tokenizer.encode_word(side, &word[..plain], spaced, pieces);
            } else {
                if spaced {
                    self.add_space(side, pieces);
                }
                pieces.push(Piece::character(first));
            }
            word = &word[plain.max(first.len_utf8())..];
            spaced = false;
        }
    }

    /// Gives each protected span a stand-in that the sentence does not use itself, and a different one while they last.
    /// `forms` has each span's kind, and whether a space comes before it.
    fn choose_stand_ins(&self, sentence: &mut EncodedSentence, forms: &[(Kind, bool)]) {
        let unknown = [self.tokenizer.unknown(); 2];
        let unknown = StandIn { source: unknown, target: unknown };
        let free = |stand_in: &&StandIn| !stand_in.source.iter().any(|piece| sentence.pieces.contains(piece));
        let mut numbers = self.numbers.iter().filter(free).cycle();
        let mut letters = self.letters.iter().filter(free).cycle();
        for (span, &(kind, spaced)) in sentence.spans.iter_mut().zip(forms) {
            let stand_in = match kind {
                _ if span.class.as_character().is_some() => None,
                Kind::Number => numbers.next(),
                _ => letters.next(),
            };
            let StandIn { source, target } = stand_in.unwrap_or(&unknown);
            sentence.input[span.position] = source[usize::from(spaced)];
            span.stand_in = *target;
        }
    }
}
