//! A mixture as a Scorer: each state is one of each member's.

use std::cell::OnceCell;

use lichen_core::{Arena, Cursor, Scorer, State, Word, likeliest};

use super::Mixture;
use crate::lm::model::WordCursor;

impl Scorer for Mixture {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        self.vocabulary().end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        let cursors = self.members.each().map(|member| member.0.cursor(1)).collect();
        Box::new(MixtureCursor { mixture: self, width, cursors, nodes: Arena::default() })
    }
}

#[derive(Default)]
struct Node {
    states: Vec<State>,
    /// The members' log weights, which are empty until the node is predicted.
    log_weights: Vec<f32>,
    best: OnceCell<Box<[(Word, f32)]>>,
}

struct MixtureCursor<'a> {
    mixture: &'a Mixture,
    width: usize,
    cursors: Vec<Box<WordCursor<'a>>>,
    nodes: Arena<Node>,
}

impl MixtureCursor<'_> {
    fn add(&mut self, states: Vec<State>) -> State {
        let state = self.nodes.add(None);
        self.nodes[state] = Node { states, ..Node::default() };
        state
    }

    fn pass_on(&mut self, states: &[State], call: impl Fn(&mut WordCursor, &[State])) {
        for (member, cursor) in self.cursors.iter_mut().enumerate() {
            call(&mut **cursor, &states.iter().map(|&state| self.nodes[state].states[member]).collect::<Vec<_>>());
        }
    }
}

impl Cursor<[Word], Word> for MixtureCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        let nothing = vec![&[][..]; sources.len()];
        let members = self.cursors.iter_mut().zip(&self.mixture.members.views);
        let starts: Vec<_> =
            members.map(|(cursor, view)| cursor.start(if view.reads_source { sources } else { &nothing })).collect();
        (0..sources.len()).map(|at| self.add(starts.iter().map(|own| own[at]).collect())).collect()
    }

    fn advance(&mut self, state: State, word: Word) -> State {
        let members = self.cursors.iter_mut().zip(&self.mixture.members.views).zip(&self.nodes[state].states);
        let states = members.map(|((cursor, view), &own)| cursor.advance(own, view.words[word.index()])).collect();
        self.add(states)
    }

    fn predict(&mut self, states: &[State]) {
        let new: Vec<State> =
            states.iter().copied().filter(|&state| self.nodes[state].log_weights.is_empty()).collect();
        self.pass_on(&new, |cursor, own| cursor.predict(own));
        let mut features = vec![Vec::new(); new.len()];
        for (features, &state) in features.iter_mut().zip(&new) {
            self.cursors
                .iter()
                .zip(&self.nodes[state].states)
                .for_each(|(cursor, &own)| cursor.describe(own, features));
        }
        for (state, log_weights) in new.into_iter().zip(self.mixture.mixer.log_weights(&features)) {
            self.nodes[state].log_weights = log_weights;
        }
    }

    fn log_prob(&self, state: State, word: Word) -> f32 {
        let Node { states, log_weights, .. } = &self.nodes[state];
        let term = |(member, view): (usize, &super::View)| {
            let log_prob = self.cursors[member].log_prob(states[member], view.words[word.index()]);
            f64::from(log_weights[member] + log_prob + view.share(word)).exp()
        };
        self.mixture.members.views.iter().enumerate().map(term).sum::<f64>().ln() as f32
    }

    fn best(&self, state: State) -> &[(Word, f32)] {
        let words = 0..self.mixture.vocabulary().texts().len() as u32;
        self.nodes[state].best.get_or_init(|| likeliest(words.map(|word| self.log_prob(state, Word(word))), self.width))
    }

    fn retain(&mut self, live: &[State]) {
        self.pass_on(live, |cursor, own| cursor.retain(own));
        self.nodes.retain(live, |_| {});
    }
}
