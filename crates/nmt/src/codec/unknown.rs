//! Unknown-piece replacement, for letters that a base's vocabulary lacks, as t5-small's lacks `Ä` and `œ`.
//!
//! The network learned to write its unknown piece for them, and goes on well after it. So the search may write that
//! piece, and the letter is chosen afterwards: the one whose word, spelled as nearly as the network can, it finds
//! likeliest.

use std::ops::Range;

use lichen_core::text::unaccented;
use lichen_core::{Piece, State};
use lichen_decoding::UNKNOWN_LETTER;
use lichen_neural::tokenizer::Side;

use super::alphabet::Alphabet;
use super::{Codec, EncodedSentence, Token};
use crate::base::BaseScorer;

/// With more missing letters than this, the network does not know the script, and its unknown piece says too little.
const MAX_MISSING_LETTERS: usize = 32;
/// The network reads all of these letters alike, so a memory may offer the wrong one. It stays unless another is so much likelier.
const HEAD_START: f32 = 5.0;

/// A letter of the target language that the vocabulary lacks.
pub struct MissingLetter {
    letter: char,
    /// The nearest that the network can write: `ä` for `Ä`, and `oe` for `œ`.
    approximation: String,
}

pub(super) fn missing_letters(letters: &[char], alphabet: &Alphabet) -> Vec<MissingLetter> {
    let of_letter = |&letter: &char| {
        let small = letter.to_lowercase().to_string();
        let plain = unaccented(&small.replace('œ', "oe").replace('æ', "ae")).collect();
        let approximation = [small, plain].into_iter().find(|text| text.chars().all(|one| alphabet.writes(one)))?;
        (!alphabet.writes(letter)).then_some(MissingLetter { letter, approximation })
    };
    Some(Vec::from_iter(letters.iter().filter_map(of_letter)))
        .filter(|all| all.len() <= MAX_MISSING_LETTERS)
        .unwrap_or_default()
}

impl MissingLetter {
    /// Whether the letter's case suits the place after `before`, the text so far.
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
    pub(crate) fn output_piece(&self, piece: Piece) -> Piece {
        if piece == self.tokenizer.unknown() && !self.missing_letters.is_empty() {
            Piece::character(UNKNOWN_LETTER)
        } else {
            piece
        }
    }

    pub(crate) fn is_missing_letter(&self, piece: Piece) -> bool {
        piece
            .as_character()
            .is_some_and(|one| one == UNKNOWN_LETTER || self.missing_letters.iter().any(|known| known.letter == one))
    }

    /// Chooses each missing letter past the forced prefix, and drops an unknown piece that no letter fits. `longest` is
    /// the most pieces that `network` can write.
    pub(crate) fn replace_unknown(
        &self,
        network: &BaseScorer,
        longest: usize,
        sentence: &EncodedSentence,
        tokens: &mut Vec<Token>,
    ) {
        for at in sentence.forced_prefix.len()..tokens.len() {
            let Some(written) = tokens[at].as_piece().filter(|&piece| self.is_missing_letter(piece)) else { continue };
            let (text, ends) = self.write(sentence, &tokens[..at]);
            let before = &text[..at.checked_sub(1).map_or(0, |last| ends[last])];
            let is_written = |one: &MissingLetter| written == Piece::character(one.letter);
            let candidates = Vec::from_iter(
                self.missing_letters
                    .iter()
                    .filter(|one| is_written(one) || one.may_follow(before, &self.missing_letters)),
            );
            let scores = self.likelihoods(network, longest, sentence, tokens, at, &candidates);
            let scored = candidates
                .iter()
                .zip(scores)
                .map(|(one, score)| (one, score + HEAD_START * f32::from(is_written(one))));
            if let Some((best, _)) = scored.max_by(|a, b| a.1.total_cmp(&b.1)) {
                tokens[at] = Token::Piece(Piece::character(best.letter));
            }
        }
        tokens.retain(|&token| token != Token::Piece(Piece::character(UNKNOWN_LETTER)));
    }

    /// For each of `letters`, the log probability of the word around the token `at` with that letter's approximation
    /// there, and of the token after the word.
    fn likelihoods(
        &self,
        network: &BaseScorer,
        longest: usize,
        sentence: &EncodedSentence,
        tokens: &[Token],
        at: usize,
        letters: &[&MissingLetter],
    ) -> Vec<f32> {
        let word = self.word_around(tokens, at);
        let text = |tokens: &[Token]| -> String {
            tokens.iter().filter_map(|token| token.as_piece()).flat_map(|piece| self.characters(piece)).collect()
        };
        let [head, tail] = [&tokens[word.start..at], &tokens[at + 1..word.end]].map(text);
        let next = tokens.get(word.end).map_or(self.tokenizer.end(), |&token| self.read_back(sentence, token));
        let mut cursor = network.cursor(1);
        let start = cursor.start(&[&sentence.input])[0];

        let read = |&token: &Token| [&[self.read_back(sentence, token)], sentence.rest(token)].concat();
        let prefix = Vec::from_iter(tokens[..word.start].iter().flat_map(read));
        let before = prefix.iter().fold(start, |state, &piece| cursor.advance(state, piece));
        let spell = |letter: &&MissingLetter| {
            let mut pieces = Vec::new();
            let spelled = [head.trim_start(), &letter.approximation, &tail].concat();
            self.add_word(Side::Target, &spelled, head.starts_with(' ') || word.start == 0, &mut pieces);
            let read = pieces.into_iter().map(|piece| self.input_piece(Side::Target, piece)).chain([next]);
            let pieces = Vec::from_iter(read.take(longest.saturating_sub(prefix.len())));
            Vec::from_iter(cursor.follow(before, &pieces).into_iter().zip(pieces))
        };
        let paths: Vec<Vec<(State, Piece)>> = letters.iter().map(spell).collect();
        cursor.predict(&Vec::from_iter(paths.iter().flatten().map(|step| step.0)));
        paths.iter().map(|path| path.iter().map(|&(state, piece)| cursor.log_prob(state, piece)).sum()).collect()
    }

    /// The tokens of the word that contains the token `at`, with the space before it.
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

    /// Gives one sequence probability one, and charges a fixed cost for any other piece. A state is a prefix's length.
    #[derive(Clone)]
    struct FixedScorer(Vec<Piece>, f32);

    impl Scorer for FixedScorer {
        type Source = [Piece];
        type Token = Piece;

        fn end(&self) -> Piece {
            self.0[self.0.len() - 1]
        }

        fn cursor(&self, _: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
            Box::new(self.clone())
        }
    }

    impl Cursor<[Piece], Piece> for FixedScorer {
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
    fn an_unknown_piece_becomes_the_letter_whose_word_the_network_knows() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../neural/tests/fixtures/t5");
        let [from, to] = ["en", "fr"].map(|code| code.parse::<lichen_core::Language>().unwrap());
        let script = to.letters();
        let codec = Codec::new(Tokenizer::open(folder, &from, &to).unwrap(), false, &script);
        let unknown = codec.tokenizer.unknown();
        let sentence = codec.source("the heart", Default::default());
        assert_eq!(codec.read_back(&sentence, Token::Piece(codec.output_piece(unknown))), unknown);
        for (draft, known, cost, filled) in [
            ("le c?ur", "le coeur", 1.0, "le cœur"),
            ("?uvre d'art", "oeuvre d'art", 1.0, "Œuvre d'art"),
            ("une ?uvre", "une oeuvre", 1.0, "une œuvre"),
            ("le cïur", "le coeur", 0.1, "le cïur"),
            ("le cïur", "le coeur", 10.0, "le cœur"),
        ] {
            let mut tokens = codec.target(&sentence, &draft.replace('?', &UNKNOWN_LETTER.to_string()));
            tokens.pop();
            let known = codec.target(&sentence, known).into_iter().map(|token| sentence.piece(token)).collect();
            codec.replace_unknown(&FixedScorer(known, cost), 100, &sentence, &mut tokens);
            assert_eq!(codec.render(&sentence, &tokens), filled);
        }
    }
}
