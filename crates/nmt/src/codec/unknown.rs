//! Letters of the target language that a base's vocabulary lacks, as t5-small's lacks `Ä` and `œ`.
//!
//! The network learned to write its unknown piece for them, and goes on well after it. So the search may write a hole there,
//! and the letter is chosen afterwards: the one whose word, spelled as nearly as the network can, it finds likeliest.

use std::ops::Range;

use lichen_core::text::unaccented;
use lichen_core::{Piece, State};
use lichen_decoding::UNKNOWN_LETTER;
use lichen_neural::tokenizer::Side;

use super::alphabet::Alphabet;
use super::{Codec, EncodedSentence, Token};
use crate::base::BaseScorer;

/// With more, the network does not know the script, and its unknown piece says too little.
const MOST_LACKING: usize = 32;
/// The network reads all of these letters alike, so a memory may offer the wrong one. It stays unless another is so much likelier.
const HEAD_START: f32 = 5.0;

/// A network, and the most pieces that it can write.
type Judge<'a> = (&'a BaseScorer, usize);

pub struct Lacking {
    letter: char,
    /// The nearest that the network can write: `ä` for `Ä`, and `oe` for `œ`.
    likeness: String,
}

pub(super) fn lacking(letters: &[char], alphabet: &Alphabet) -> Vec<Lacking> {
    let of_letter = |&letter: &char| {
        let small = letter.to_lowercase().to_string();
        let plain = unaccented(&small.replace('œ', "oe").replace('æ', "ae")).collect();
        let likeness = [small, plain].into_iter().find(|text| text.chars().all(|one| alphabet.writes(one)))?;
        (!alphabet.writes(letter)).then_some(Lacking { letter, likeness })
    };
    Some(Vec::from_iter(letters.iter().filter_map(of_letter)))
        .filter(|all| all.len() <= MOST_LACKING)
        .unwrap_or_default()
}

impl Lacking {
    /// By its case. `before` is the text so far.
    fn may_follow(&self, before: &str, all: &[Self]) -> bool {
        let begins = !before.contains(char::is_alphanumeric);
        let has_twin = all.iter().any(|other| self.letter.to_lowercase().eq([other.letter]));
        match self.letter.is_uppercase() {
            true => begins || !has_twin && !before.ends_with(char::is_lowercase),
            false => !begins,
        }
    }
}

impl Codec {
    /// What the search writes for a piece that the network offers.
    pub fn writing(&self, piece: Piece) -> Piece {
        if piece == self.tokenizer.unknown() && !self.lacking.is_empty() {
            Piece::character(UNKNOWN_LETTER)
        } else {
            piece
        }
    }

    pub fn is_lacking(&self, piece: Piece) -> bool {
        piece
            .as_character()
            .is_some_and(|one| one == UNKNOWN_LETTER || self.lacking.iter().any(|known| known.letter == one))
    }

    /// Chooses each such letter that was not typed. A hole that no letter fits is left out.
    pub fn replace_unknown(&self, judge: Judge, sentence: &EncodedSentence, tokens: &mut Vec<Token>) {
        for at in sentence.typed.len()..tokens.len() {
            let Some(written) = tokens[at].as_piece().filter(|&piece| self.is_lacking(piece)) else { continue };
            let (text, ends) = self.write(sentence, &tokens[..at]);
            let before = &text[..at.checked_sub(1).map_or(0, |last| ends[last])];
            let is_written = |one: &Lacking| written == Piece::character(one.letter);
            let rivals = Vec::from_iter(
                self.lacking.iter().filter(|one| is_written(one) || one.may_follow(before, &self.lacking)),
            );
            let scores = self.likelihoods(judge, sentence, (tokens, at), &rivals);
            let scored =
                rivals.iter().zip(scores).map(|(one, score)| (one, score + HEAD_START * f32::from(is_written(one))));
            if let Some((best, _)) = scored.max_by(|a, b| a.1.total_cmp(&b.1)) {
                tokens[at] = Token::Piece(Piece::character(best.letter));
            }
        }
        tokens.retain(|&token| token != Token::Piece(Piece::character(UNKNOWN_LETTER)));
    }

    /// Of the word that has the token `at`, with each letter's likeness there, and of the token after it.
    fn likelihoods(
        &self,
        (network, longest): Judge,
        sentence: &EncodedSentence,
        (tokens, at): (&[Token], usize),
        letters: &[&Lacking],
    ) -> Vec<f32> {
        let word = self.word_around(tokens, at);
        let text = |tokens: &[Token]| -> String {
            tokens.iter().filter_map(|token| token.as_piece()).flat_map(|piece| self.characters(piece)).collect()
        };
        let [head, tail] = [&tokens[word.start..at], &tokens[at + 1..word.end]].map(text);
        let next = tokens.get(word.end).map_or(self.tokenizer.end(), |&token| self.read_back(sentence, token));
        let mut cursor = network.cursor(1);
        let start = cursor.start(&[&sentence.input])[0];

        let prefix = Vec::from_iter(tokens[..word.start].iter().map(|&token| self.read_back(sentence, token)));
        let before = prefix.iter().fold(start, |state, &piece| cursor.advance(state, piece));
        let spell = |letter: &&Lacking| {
            let mut pieces = Vec::new();
            let spelled = [head.trim_start(), &letter.likeness, &tail].concat();
            self.add_word(Side::Target, &spelled, head.starts_with(' ') || word.start == 0, &mut pieces);
            let read = pieces.into_iter().map(|piece| self.reading(Side::Target, piece)).chain([next]);
            let pieces = Vec::from_iter(read.take(longest.saturating_sub(prefix.len())));
            Vec::from_iter(cursor.follow(before, &pieces).into_iter().zip(pieces))
        };
        let paths: Vec<Vec<(State, Piece)>> = letters.iter().map(spell).collect();
        cursor.predict(&Vec::from_iter(paths.iter().flatten().map(|step| step.0)));
        paths.iter().map(|path| path.iter().map(|&(state, piece)| cursor.log_prob(state, piece)).sum()).collect()
    }

    /// With the space before it.
    fn word_around(&self, tokens: &[Token], at: usize) -> Range<usize> {
        let first = |at: usize| self.characters(tokens[at].as_piece()?).next();
        let goes_on = |at: usize| first(at).is_some_and(|one| one.is_alphabetic() || one == UNKNOWN_LETTER);
        let start = (0..at).rev().find(|&at| !goes_on(at)).map_or(0, |at| at + usize::from(first(at) != Some(' ')));
        start..(at + 1..tokens.len()).find(|&at| !goes_on(at)).unwrap_or(tokens.len())
    }
}

#[cfg(test)]
mod tests {
    use lichen_core::{Cursor, Scorer};
    use lichen_neural::tokenizer::Tokenizer;

    use super::*;

    /// Knows some pieces by heart, and pays so much for any other. A state is the number written.
    #[derive(Clone)]
    struct Reciter(Vec<Piece>, f32);

    impl Scorer for Reciter {
        type Source = [Piece];
        type Token = Piece;

        fn end(&self) -> Piece {
            self.0[self.0.len() - 1]
        }

        fn cursor(&self, _: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
            Box::new(self.clone())
        }
    }

    impl Cursor<[Piece], Piece> for Reciter {
        fn start(&mut self, _: &[&[Piece]]) -> Vec<State> {
            vec![State(0)]
        }

        fn advance(&mut self, state: State, _: Piece) -> State {
            State(state.0 + 1)
        }

        fn log_prob(&self, state: State, piece: Piece) -> f32 {
            if self.0.get(state.0 as usize) == Some(&piece) { 0.0 } else { -self.1 }
        }

        fn best(&self, _: State) -> &[(Piece, f32)] {
            &[]
        }

        fn predict(&mut self, _: &[State]) {}

        fn retain(&mut self, _: &[State]) {}
    }

    #[test]
    fn a_hole_becomes_the_letter_whose_word_the_network_knows() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../neural/tests/fixtures/t5");
        let [from, to] = ["en", "fr"].map(|code| code.parse::<lichen_core::Language>().unwrap());
        let script = to.letters();
        let codec = Codec::new(Tokenizer::open(folder, &from, &to).unwrap(), false, &script);
        let unknown = codec.tokenizer.unknown();
        let sentence = codec.source("the heart", Default::default());
        assert_eq!(codec.read_back(&sentence, Token::Piece(codec.writing(unknown))), unknown);
        for (draft, known, cost, filled) in [
            ("le c?ur", "le coeur", 1.0, "le cœur"),
            ("?uvre d'art", "oeuvre d'art", 1.0, "Œuvre d'art"),
            ("une ?uvre", "une oeuvre", 1.0, "une œuvre"),
            ("le cïur", "le coeur", 0.1, "le cïur"),
            ("le cïur", "le coeur", 10.0, "le cœur"),
        ] {
            let mut tokens = codec.target(&sentence, &draft.replace('?', &UNKNOWN_LETTER.to_string())).1;
            tokens.pop();
            codec.replace_unknown((&Reciter(codec.target(&sentence, known).0, cost), 100), &sentence, &mut tokens);
            assert_eq!(codec.render(&sentence, &tokens), filled);
        }
    }
}
