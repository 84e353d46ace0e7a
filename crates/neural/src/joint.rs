//! A feed-forward joint model (Devlin et al., 2014): a word's score from the few before it and a window of the source.
//!
//! It is trained to need no normalising, and its first layer is a sum of rows of a table, so a score costs one dot product.

use lichen_core::{Cursor, Scorer, State, Word};
use lichen_tensor::autodiff::{Nonlinearity, Segments, Tape, Var, Weights};
use lichen_tensor::dot;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::layers::Builder;
use crate::training::{Hyperparameters, Task};
use crate::{ModelFile, ModelFileError};

const KIND: &str = "joint model";

const HISTORY: usize = 3;
/// Source words on each side of the one that the word comes from.
const REACH: usize = 3;
const PLACES: usize = HISTORY + 2 * REACH + 1;
const EMBEDDING: usize = 48;
const HIDDEN: usize = 192;
/// How many of each side's commonest words have a class of their own. The rest share one.
const MAX_WORDS: usize = 4000;
/// The weight of the penalty that holds the log of the softmax's normaliser near zero.
const SELF_NORMALIZATION: f32 = 0.1;

const EDGE: u32 = 0;
const RARE: u32 = 1;

/// A sentence pair in which each target word has its affiliation: the source position that it comes from.
#[derive(Hash)]
pub struct AffiliatedPair {
    /// The source words.
    pub source: Vec<Word>,
    /// The target words, each with its source position.
    pub target: Vec<(Word, usize)>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    /// Each side's words, in the order of their classes after `EDGE` and `RARE`.
    words: [Vec<u32>; 2],
}

/// A self-normalised feed-forward model of a target word, given the three before it and seven source words.
pub struct JointModel {
    description: Description,
    classes: [FxHashMap<u32, u32>; 2],
    embeddings: [Var; 2],
    hidden: [Var; 2],
    output: [Var; 2],
    /// The parameters, which training replaces.
    pub weights: Weights,
    /// For each position in the context, each class's precomputed term of the hidden layer's sum.
    sums: Vec<lichen_tensor::autodiff::Tensor>,
}

impl JointModel {
    /// An untrained model with the vocabulary of `pairs`.
    pub fn new(pairs: &[AffiliatedPair], seed: u64) -> Self {
        let commonest = |words: &mut dyn Iterator<Item = Word>| {
            let mut counts: FxHashMap<u32, u32> = FxHashMap::default();
            words.for_each(|word| *counts.entry(word.0).or_default() += 1);
            let mut ranked: Vec<_> = counts.into_iter().filter(|one| one.1 > 1).collect();
            ranked.sort_unstable_by_key(|&(word, count)| (u32::MAX - count, word));
            ranked.into_iter().take(MAX_WORDS).map(|one| one.0).collect()
        };
        let sources = commonest(&mut pairs.iter().flat_map(|pair| &pair.source).copied());
        let targets = commonest(&mut pairs.iter().flat_map(|pair| &pair.target).map(|one| one.0));
        Self::of(Description { words: [sources, targets] }, seed)
    }

    fn of(description: Description, seed: u64) -> Self {
        let mut builder = Builder::new(seed);
        let sizes = description.words.each_ref().map(|words| words.len() + 2);
        let embeddings = [0, 1].map(|side| builder.table(["sources", "targets"][side], [sizes[side], EMBEDDING], 0.3));
        let hidden = builder.dense("hidden", PLACES * EMBEDDING, HIDDEN);
        let output = builder.dense("output", HIDDEN, sizes[1]);
        builder.weights[output.bias].fill(-(sizes[1] as f32).ln());
        let classes = description.words.each_ref().map(|words| words.iter().copied().zip(2..).collect());
        let [hidden, output] = [hidden, output].map(|dense| [dense.weight, dense.bias]);
        Self { description, classes, embeddings, hidden, output, weights: builder.weights, sums: Vec::new() }
    }

    /// Reads a model, and precomputes its first layer. Only a model that was read in this way can score.
    pub fn from_file(file: &ModelFile) -> Result<Self, ModelFileError> {
        let mut model = Self::of(file.description(KIND)?, 0);
        file.fill("", &mut model.weights)?;
        let mut tape = Tape::inference(&model.weights);
        let sums = (0..PLACES).map(|place| {
            let weight = tape.columns(model.hidden[0], place * EMBEDDING..(place + 1) * EMBEDDING);
            let sums = tape.affine(
                model.embeddings[usize::from(place < HISTORY)],
                weight,
                (place == 0).then_some(model.hidden[1]),
            );
            tape[sums].clone()
        });
        Ok(Self { sums: sums.collect(), ..model })
    }

    /// The model's file for a phrase system whose words have new numbers, or are gone.
    pub fn renumbered(mut self, number: impl Fn(Word) -> Option<Word>) -> ModelFile {
        let words = self.description.words.iter_mut().flatten();
        words.for_each(|word| *word = number(Word(*word)).map_or(u32::MAX, |now| now.0));
        self.to_file()
    }

    /// The model with its vocabulary, ready to be saved.
    pub fn to_file(&self) -> ModelFile {
        ModelFile::new(KIND, &self.description).with_weights("", &self.weights)
    }

    fn class(&self, side: usize, word: Word) -> u32 {
        self.classes[side].get(&word.0).copied().unwrap_or(RARE)
    }

    /// The token that the model's [`Scorer`] takes for a word that comes from a source position.
    pub fn token(&self, word: Word, position: usize) -> Word {
        Word((position as u32) << 16 | self.class(1, word))
    }

    /// The classes that the network reads before a token, and the token's own. The end comes from just past the source.
    fn context(history: [u32; HISTORY], source: &[u32], token: Word) -> ([u32; PLACES], u32) {
        let class = token.0 & 0xffff;
        let position = if token.0 == EDGE { source.len() } else { token.index() >> 16 };
        let word = |place: usize| (position + place).checked_sub(HISTORY + REACH).and_then(|at| source.get(at));
        (std::array::from_fn(|place| history.get(place).or_else(|| word(place)).copied().unwrap_or(EDGE)), class)
    }

    /// Each word's negative log-likelihood, and the log of its softmax's normaliser.
    fn nll<'a>(&self, tape: &mut Tape, pairs: impl Iterator<Item = &'a AffiliatedPair>) -> [Var; 2] {
        let mut contexts = Vec::new();
        let mut answers = Vec::new();
        for AffiliatedPair { source, target } in pairs {
            let source = source.iter().map(|&word| self.class(0, word)).collect::<Vec<_>>();
            let mut history = [EDGE; HISTORY];
            for token in target.iter().map(|&(word, position)| self.token(word, position)).chain([Word(EDGE)]) {
                let (context, class) = Self::context(history, &source, token);
                contexts.push(context);
                answers.push(class);
                history = shifted(history, class);
            }
        }
        let column = |place: usize| {
            tape.gather_rows(
                self.embeddings[usize::from(place < HISTORY)],
                contexts.iter().map(|all| all[place]).collect(),
            )
        };
        let columns: Vec<_> = (0..PLACES).map(column).collect();
        let x = tape.concat(&columns);
        let x = tape.dropout(x, 0.15);
        let x = tape.affine(x, self.hidden[0], self.hidden[1]);
        let x = tape.activate(x, Nonlinearity::Relu);
        let logits = tape.affine(x, self.output[0], self.output[1]);
        let classes = tape[logits].width();
        let chosen =
            tape.take(logits, (0..).zip(&answers).map(|(row, &class)| row * classes + class as usize).collect(), 1);
        let totals = tape.log_sum_exp(logits, &Segments::uniform(answers.len(), classes));
        [tape.subtract(totals, chosen), totals]
    }
}

fn shifted(history: [u32; HISTORY], class: u32) -> [u32; HISTORY] {
    std::array::from_fn(|at| history.get(at + 1).copied().unwrap_or(class))
}

/// The [`Task`] of training a joint model.
pub struct Examples<'a> {
    /// The model to train.
    pub model: &'a JointModel,
    /// The training set.
    pub train: &'a [AffiliatedPair],
}

impl Task for Examples<'_> {
    fn metric(&self) -> &'static str {
        "perplexity"
    }

    fn defaults(&self) -> Hyperparameters {
        Hyperparameters { rate: 0.005, decay: 0.05, batch: 500, epochs: 5 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|pair| pair.target.len() + 1).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let [nll, totals] = self.model.nll(tape, examples.iter().map(|&at| &self.train[at]));
        let squares = tape.multiply(totals, totals);
        let penalties = tape.scale(squares, SELF_NORMALIZATION);
        (tape.add(nll, penalties), tape[totals].len())
    }
}

impl Scorer for JointModel {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        Word(EDGE)
    }

    fn cursor(&self, _: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        Box::new(JointCursor { model: self, sources: Vec::new(), states: Vec::new() })
    }
}

/// A cursor that proposes no tokens, since the next word's source position is the search's to choose.
struct JointCursor<'a> {
    model: &'a JointModel,
    sources: Vec<Vec<u32>>,
    /// Each state's sentence and history.
    states: Vec<(usize, [u32; HISTORY])>,
}

impl JointCursor<'_> {
    fn add(&mut self, sentence: usize, history: [u32; HISTORY]) -> State {
        self.states.push((sentence, history));
        State(self.states.len() as u32 - 1)
    }
}

impl Cursor<[Word], Word> for JointCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        let begin = |source: &&[Word]| {
            self.sources.push(source.iter().map(|&word| self.model.class(0, word)).collect());
            self.add(self.sources.len() - 1, [EDGE; HISTORY])
        };
        sources.iter().map(begin).collect()
    }

    fn advance(&mut self, state: State, token: Word) -> State {
        let (sentence, history) = self.states[state.index()];
        self.add(sentence, shifted(history, token.0 & 0xffff))
    }

    fn predict(&mut self, _: &[State]) {}

    fn log_prob(&self, state: State, token: Word) -> f32 {
        let (sentence, history) = self.states[state.index()];
        let JointModel { sums, weights, output, .. } = self.model;
        let (context, class) = JointModel::context(history, &self.sources[sentence], token);
        let mut hidden = [0.0; HIDDEN];
        for (table, class) in sums.iter().zip(context) {
            hidden.iter_mut().zip(table.row(class as usize)).for_each(|(sum, share)| *sum += share);
        }
        dot(&hidden.map(|sum: f32| sum.max(0.0)), weights[output[0]].row(class as usize))
            + weights[output[1]][class as usize]
    }

    fn best(&self, _: State) -> &[(Word, f32)] {
        &[]
    }

    fn merge_key(&self, state: State) -> u64 {
        let (sentence, history) = self.states[state.index()];
        history.into_iter().fold(sentence as u64, |key, class| key << 16 | u64::from(class))
    }

    fn retain(&mut self, live: &[State]) {
        if live.is_empty() {
            self.sources = Vec::new();
            self.states = Vec::new();
        }
    }
}

#[test]
fn its_raw_scores_are_nearly_normalised_and_follow_the_source() {
    use crate::training::{Plan, Run};
    let mut random = fastrand::Rng::with_seed(1);
    let mut pair = || {
        let source: Vec<Word> = (0..4).map(|_| Word(random.u32(..6))).collect();
        AffiliatedPair { target: (0..4).rev().map(|at| (Word(source[at].0 + 10), at)).collect(), source }
    };
    let pairs: Vec<_> = (0..200).map(|_| pair()).collect();
    let mut model = JointModel::new(&pairs, 0);
    let examples = Examples { model: &model, train: &pairs };
    let plan = Plan { epochs: Some(12), batch: Some(50), ..Plan::with_seed(0) };
    model.weights = Run::new(&examples, model.weights.clone(), plan, std::time::Instant::now()).train().unwrap();
    let model = JointModel::from_file(&model.to_file()).unwrap();
    let case = pair();
    let mut cursor = model.cursor(1);
    let mut tape = Tape::inference(&model.weights);
    let [nll, totals] = model.nll(&mut tape, [&case].into_iter());
    let tokens: Vec<_> = case.target.iter().map(|&(word, at)| model.token(word, at)).chain([model.end()]).collect();
    let start = cursor.start(&[&case.source])[0];
    for (row, (state, token)) in cursor.follow(start, &tokens).into_iter().zip(tokens).enumerate() {
        assert!((cursor.log_prob(state, token) + tape[nll][row] - tape[totals][row]).abs() < 1e-3);
        assert!(tape[nll][row] < 0.3 && tape[totals][row].abs() < 1.0, "{row}");
    }
}
