//! Training a tagger.

use lichen_tensor::autodiff::{Segments, Tape, Var, Weights};

use super::{TaggedSentence, Tagger};
use crate::Token;
use crate::training::{Hyperparameters, Task};

/// The most words that are tagged as one sequence. Splitting a longer sentence bounds the memory that a batch takes.
pub(super) const LONGEST: usize = 500;

/// The [`Task`] of training a tagger.
pub struct Examples<'a> {
    tagger: &'a Tagger,
    train: Vec<(&'a [Token], &'a [String])>,
    dev: &'a [TaggedSentence],
    dropout: f32,
}

impl<'a> Examples<'a> {
    /// A task on `train`, which the tagger was made from, and `dev`, which may be empty.
    pub fn new(tagger: &'a Tagger, train: &'a [TaggedSentence], dev: &'a [TaggedSentence], dropout: f32) -> Self {
        let train = train.iter().flat_map(|one| one.words.chunks(LONGEST).zip(one.tags.chunks(LONGEST))).collect();
        Self { tagger, train, dev, dropout }
    }
}

impl Tagger {
    /// The negative log-likelihood of each tag after those before it, `[words, 1]`.
    pub(super) fn nll(&self, tape: &mut Tape, context: Var, tags: &[u32], sentences: &Segments) -> Var {
        let tag = |row: u32| tags.get(row as usize).copied().unwrap_or(self.description.tags.texts().len() as u32);
        let earlier: Vec<_> =
            sentences.neighbours(-1).zip(sentences.neighbours(-2)).map(|(a, b)| [a, b].map(tag)).collect();
        let logits = self.network.logits(tape, context, &earlier, sentences, None).0;
        tape.cross_entropy(logits, tags)
    }
}

impl Task for Examples<'_> {
    fn metric(&self) -> &'static str {
        "error %"
    }

    fn defaults(&self) -> Hyperparameters {
        Hyperparameters { rate: 0.004, decay: 0.05, batch: 400, epochs: 20 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|one| one.0.len()).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let Tagger { description, network, .. } = self.tagger;
        let batch = examples.iter().map(|&at| self.train[at]);
        let words: Vec<&Token> = batch.clone().flat_map(|one| one.0).collect();
        let tags: Vec<u32> =
            batch.clone().flat_map(|one| one.1).filter_map(|tag| Some(description.tags.find(tag)?.0)).collect();
        let sentences: Segments = batch.map(|one| one.0.len()).collect();
        let context = network.forward(tape, description, &words, &sentences, &tags, self.dropout);
        (self.tagger.nll(tape, context, &tags, &sentences), tags.len())
    }

    fn validate(&self, weights: &Weights) -> Option<f64> {
        let found =
            self.tagger.tag_with(weights, &self.dev.iter().map(|one| &one.words[..]).collect::<Vec<_>>(), 2).concat();
        let wrong = self.dev.iter().flat_map(|one| &one.tags).zip(&found).filter(|(right, found)| right != found);
        (!found.is_empty()).then(|| 100.0 * wrong.count() as f64 / found.len() as f64)
    }
}
