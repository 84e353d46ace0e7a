//! What the two discriminative models share: hashed weights, and the traits by which they describe a source word.

use serde::{Deserialize, Serialize};

const LEARNING_RATE: f32 = 0.1;
/// The error below which an example changes no weight, which saves most of the work.
const NEGLIGIBLE_ERROR: f32 = 0.02;

/// The hash of a feature, from the number of its template and the values in it. Stored weights depend on it.
pub fn feature<const N: usize>(template: u32, values: [u32; N]) -> u32 {
    let mix = |hash: u64, value: u32| (hash.rotate_left(31) ^ u64::from(value)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (values.into_iter().fold(mix(1, template), mix) >> 32) as u32
}

/// The hash of a text, as a value for a [`feature`].
pub fn hashed(text: &str) -> u32 {
    text.bytes().fold(0, |hash, byte| feature(hash, [byte.into()]))
}

/// The weights of a linear model, which its features find by their hashes. Their number is a power of two.
#[derive(Serialize, Deserialize)]
pub struct Weights(lichen_mapped::Array<f32>);

impl Weights {
    pub fn score(&self, features: impl IntoIterator<Item = u32>) -> f32 {
        features.into_iter().map(|feature| self.0[feature as usize & (self.0.len() - 1)]).sum()
    }
}

/// Fits [`Weights`] by AdaGrad. It holds each weight with the sum of its squared gradients.
pub struct Learner(Vec<[f32; 2]>);

impl Learner {
    /// A learner with room for the features of so many words of text.
    pub fn new(words: usize) -> Self {
        Self(vec![[0.0, 1.0]; (8 * words).next_power_of_two().clamp(1 << 12, 1 << 20)])
    }

    pub fn score(&self, features: impl IntoIterator<Item = u32>) -> f32 {
        features.into_iter().map(|feature| self.0[feature as usize & (self.0.len() - 1)][0]).sum()
    }

    /// Moves the score of some features in the direction of `error`.
    pub fn update(&mut self, features: impl IntoIterator<Item = u32>, error: f32) {
        if error.abs() < NEGLIGIBLE_ERROR {
            return;
        }
        let mask = self.0.len() - 1;
        for feature in features {
            let [weight, squares] = &mut self.0[feature as usize & mask];
            *squares += error * error;
            *weight += LEARNING_RATE * error / squares.sqrt();
        }
    }

    pub fn finish(self) -> Weights {
        Weights(self.0.into_iter().map(|cell| cell[0]).collect())
    }
}

/// A source word, from its most particular description to its most general.
#[derive(Clone, Copy)]
pub struct Traits {
    pub word: u32,
    /// The word's class among the source words.
    pub class: u32,
    /// The hash of the word's last letters.
    pub ending: u32,
    /// The hash of the last letters of the word's usual translation, which stand in for its part of speech.
    pub translation: u32,
}

impl Traits {
    /// The traits of the word at a position, which may lie before or after the sentence.
    pub fn at(sentence: &[Self], position: usize) -> Self {
        let edge = Self { word: u32::MAX, class: u32::MAX, ending: u32::MAX, translation: u32::MAX };
        sentence.get(position).copied().unwrap_or(edge)
    }
}
