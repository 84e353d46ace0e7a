//! Neural language models. Each reads a sentence from its start, and its output layer shares the words' embeddings.

mod network;
mod output;
mod scorer;
mod train;
mod tree;

use lichen_core::{Vocabulary, Word};
use lichen_tensor::autodiff::{Cell, Nonlinearity, Segments, Tape, Tensor, Weights};
use serde::{Deserialize, Serialize};

use self::network::{Dropout, Network};
pub use self::train::Examples;
use crate::file::require;
use crate::layers::Builder;
use crate::{ModelFile, ModelFileError, Vectors};

/// The kind that a neural language model's file states.
const KIND: &str = "language model";

/// The hidden layers of a neural language model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Dense layers over a fixed number of previous words.
    FeedForward,
    /// Plain recurrent layers.
    Elman,
    /// Gated recurrent units.
    Gru,
    /// Long short-term memory.
    Lstm,
}

/// The nonlinearity of a feed-forward model's hidden layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// The hyperbolic tangent.
    Tanh,
    /// The logistic function.
    Sigmoid,
    /// `max(x, 0)`
    Relu,
}

/// How a model turns its hidden vector into word probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum OutputLayer {
    /// A softmax over the whole vocabulary.
    Softmax,
    /// A full softmax that is trained on a sample of the vocabulary.
    Sampled,
    /// A product of softmaxes along a Huffman tree.
    Hierarchical,
}

/// The architecture of a neural language model.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shape {
    /// The type of the hidden layers.
    pub kind: Kind,
    /// The n-gram order of a feed-forward model, which reads one word fewer.
    pub order: usize,
    /// The nonlinearity of a feed-forward model.
    pub activation: Activation,
    /// The number of hidden layers.
    pub layers: usize,
    /// The units in each hidden layer.
    pub hidden: usize,
    /// The length of a word's vector.
    pub embedding: usize,
    /// The type of the output layer.
    pub output: OutputLayer,
}

#[derive(Serialize, Deserialize)]
struct Description {
    shape: Shape,
    vocabulary: Vocabulary,
    /// How often each word came in the training text. The hierarchical softmax is built from these.
    counts: Vec<u64>,
}

/// A neural language model with its vocabulary.
pub struct NeuralModel {
    description: Description,
    network: Network,
    /// The parameters, which training replaces.
    pub weights: Weights,
}

impl NeuralModel {
    /// An untrained model, given each word's count in the training text. Its embeddings start from `vectors`, if given.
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

    /// Reads a model that [`Self::to_file`] wrote.
    pub fn from_file(file: &ModelFile) -> Result<Self, ModelFileError> {
        let description: Description = file.description(KIND)?;
        let Description { shape, vocabulary, counts } = &description;
        let total = counts.iter().copied().try_fold(0, u64::checked_add);
        require(counts.len() == vocabulary.texts().len() && total.is_some())?;
        let reach = if shape.kind == Kind::FeedForward { shape.order.saturating_sub(1) } else { 1 };
        let builder = Builder::stored(shape.layers, &[shape.hidden, shape.embedding, reach])?;
        let mut model = Self::of(description, None, builder);
        file.fill("", &mut model.weights).map(|()| model)
    }

    /// The model with its vocabulary, ready to be saved.
    pub fn to_file(&self) -> ModelFile {
        ModelFile::new(KIND, &self.description).with_weights("", &self.weights)
    }

    /// The words that the model reads and predicts.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.description.vocabulary
    }

    /// Whether the model carries a state through the sentence, as all but a feed-forward one do.
    pub fn is_recurrent(&self) -> bool {
        self.description.shape.kind != Kind::FeedForward
    }

    /// A copy of the word embeddings.
    pub fn vectors(&self) -> Vectors {
        let mut vectors = Vectors::default();
        let rows = self.vocabulary().texts().iter().zip(self.weights[self.network.output.table].rows());
        rows.for_each(|(word, row)| vectors.add(word, row));
        vectors
    }

    /// Every recurrent layer's output before each word, `[words, layers × hidden]`. Each sentence has its end.
    pub(crate) fn hidden_states(&self, sentences: &[&[Word]]) -> Tensor {
        let mut tape = Tape::inference(&self.weights);
        let (contexts, bounds) = self.contexts(sentences);
        let states = self.network.forward(&mut tape, &contexts, &bounds, None, Dropout::default()).states;
        let outputs: Vec<_> =
            states.into_iter().map(|one| tape.columns(one, 0..self.description.shape.hidden)).collect();
        let all = tape.concat(&outputs);
        tape[all].clone()
    }

    /// The words that the network reads before each word, oldest first, and the sentences' bounds.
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
