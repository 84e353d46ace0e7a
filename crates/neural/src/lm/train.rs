//! Training a language model.

use lichen_core::Word;
use lichen_tensor::autodiff::{Tape, Var, Weights};
use rayon::prelude::*;

use super::network::Dropout;
use super::output::Noise;
use super::{Kind, NeuralModel, OutputLayer};
use crate::training::{Hyperparameters, Task, batches};

/// The most words in an example. A longer sentence is split, which bounds the memory that a batch takes.
const LONGEST: usize = 256;

/// The [`Task`] of training a language model.
pub struct Examples<'a> {
    model: &'a NeuralModel,
    train: Vec<&'a [Word]>,
    dev: Vec<&'a [Word]>,
    dropout: f32,
    noise: Option<Noise>,
}

impl<'a> Examples<'a> {
    /// A task on two texts of whole sentences, each sentence with its end. `dev` may be empty.
    pub fn new(model: &'a NeuralModel, train: &'a [Word], dev: &'a [Word], dropout: f32) -> Self {
        let sentences = |text: &'a [Word]| text.split_inclusive(|&word| word == model.vocabulary().end);
        let [train, dev] = [train, dev].map(|text| sentences(text).flat_map(|words| words.chunks(LONGEST)).collect());
        let is_sampled = model.description.shape.output == OutputLayer::Sampled;
        Self { model, train, dev, dropout, noise: is_sampled.then(|| Noise::new(&model.description.counts)) }
    }

    fn nll(&self, tape: &mut Tape, sentences: &[&[Word]], noise: Option<&Noise>) -> Var {
        let network = &self.model.network;
        let (contexts, bounds) = self.model.contexts(sentences);
        let dropout = Dropout { units: self.dropout, recurrent: self.dropout / 2.0 };
        let vectors = network.forward(tape, &contexts, &bounds, None, dropout).vectors;
        match noise {
            Some(noise) => network.output.sampled_loss(tape, vectors, &sentences.concat(), noise),
            None => network.output.loss(tape, vectors, &sentences.concat()),
        }
    }
}

impl Task for Examples<'_> {
    fn metric(&self) -> &'static str {
        "perplexity"
    }

    fn defaults(&self) -> Hyperparameters {
        // With no gates, a large step saturates the units, or makes the recurrence chaotic.
        let rate = match self.model.description.shape.kind {
            Kind::Elman => 0.003,
            Kind::FeedForward => 0.004,
            Kind::Gru | Kind::Lstm => 0.006,
        };
        Hyperparameters { rate, decay: 0.1, batch: 700, epochs: 10 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|words| words.len()).collect()
    }

    /// Unless the text has an unknown word of its own, a word that it has just once is taken for one half the time.
    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let counts = &self.model.description.counts;
        let unknown = self.model.vocabulary().unknown;
        let mut sentences: Vec<Vec<Word>> = examples.iter().map(|&example| self.train[example].into()).collect();
        if let Some(random) = tape.random().filter(|_| counts[unknown.index()] == 0) {
            let rare = sentences.iter_mut().flatten().filter(|word| counts[word.index()] == 1);
            rare.filter(|word| **word != self.model.vocabulary().end && random.bool()).for_each(|word| *word = unknown);
        }
        let sentences: Vec<&[Word]> = sentences.iter().map(Vec::as_slice).collect();
        (self.nll(tape, &sentences, self.noise.as_ref()), sentences.iter().map(|words| words.len()).sum())
    }

    fn validate(&self, weights: &Weights) -> Option<f64> {
        let total = |sentences: &[&[Word]]| {
            let mut tape = Tape::inference(weights);
            let terms = self.nll(&mut tape, sentences, None);
            tape[terms].iter().map(|&term| f64::from(term)).sum::<f64>()
        };
        let totals: Vec<f64> = batches(&self.dev, 200, |words| words.len()).into_par_iter().map(total).collect();
        let tokens: usize = self.dev.iter().map(|words| words.len()).sum();
        (tokens > 0).then(|| (totals.iter().sum::<f64>() / tokens as f64).exp())
    }
}
