//! Sentence pairs that are split at spaces, with a number for each distinct word.

use lichen_core::{WordList, words};

use super::Bitext;
use super::spelling::stem;

/// The most words on a side of a pair that is aligned. A longer pair gets no links, as the work grows with the product
/// of the two lengths.
pub const LONGEST_SENTENCE: usize = 1000;

/// A tokenised parallel corpus to align.
#[derive(Default)]
pub struct Corpus {
    /// The vocabulary, which both sides share.
    pub words: WordList,
    pub(super) bitext: Bitext,
    /// How many pairs were over [`LONGEST_SENTENCE`], and so are held as empty pairs.
    pub overlong: usize,
}

impl Corpus {
    /// A corpus of pairs whose words have their ids already. No side may be over [`LONGEST_SENTENCE`].
    pub fn of(words: WordList, sides: [lichen_mapped::Lists<u32>; 2]) -> Self {
        Self { bitext: Bitext { sides, words: words.texts().len(), ..Bitext::default() }, words, overlong: 0 }
    }

    /// Adds a source and a target line, whose words are parted by spaces.
    pub fn push(&mut self, pair: [&str; 2]) {
        let mut number = |word: &str| self.words.add(word).0;
        let [source, target] =
            pair.map(|line| words(line).take(LONGEST_SENTENCE + 1).map(&mut number).collect::<Vec<_>>());
        let is_overlong = source.len().max(target.len()) > LONGEST_SENTENCE;
        self.overlong += usize::from(is_overlong);
        self.bitext.push(if is_overlong { [&[], &[]] } else { [&source, &target] });
    }

    /// The number of sentence pairs.
    pub fn pairs(&self) -> usize {
        self.bitext.len()
    }

    /// The number of words on both sides together.
    pub fn size(&self) -> usize {
        self.bitext.sides.iter().map(|side| side.total()).sum()
    }

    /// The word ids of one pair's source and target.
    pub fn pair(&self, number: usize) -> [&[u32]; 2] {
        self.bitext.pair(number)
    }

    /// Gives each pair another model's probability of each link, with a row for each source word. A statistical aligner
    /// weighs its own translation probabilities by them.
    pub fn set_link_priors(&mut self, priors: Vec<Vec<f32>>) {
        self.bitext.link_priors = priors.into();
    }

    /// One pair's [prior](Self::set_link_priors), which is empty if none was given.
    pub fn link_prior(&self, number: usize) -> &[f32] {
        self.bitext.link_prior(number)
    }

    /// The spelling of a word id.
    pub fn text(&self, word: u32) -> &str {
        &self.words.texts()[word as usize]
    }

    /// For each word, the id of its stem. New stems are added to `stems`.
    pub(super) fn stemmed(&self, letters: usize, stems: &mut WordList) -> Vec<u32> {
        self.words.texts().iter().map(|word| stems.add(&stem(word, letters)).0).collect()
    }

    pub(super) fn stemmed_pair(&self, number: usize, stem_of: &[u32]) -> [Vec<u32>; 2] {
        self.pair(number).map(|side| side.iter().map(|&word| stem_of[word as usize]).collect())
    }
}
