//! Turns text into pieces and back without losing anything that a network cannot read or write.
//!
//! A placeholder becomes a slot: one token that the output must hold exactly once. The network reads and writes a
//! short stand-in for it, and the tables count its class. Any other character that the vocabulary lacks or would
//! normalise away is a piece of its own.

mod alphabet;
mod rules;
mod sentence;
mod terms;
mod unknown;

use std::ops::Range;

use lichen_core::Piece;
use lichen_core::text::{Format, Kind};

use lichen_decoding::{TagPair, TokenizedDraft, protection};
use lichen_neural::tokenizer::{Side, Tokenizer};
use lichen_symbolic::Stems;

use self::alphabet::Alphabet;
pub use self::rules::PrefixState;
pub use self::sentence::{EncodedSentence, ProtectedSpan, Token};

/// Stand-ins for placeholders: numbers, and capitals that begin few words.
const NUMBERS: [&str; 14] = ["7", "9", "8", "6", "13", "17", "14", "16", "19", "18", "23", "21", "27", "26"];
const LETTERS: [&str; 12] = ["Q", "Y", "J", "Z", "V", "W", "H", "K", "R", "N", "G", "F"];

pub fn stand_in_texts() -> impl Iterator<Item = &'static str> {
    NUMBERS.into_iter().chain(LETTERS)
}

pub struct Codec {
    pub tokenizer: Tokenizer,
    /// Such text has no slots.
    pub is_tokenized: bool,
    alphabets: [Alphabet; 2],
    lacking: Vec<unknown::Lacking>,
    numbers: Vec<StandIn>,
    letters: Vec<StandIn>,
    /// The target's pieces that have an `&`.
    ampersands: Vec<Piece>,
}

/// On each side, the piece without and with a space before it.
type StandIn = [[Piece; 2]; 2];

/// `None` unless each side has the text as one piece.
fn stand_in(tokenizer: &Tokenizer, text: &str) -> Option<StandIn> {
    let forms = |side| Some([tokenizer.piece(side, text)?, tokenizer.piece(side, &format!("▁{text}"))?]);
    Some([forms(Side::Source)?, forms(Side::Target)?])
}

impl Codec {
    /// `script` has the letters for which the network may write its unknown piece.
    pub fn new(tokenizer: Tokenizer, is_tokenized: bool, script: &[char]) -> Self {
        let stand_in = |text: &&str| stand_in(&tokenizer, text);
        let numbers = NUMBERS.iter().filter_map(stand_in).collect();
        let letters = LETTERS.iter().filter_map(stand_in).collect();
        let alphabets = [Side::Source, Side::Target].map(|side| Alphabet::of(&tokenizer, side));
        let pieces = (0..tokenizer.size(Side::Target) as u32).map(Piece);
        let has_ampersand = |&piece: &Piece| tokenizer.text(Side::Target, piece).is_some_and(|text| text.contains('&'));
        let ampersands = pieces.filter(has_ampersand).collect();
        Self {
            ampersands,
            lacking: unknown::lacking(script, &alphabets[1]),
            alphabets,
            numbers,
            letters,
            tokenizer,
            is_tokenized,
        }
    }

    pub fn texts(&self, side: Side) -> impl Iterator<Item = Option<&str>> {
        (0..self.tokenizer.size(side) as u32).map(move |id| self.tokenizer.text(side, Piece(id)))
    }

    pub fn stems(&self) -> Stems {
        Stems::new(self.texts(Side::Source), self.texts(Side::Target))
    }

    /// `text` is trimmed and single-spaced.
    pub fn source(&self, text: &str, format: Format) -> EncodedSentence {
        self.source_with(text, format, &[], false)
    }

    /// The `kept` ranges are slots. A network can make little of capitals, so it gets a text that `shouts` in lower case.
    fn source_with(&self, text: &str, format: Format, kept: &[Range<usize>], shouts: bool) -> EncodedSentence {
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
            shouts,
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
                    let quiet = shouts.then(|| part[..capital].to_owned() + &part[capital..].to_lowercase());
                    let part = quiet.as_deref().unwrap_or(part);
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
        sentence.input = sentence.pieces.iter().map(|&piece| self.reading(Side::Source, piece)).collect();
        self.choose_stand_ins(&mut sentence, &forms);
        sentence.copy.push((self.tokenizer.end(), sentence.pieces.len()));
        sentence.pieces.push(self.tokenizer.end());
        if !self.is_tokenized {
            sentence.banned = protection::banned(format, sentence.protected_texts());
            sentence.doubles_apostrophes = format.doubles_apostrophes();
        }
        sentence
    }

    /// A known translation of `source`, with its end: as the tables count it, and as the search would write it.
    pub fn target(&self, source: &EncodedSentence, text: &str) -> (Vec<Piece>, Vec<Token>) {
        let (mut pieces, mut tokens) = self.continuation(source, text, true);
        pieces.push(self.tokenizer.end());
        tokens.push(Token::Piece(self.tokenizer.end()));
        (pieces, tokens)
    }

    pub fn read_pair(&self, source: &str, target: &str) -> (EncodedSentence, Vec<Token>) {
        let sentence = self.source(source, Format::default());
        let tokens = self.target(&sentence, target).1;
        (sentence, tokens)
    }

    /// The same for a part of a translation. `is_spaced` is whether a space, or the start, comes before it.
    pub fn continuation(&self, source: &EncodedSentence, text: &str, is_spaced: bool) -> (Vec<Piece>, Vec<Token>) {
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
        (pieces, tokens)
    }

    pub fn render(&self, sentence: &EncodedSentence, tokens: &[Token]) -> String {
        lichen_core::text::single_spaced(&self.write(sentence, tokens).0).into_owned()
    }

    /// `origins` gives each token's share of each source piece.
    pub fn render_enclosed(
        &self,
        sentence: &EncodedSentence,
        (tokens, origins): (&[Token], &[Vec<f32>]),
        tag_pairs: &[TagPair],
    ) -> String {
        let is_protected = |piece: usize| sentence.spans.iter().any(|protected| protected.position == piece);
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

    /// The text of an output, and where each token ends in it. Slots that a search ran out of room for go at the end.
    pub fn write(&self, sentence: &EncodedSentence, tokens: &[Token]) -> (String, Vec<usize>) {
        let written = |index| {
            tokens.iter().any(|token| matches!(token, Token::Protected { index: other, .. } if *other == index))
        };
        let missing = (0..sentence.spans.len())
            .filter(|&index| !written(index))
            .map(|index| Token::Protected { index, spaced: true });
        let mut text = String::new();
        let mut ends = Vec::new();
        let mut hugged = false;
        for token in tokens.iter().copied().chain(missing) {
            match token {
                Token::Protected { index, spaced } => {
                    let ProtectedSpan { text: protected, hugs, .. } = &sentence.spans[index];

                    if hugs[0] {
                        text.truncate(text.trim_end_matches(' ').len());
                        ends.iter_mut().for_each(|end| *end = text.len().min(*end));
                    }
                    text.extend([if spaced && !hugged && !hugs[0] { " " } else { "" }, protected]);
                    hugged = hugs[1];
                }
                Token::Piece(piece) => {
                    for character in self.characters(piece) {
                        hugged &= character == ' ';
                        match character {
                            _ if hugged => {}
                            // A memory in that format has them doubled already, and the network does not.
                            '\'' if sentence.doubles_apostrophes => {
                                text.push_str(if text.ends_with("''") { "" } else { "''" })
                            }
                            _ if sentence.shouts => text.extend(character.to_uppercase()),
                            _ => text.push(character),
                        }
                    }
                }
            }
            ends.push(text.len());
        }
        (text, ends)
    }

    /// Makes a number the stand-in of a slot, if the vocabulary has it. Any other slot that had it takes this one's.
    pub fn read_as_number(&self, sentence: &mut EncodedSentence, protected: usize, number: &str) {
        let Some(wanted) = stand_in(&self.tokenizer, number) else { return };
        let old = self.numbers.iter().chain(&self.letters).find(|one| one[1] == sentence.spans[protected].stand_in);
        for (index, ProtectedSpan { position, stand_in, .. }) in sentence.spans.iter_mut().enumerate() {
            let new = if index == protected { Some(&wanted) } else { old.filter(|_| *stand_in == wanted[1]) };
            if let Some([source, target]) = new {
                let is_spaced = self
                    .tokenizer
                    .text(Side::Source, sentence.input[*position])
                    .is_none_or(|text| text.starts_with('▁'));
                sentence.input[*position] = source[usize::from(is_spaced)];
                *stand_in = *target;
            }
        }
    }

    /// Whether a piece has an ampersand that its source lacks. OPUS-MT has learned to scatter them from KDE's accelerators,
    /// as in "& Datei" and "Spei & chern", so only the memory may propose one.
    pub fn is_stray(&self, sentence: &EncodedSentence, piece: Piece) -> bool {
        !sentence.has_ampersand && self.ampersands.contains(&piece)
    }

    /// What the network is given for a token that has been written.
    pub fn read_back(&self, sentence: &EncodedSentence, token: Token) -> Piece {
        match token {
            Token::Protected { index, spaced } => sentence.spans[index].stand_in[usize::from(spaced)],
            Token::Piece(piece) => self.reading(Side::Target, piece),
        }
    }

    fn characters(&self, piece: Piece) -> impl DoubleEndedIterator<Item = char> {
        let text = self.tokenizer.text(Side::Target, piece).unwrap_or_default();
        text.chars().map(|character| if character == '▁' { ' ' } else { character }).chain(piece.as_character())
    }

    fn reading(&self, side: Side, piece: Piece) -> Piece {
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

    /// A lone character is its own class, unless it is a number or a name that must be kept.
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

    /// Gives each slot a stand-in that the sentence does not use itself, and a different one while they last.
    fn choose_stand_ins(&self, sentence: &mut EncodedSentence, forms: &[(Kind, bool)]) {
        let unknown = [[self.tokenizer.unknown(); 2]; 2];
        let free = |stand_in: &&StandIn| !stand_in[0].iter().any(|piece| sentence.pieces.contains(piece));
        let mut numbers = self.numbers.iter().filter(free).cycle();
        let mut letters = self.letters.iter().filter(free).cycle();
        for (protected, &(kind, spaced)) in sentence.spans.iter_mut().zip(forms) {
            let stand_in = match kind {
                _ if protected.class.as_character().is_some() => None,
                Kind::Number => numbers.next(),
                _ => letters.next(),
            };
            let [source, target] = stand_in.unwrap_or(&unknown);
            sentence.input[protected.position] = source[usize::from(spaced)];
            protected.stand_in = *target;
        }
    }
}
