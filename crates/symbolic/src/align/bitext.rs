//! Sentence pairs as word ids. Both sides draw on the same ids, so a copied word has one id.

use std::sync::Arc;

use lichen_mapped::Lists;

#[derive(Default)]
pub struct Bitext {
    pub sides: [Lists<u32>; 2],
    /// The size of the vocabulary, which is one more than the highest id.
    pub words: usize,
    /// See [`Corpus::set_link_priors`](super::Corpus::set_link_priors).
    pub link_priors: Arc<[Vec<f32>]>,
}

impl Bitext {
    pub fn push(&mut self, pair: [&[u32]; 2]) {
        for (side, words) in self.sides.iter_mut().zip(pair) {
            self.words = words.iter().fold(self.words, |most, &word| most.max(word as usize + 1));
            side.push(words.iter().copied());
        }
    }

    pub fn len(&self) -> usize {
        self.sides[0].len()
    }

    pub fn pair(&self, number: usize) -> [&[u32]; 2] {
        [self.sides[0].get(number), self.sides[1].get(number)]
    }

    pub fn link_prior(&self, number: usize) -> &[f32] {
        self.link_priors.get(number).map_or(&[], Vec::as_slice)
    }

    /// For each word, the pairs that have it on one side.
    pub fn postings(&self, side: usize) -> Lists<u32> {
        let mut entries = Vec::new();
        let mut last = vec![u32::MAX; self.words];
        for number in 0..self.len() as u32 {
            for &word in self.sides[side].get(number as usize) {
                entries
                    .extend((std::mem::replace(&mut last[word as usize], number) != number).then_some((word, number)));
            }
        }
        Lists::grouped(self.words, entries.iter().copied())
    }
}
