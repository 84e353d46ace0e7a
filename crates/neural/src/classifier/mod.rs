//! A sentence classifier on the bidirectional encoder, which can show the words that decided, or on a Tree-LSTM.

#[cfg(test)]
mod tests;
mod train;
mod tree;

use lichen_core::WordList;
use lichen_tensor::autodiff::{Segments, Tape, Var, Weights};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::train::Examples;
pub use self::tree::{Branching, Span};
use self::tree::{TreeEncoder, by_policy};
use crate::embedder::{Inventory, StackedBiLstm, WordEmbedder, repeated};
use crate::layers::{Builder, Dense, log_softmax_rows};
use crate::training::batches;
use crate::{ModelFile, ModelFileError, Size, Token, Vectors};

const KIND: &str = "classifier";

/// The most words of a text that are read.
pub const LONGEST: usize = 1000;

/// A text and its class.
#[derive(Clone, Debug, Hash)]
pub struct LabelledText {
    /// The text's words, of which there is at least one.
    pub words: Vec<Token>,
    /// The name of the class.
    pub label: String,
}

/// The encoder between a classifier's words and its label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Architecture {
    /// Bidirectional LSTMs with max pooling.
    Bidirectional,
    /// Hard attention before the bidirectional LSTMs, which aims to read this share of the words.
    Rationales(f32),
    /// A Tree-LSTM over a binary tree of the words.
    Tree(Branching),
}

/// What a classifier makes of one text.
#[derive(Default)]
pub struct Prediction<'a> {
    /// Each label with its probability, likeliest first.
    pub labels: Vec<(&'a str, f32)>,
    /// The positions of the only words that the prediction rests on, if the model has hard attention.
    pub rationale: Option<Vec<usize>>,
    /// The inner nodes of a Tree-LSTM's tree over the words that were read, children first.
    pub tree: Option<Vec<Span>>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    size: Size,
    /// The share of the words that hard attention aims to read, if the model has it.
    attention: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tree: Option<Branching>,
    labels: WordList,
    inventory: Inventory,
    phrases: WordList,
}

enum Body {
    Bidirectional(StackedBiLstm),
    Tree(TreeEncoder),
}

/// A text classifier: the sum of a neural encoder's logits and a linear model's.
pub struct Classifier {
    description: Description,
    embedder: WordEmbedder,
    body: Body,
    output: Dense,
    /// A linear model of words and pairs of words, which adds to the logits.
    phrases: Var,
    /// The network that gives each word's logits for being hidden and being read (Lei et al., 2016).
    selector: Option<(StackedBiLstm, Dense)>,
    /// The parameters, which training replaces.
    pub weights: Weights,
}

fn read_part(words: &[Token]) -> &[Token] {
    &words[..words.len().min(LONGEST)]
}

fn phrases(words: &[Token]) -> impl Iterator<Item = String> {
    let pairs = words.windows(2).map(|two| format!("{} {}", two[0].text, two[1].text));
    let pairs = pairs.chain(words.first().map(|first| format!(" {}", first.text)));
    words.iter().map(|word| word.text.clone()).chain(pairs).map(|phrase| phrase.to_lowercase())
}

impl Classifier {
    /// An untrained classifier with the words and labels of `text`. Its embeddings start from `vectors`, if given.
    pub fn new(size: Size, design: Architecture, text: &[LabelledText], vectors: Option<&Vectors>, seed: u64) -> Self {
        let (attention, tree) = match design {
            Architecture::Bidirectional => (None, None),
            Architecture::Rationales(aim) => (Some(aim), None),
            Architecture::Tree(branching) => (None, Some(branching)),
        };
        let mut labels = WordList::default();
        let texts = text.iter().map(|one| read_part(&one.words));
        text.iter().for_each(|one| _ = labels.add(&one.label));
        let inventory = Inventory::new(texts.clone().flatten(), size.embedding, vectors);
        // Hard attention must be the only way from the words to the label.
        let phrases = repeated(texts.filter(|_| attention.is_none()).flat_map(phrases)).0;
        Self::of(Description { size, attention, tree, labels, inventory, phrases }, vectors, Builder::new(seed))
    }

    fn of(description: Description, vectors: Option<&Vectors>, mut builder: Builder) -> Self {
        let size = description.size;
        let labels = description.labels.texts().len();
        let embedder = WordEmbedder::new(&mut builder, &description.inventory, vectors);
        let selector = description.attention.map(|_| {
            (
                StackedBiLstm::new(&mut builder, "selector", embedder.width, size),
                builder.dense("selector.output", 2 * size.hidden, 2),
            )
        });
        let (body, width) = match description.tree {
            None => (
                Body::Bidirectional(StackedBiLstm::new(&mut builder, "encoder", embedder.width, size)),
                2 * size.hidden,
            ),
            Some(kind) => (Body::Tree(TreeEncoder::new(&mut builder, kind, embedder.width, size.hidden)), size.hidden),
        };
        Self {
            body,
            output: builder.dense("output", width, labels),
            phrases: builder.table("phrases", [description.phrases.texts().len().max(1), labels], 0.0),
            weights: builder.weights,
            description,
            embedder,
            selector,
        }
    }

    /// Reads a classifier that [`Self::to_file`] wrote.
    pub fn from_file(file: &ModelFile) -> Result<Self, ModelFileError> {
        let description: Description = file.description(KIND)?;
        let builder = description.inventory.stored(description.size)?;
        let mut classifier = Self::of(description, None, builder);
        file.fill("", &mut classifier.weights).map(|()| classifier)
    }

    /// The classifier with its vocabulary and labels, ready to be saved.
    pub fn to_file(&self) -> ModelFile {
        ModelFile::new(KIND, &self.description).with_weights("", &self.weights)
    }

    /// Whether the encoder is a Tree-LSTM, whose predictions come with a tree.
    pub fn makes_trees(&self) -> bool {
        matches!(self.body, Body::Tree(_))
    }

    /// Classifies texts in parallel. No text is empty.
    pub fn classify(&self, texts: &[&[Token]]) -> Vec<Prediction<'_>> {
        self.classify_with(&self.weights, texts)
    }

    fn classify_with(&self, weights: &Weights, texts: &[&[Token]]) -> Vec<Prediction<'_>> {
        let classify = |texts: &[&[Token]]| {
            let mut tape = Tape::inference(weights);
            let (words, bounds) = self.embed(&mut tape, texts);
            let mask = self.select(&mut tape, words, &bounds, 0.0).map(|logits| self.decide(&tape[logits], &bounds));
            let words = mask.as_ref().map_or(words, |mask| tape.scale_rows(words, mask.clone()));
            let (deep, trees) = self.deep_logits(&mut tape, words, &bounds, 0.0);
            let linear = self.linear_logits(&mut tape, texts);
            let mut trees = trees.into_iter();
            let logits = tape.add(deep, linear);
            // Each half is trained to be right by itself, so their mean is as sure as it should be.
            let logits = tape.scale_rows(logits, vec![if mask.is_some() { 1.0 } else { 0.5 }; texts.len()]);
            let prediction = |(row, words): (&[f32], std::ops::Range<usize>)| {
                let names = self.description.labels.texts().iter().map(|label| &**label);
                let mut labels: Vec<_> = names.zip(row.iter().map(|log_prob| log_prob.exp())).collect();
                labels.sort_by(|a, b| b.1.total_cmp(&a.1));
                let rationale =
                    mask.as_ref().map(|mask| (0..words.len()).filter(|at| mask[words.start + at] > 0.0).collect());
                Prediction { labels, rationale, tree: trees.next() }
            };
            log_softmax_rows(&mut tape, logits).rows().zip(bounds.ranges()).map(prediction).collect::<Vec<_>>()
        };
        batches(texts, 1500, |words| words.len()).into_par_iter().flat_map_iter(classify).collect()
    }

    fn embed(&self, tape: &mut Tape, texts: &[&[Token]]) -> (Var, Segments) {
        let words: Vec<&Token> = texts.iter().flat_map(|words| read_part(words)).collect();
        (
            self.embedder.embed(tape, &self.description.inventory, &words),
            texts.iter().map(|words| read_part(words).len()).collect(),
        )
    }

    fn select(&self, tape: &mut Tape, words: Var, texts: &Segments, dropout: f32) -> Option<Var> {
        let (encoder, output) = self.selector.as_ref()?;
        let x = encoder.encode(tape, words, texts, dropout);
        Some(output.apply(tape, x))
    }

    /// The rationale as a mask: 1 for each word that is likelier to be read than not, and for each text's likeliest.
    fn decide(&self, logits: &[f32], texts: &Segments) -> Vec<f32> {
        let leads: Vec<f32> = logits.as_chunks().0.iter().map(|[hidden, read]| read - hidden).collect();
        let mut mask: Vec<f32> = leads.iter().map(|&lead| f32::from(lead > 0.0)).collect();
        texts.ranges().for_each(|words| mask[words.start + crate::layers::argmax(&leads[words.clone()])] = 1.0);
        mask
    }

    /// The encoder's logits, `[texts, labels]`, and each text's tree if it makes any.
    fn deep_logits(&self, tape: &mut Tape, words: Var, texts: &Segments, dropout: f32) -> (Var, Vec<Vec<Span>>) {
        let (x, trees) = match &self.body {
            Body::Bidirectional(encoder) => {
                let x = encoder.encode(tape, words, texts, dropout);
                (tape.max_pool(x, texts), Vec::new())
            }
            Body::Tree(encoder) => {
                let words = tape.dropout(words, dropout);
                let forest = encoder.parse(tape, words, texts.ranges(), by_policy);
                (tape.dropout(forest.roots, dropout), forest.trees)
            }
        };
        (self.output.apply(tape, x), trees)
    }

    fn linear_logits(&self, tape: &mut Tape, texts: &[&[Token]]) -> Var {
        let known = |words: &&[Token]| {
            phrases(read_part(words)).filter_map(|one| self.description.phrases.find(&one)).collect()
        };
        let bags: Vec<Vec<_>> = texts.iter().map(known).collect();
        // A long step for a rare phrase, which has few updates.
        let members = bags.iter().flat_map(|bag| bag.iter().map(|phrase| (phrase.0, 12.0 / (bag.len() as f32).sqrt())));
        tape.embedding_bag(self.phrases, members, &bags.iter().map(Vec::len).collect())
    }
}
