//! Sentence pairs that are split at spaces, with a number for each distinct word.

use lichen_core::{WordList, words};

use super::Bitext;
use super::spelling::stem;

/// A pair with more words than this on a side gets no links. The work grows with the product of the two lengths.
pub const LONGEST_SENTENCE: usize = 1000;

#[derive(Default)]
pub struct Corpus {
    pub words: WordList,
    pub(super) bitext: Bitext,
    /// Pairs over `LONGEST_SENTENCE`.
    pub overlong: usize,
}

impl Corpus {
    pub fn push(&mut self, pair: [&str; 2]) {
        let mut number = |word: &str| self.words.add(word).0;
        let [source, target] =
            pair.map(|line| words(line).take(LONGEST_SENTENCE + 1).map(&mut number).collect::<Vec<_>>());
        let is_overlong = source.len().max(target.len()) > LONGEST_SENTENCE;
        self.overlong += usize::from(is_overlong);
        self.bitext.push(if is_overlong { [&[], &[]] } else { [&source, &target] });
    }

    pub fn pairs(&self) -> usize {
        self.bitext.len()
    }

    /// One pair's words, by their numbers.
    pub fn pair(&self, number: usize) -> [&[u32]; 2] {
        self.bitext.pair(number)
    }

    pub fn text(&self, word: u32) -> &str {
        &self.words.texts()[word as usize]
    }

    /// Each word's stem's number. New stems are added to `stems`.
    pub(super) fn stemmed(&self, letters: usize, stems: &mut WordList) -> Vec<u32> {
        self.words.texts().iter().map(|word| stems.add(&stem(word, letters)).0).collect()
    }

    pub(super) fn stemmed_pair(&self, number: usize, stem_of: &[u32]) -> [Vec<u32>; 2] {
        self.pair(number).map(|side| side.iter().map(|&word| stem_of[word as usize]).collect())
    }
}
