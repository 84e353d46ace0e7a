//! A neural language model as a Scorer. A state keeps the vector that predicts the next word, and each softmax's total.

use std::cell::{OnceCell, RefCell};

use lichen_core::{Arena, Cursor, Scorer, State, Word, likeliest};
use lichen_tensor::autodiff::{Segments, Tape, Tensor};
use lichen_tensor::dot;
use rustc_hash::FxHashMap;

use super::NeuralModel;
use super::network::Dropout;
use crate::log_softmax;

/// Rows of logits at a time.
const BATCH: usize = 192;

impl Scorer for NeuralModel {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        self.vocabulary().end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        Box::new(NeuralCursor { model: self, width, nodes: Arena::default() })
    }
}

#[derive(Default)]
struct Node {
    /// The last words, oldest first.
    context: Vec<Word>,
    /// The input of the output layer. It and `states` are empty until the node is predicted.
    vector: Vec<f32>,
    states: Vec<Vec<f32>>,
    /// The log of the total of a plain softmax.
    total: f32,
    /// The log probabilities in each group of a hierarchy that has been asked about.
    groups: RefCell<FxHashMap<u32, Vec<f32>>>,
    best: OnceCell<Box<[(Word, f32)]>>,
}

struct NeuralCursor<'a> {
    model: &'a NeuralModel,
    width: usize,
    nodes: Arena<Node>,
}

impl NeuralCursor<'_> {
    fn add(&mut self, parent: Option<State>, context: Vec<Word>) -> State {
        let state = self.nodes.add(parent);
        self.nodes[state] = Node { context, ..Node::default() };
        state
    }

    /// Predicts a batch of states, of which either all have a predicted parent or none has a parent.
    fn run(&mut self, states: &[State]) {
        let network = &self.model.network;
        let mut tape = Tape::inference(&self.model.weights);
        let contexts: Vec<Word> = states.iter().flat_map(|&state| &self.nodes[state].context).copied().collect();
        let parents: Vec<&Node> =
            states.iter().filter_map(|&state| Some(&self.nodes[self.nodes.parent(state)?])).collect();
        let from = parents.first().map(|first| {
            let values =
                |layer: usize| parents.iter().flat_map(|parent| &parent.states[layer]).copied().collect::<Vec<_>>();
            let layers = first.states.iter().enumerate();
            layers.map(|(layer, state)| tape.constant(Tensor::new(&values(layer), state.len()))).collect::<Vec<_>>()
        });
        let hidden = network.forward(
            &mut tape,
            &contexts,
            &Segments::uniform(states.len(), 1),
            from.as_deref(),
            Dropout::default(),
        );
        let totals = network.output.is_flat().then(|| {
            let logits = tape.affine(hidden.vectors, network.output.table, network.output.bias);
            tape.log_sum_exp(logits, &Segments::uniform(states.len(), tape[logits].width()))
        });
        for (row, &state) in states.iter().enumerate() {
            let node = &mut self.nodes[state];
            node.vector = tape[hidden.vectors].row(row).into();
            node.states = hidden.states.iter().map(|&layer| tape[layer].row(row).into()).collect();
            node.total = totals.map_or(0.0, |totals| tape[totals][row]);
            self.nodes.detach(state);
        }
    }
}

impl Cursor<[Word], Word> for NeuralCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        let context = vec![self.model.vocabulary().start; self.model.network.reach];
        sources.iter().map(|_| self.add(None, context.clone())).collect()
    }

    fn advance(&mut self, state: State, word: Word) -> State {
        let context = self.nodes[state].context[1..].iter().copied().chain([word]).collect();
        self.add(self.model.is_recurrent().then_some(state), context)
    }

    fn predict(&mut self, states: &[State]) {
        for wave in self.nodes.waves(states, |node| node.vector.is_empty()) {
            wave.chunks(BATCH).for_each(|batch| self.run(batch));
        }
    }

    fn log_prob(&self, state: State, word: Word) -> f32 {
        let node = &self.nodes[state];
        let output = &self.model.network.output;
        let weights = &self.model.weights;
        let logit = |row: usize| dot(&node.vector, weights[output.table].row(row)) + weights[output.bias][row];
        if output.is_flat() {
            return (logit(word.index()) - node.total).min(0.0);
        }
        let weigh = |group: u32| {
            let mut scores: Vec<f32> =
                output.tree.groups[group as usize].iter().map(|&row| logit(row as usize)).collect();
            log_softmax(&mut scores);
            scores
        };
        let mut groups = node.groups.borrow_mut();
        output
            .tree
            .path(word.0)
            .map(|[group, at]| groups.entry(group).or_insert_with(|| weigh(group))[at as usize])
            .sum()
    }

    fn best(&self, state: State) -> &[(Word, f32)] {
        let words = 0..self.model.vocabulary().texts().len() as u32;
        self.nodes[state].best.get_or_init(|| likeliest(words.map(|word| self.log_prob(state, Word(word))), self.width))
    }

    fn describe(&self, state: State, features: &mut Vec<f32>) {
        features.extend(self.nodes[state].vector.iter().chain([&self.nodes[state].total]));
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes.retain(live, |_| {});
    }
}
