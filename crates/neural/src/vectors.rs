//! Word vectors, to start a model from or to look into one.

use lichen_core::WordList;
use lichen_tensor::autodiff::Tensor;
use lichen_tensor::dot;

/// A table of word embeddings.
#[derive(Default)]
pub struct Vectors {
    words: WordList,
    values: Vec<f32>,
}

impl Vectors {
    /// Adds a word's vector, which is as long as the others. Of a word that comes twice, the first counts.
    pub fn add(&mut self, word: &str, vector: &[f32]) {
        if self.words.find(word).is_none() {
            self.words.add(word);
            self.values.extend(vector);
        }
    }

    /// The length of each vector, or 0 if there are none.
    pub fn width(&self) -> usize {
        self.values.len() / self.words().len().max(1)
    }

    /// The words, in the order that they were added.
    pub fn words(&self) -> &[Box<str>] {
        self.words.texts()
    }

    /// The word's vector, or else that of its lower case.
    pub fn of(&self, word: &str) -> Option<&[f32]> {
        let word = self.words.find(word).or_else(|| self.words.find(&word.to_lowercase()))?;
        Some(&self.values[word.index() * self.width()..][..self.width()])
    }

    /// The other words by their cosine with this one, closest first.
    pub fn neighbors(&self, word: &str) -> Option<Vec<(&str, f32)>> {
        let own = self.of(word)?;
        let length = |vector| dot(vector, vector).sqrt().max(1e-12);
        let others = self.words().iter().zip(self.values.chunks(own.len())).filter(|other| !std::ptr::eq(other.1, own));
        let mut all: Vec<_> =
            others.map(|(word, other)| (&**word, dot(own, other) / length(own) / length(other))).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        Some(all)
    }

    /// Overwrites the rows of the words that it has. Tools differ in scale, so they are brought to a usual one.
    pub(crate) fn copy_into(&self, table: &mut Tensor, words: &WordList, spread: f32) {
        let mean_square =
            self.values.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>() / self.values.len() as f64;
        let scale = spread / mean_square.sqrt().max(1e-12) as f32;
        for (row, word) in table.rows_mut().zip(words.texts()) {
            row.iter_mut().zip(self.of(word).unwrap_or_default()).for_each(|(to, from)| *to = scale * from);
        }
    }
}
