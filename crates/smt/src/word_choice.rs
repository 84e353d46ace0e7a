//! A discriminative word lexicon: how a source word's neighbours change the odds of each of its translations, and of
//! that translation's ending.

use crate::linear::{Learner, Traits, Weights, feature};

/// What stands for the translation of a word that has no link.
pub const NO_WORD: u32 = u32::MAX;

/// The number of a context's features that also go with a translation's ending. They come first.
const NEAR_FEATURES: usize = 10;
/// How many words on each side count as a bag of words.
const WINDOW: usize = 6;
/// What is added to each count in training, so that a translation which was seen only here is still possible.
const SMOOTHING: f32 = 0.2;

/// One translation of a source word.
#[derive(Clone, Copy)]
pub struct Choice {
    /// The hash of the target word.
    word: u32,
    /// The hash of the target word's ending.
    ending: u32,
}

impl Choice {
    /// The translation of `source` as `target`. The memory and the background share no weights for words, so that other
    /// projects teach only the endings.
    pub fn new(source: u32, target: u32, ending: u32, is_of_background: bool) -> Self {
        let word = feature(is_of_background.into(), [target, if target == NO_WORD { source } else { 0 }]);
        Self { word, ending }
    }
}

/// The features of the words around one word of a sentence.
pub struct Context(Vec<u32>);

impl Context {
    pub fn of(sentence: &[Traits], position: usize) -> Self {
        let at = |offset: isize| Traits::at(sentence, position.wrapping_add_signed(offset));
        let near: [u32; NEAR_FEATURES] = [
            feature(0, [at(-1).word]),
            feature(1, [at(1).word]),
            feature(2, [at(-2).word]),
            feature(3, [at(1).ending]),
            feature(4, [at(1).translation]),
            feature(5, [at(-1).class, at(0).ending]),
            feature(6, [at(1).class, at(0).ending]),
            feature(7, [at(2).word]),
            feature(8, [at(-1).translation]),
            feature(9, [sentence[sentence.len() - 1].class, u32::from(position == 0)]),
        ];
        let window = position.saturating_sub(WINDOW)..sentence.len().min(position + WINDOW + 1);
        let bag = window.filter(|&other| other != position).map(|other| feature(10, [sentence[other].word]));
        Self(near.into_iter().chain(bag).collect())
    }

    fn features(&self, Choice { word, ending }: Choice) -> impl Iterator<Item = u32> {
        let of_word = self.0.iter().map(move |one| one.wrapping_add(word));
        of_word.chain(self.0[..NEAR_FEATURES].iter().map(move |one| one.wrapping_add(ending)))
    }

    /// What this context adds to the log odds of a translation.
    pub fn score(&self, weights: &Weights, choice: Choice) -> f32 {
        weights.score(self.features(choice))
    }

    /// Learns from a word's translations, each with its count and with whether it is the one that the word has here.
    pub fn learn(&self, learner: &mut Learner, candidates: &[(Choice, u32, bool)]) {
        // This occurrence is taken off the counts, as a new sentence's words are not in them.
        let odds = |&(choice, count, is_right): &(Choice, u32, bool)| {
            (count as f32 - f32::from(is_right) + SMOOTHING) * learner.score(self.features(choice)).exp()
        };
        let odds = Vec::from_iter(candidates.iter().map(odds));
        let total: f32 = odds.iter().sum();
        let right = candidates.iter().filter(|candidate| candidate.2).count() as f32;
        for (&(choice, _, is_right), odds) in candidates.iter().zip(odds) {
            learner.update(self.features(choice), f32::from(is_right) / right - odds / total);
        }
    }
}
