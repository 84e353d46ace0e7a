//! Neural language models. Each reads a sentence from its start, and its output layer shares the words' embeddings.

mod lessons;
mod network;
mod output;
mod scorer;
mod tree;

use lichen_core::{Vocabulary, Word};
use lichen_tensor::autodiff::{Cell, Nonlinearity, Segments, Tape, Tensor, Weights};
use serde::{Deserialize, Serialize};

pub use self::lessons::Lessons;
use self::network::{Dropout, Network};
use crate::file::require;
use crate::layers::Builder;
use crate::{ModelFile, Vectors};

pub const KIND: &str = "language model";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    FeedForward,
    Elman,
    Gru,
    Lstm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    Tanh,
    Sigmoid,
    Relu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OutputLayer {
    Softmax,
    Sampled,
    Hierarchical,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub kind: Kind,
    /// These two are for a feed-forward model.
    pub order: usize,
    pub activation: Activation,
    pub layers: usize,
    pub hidden: usize,
    pub embedding: usize,
    pub output: OutputLayer,
}

#[derive(Serialize, Deserialize)]
struct Description {
    shape: Shape,
    vocabulary: Vocabulary,
    /// Of each word in the training text. They decide the hierarchy.
    counts: Vec<u64>,
}

pub struct NeuralModel {
    description: Description,
    network: Network,
    pub weights: Weights,
}

impl NeuralModel {
    pub fn new(shape: Shape, vocabulary: Vocabulary, counts: Vec<u64>, vectors: Option<&Vectors>, seed: u64) -> Self {
        Self::of(Description { shape, vocabulary, counts }, vectors, Builder::new(seed))
    }

    fn of(description: Description, vectors: Option<&Vectors>, mut builder: Builder) -> Self {
        let network = Network::new(&mut builder, description.shape, &description.counts);
        if let Some(vectors) = vectors {
            vectors.copy_into(&mut builder.weights[network.output.table], description.vocabulary.words(), 0.1);
        }
        Self { description, network, weights: builder.weights }
    }

    pub fn from_file(file: &ModelFile) -> Result<Self, String> {
        let description: Description = file.description(KIND)?;
        let Description { shape, vocabulary, counts } = &description;
        let total = counts.iter().copied().try_fold(0, u64::checked_add);
        require(counts.len() == vocabulary.texts().len() && total.is_some())?;
        let reach = if shape.kind == Kind::FeedForward { shape.order.saturating_sub(1) } else { 1 };
        let builder = Builder::stored(shape.layers, &[shape.hidden, shape.embedding, reach])?;
        let mut model = Self::of(description, None, builder);
        file.fill("", &mut model.weights).map(|()| model)
    }

    pub fn to_file(&self) -> ModelFile {
        ModelFile::new(KIND, &self.description).with_weights("", &self.weights)
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        &self.description.vocabulary
    }

    pub fn is_recurrent(&self) -> bool {
        self.description.shape.kind != Kind::FeedForward
    }

    pub fn vectors(&self) -> Vectors {
        let mut vectors = Vectors::default();
        let rows = self.vocabulary().texts().iter().zip(self.weights[self.network.output.table].rows());
        rows.for_each(|(word, row)| vectors.add(word, row));
        vectors
    }

    /// Every recurrent layer's output, side by side, before each word. Each sentence has its end.
    pub(crate) fn trajectories(&self, sentences: &[&[Word]]) -> Tensor {
        let mut tape = Tape::off(&self.weights);
        let (contexts, bounds) = self.contexts(sentences);
        let states = self.network.read(&mut tape, &contexts, &bounds, None, Dropout::default()).states;
        let outputs: Vec<_> =
            states.into_iter().map(|one| tape.columns(one, 0..self.description.shape.hidden)).collect();
        let all = tape.concat(&outputs);
        tape[all].clone()
    }

    /// What the network reads before each word, oldest first.
    fn contexts(&self, sentences: &[&[Word]]) -> (Vec<Word>, Segments) {
        let reach = self.network.reach;
        let start = self.vocabulary().start;
        let before = |words: &[Word], at: usize, back| at.checked_sub(back).map_or(start, |at: usize| words[at]);
        let places = sentences.iter().flat_map(|words| (0..words.len()).map(move |at| (words, at)));
        let contexts = places.flat_map(|(words, at)| (1..=reach).rev().map(move |back| before(words, at, back)));
        (contexts.collect(), sentences.iter().map(|words| words.len()).collect())
    }
}

impl Kind {
    fn cell(self) -> Option<Cell> {
        match self {
            Self::FeedForward => None,
            Self::Elman => Some(Cell::Elman),
            Self::Gru => Some(Cell::Gru),
            Self::Lstm => Some(Cell::Lstm),
        }
    }
}

impl From<Activation> for Nonlinearity {
    fn from(activation: Activation) -> Self {
        match activation {
            Activation::Tanh => Self::Tanh,
            Activation::Sigmoid => Self::Sigmoid,
            Activation::Relu => Self::Relu,
        }
    }
}

#[cfg(test)]
mod tests;
