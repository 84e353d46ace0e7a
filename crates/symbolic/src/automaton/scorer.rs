//! An automaton as a Scorer. Its states are the handles.

use std::cell::OnceCell;

use lichen_core::{Cursor, Scorer, State, Word, likeliest};

use super::Automaton;

impl Scorer for Automaton {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        self.vocabulary.end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        Box::new(AutomatonCursor { automaton: self, width, best: vec![OnceCell::new(); self.states.len()] })
    }
}

type Best = Box<[(Word, f32)]>;

struct AutomatonCursor<'a> {
    automaton: &'a Automaton,
    width: usize,
    best: Vec<OnceCell<Best>>,
}

impl Cursor<[Word], Word> for AutomatonCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        vec![State(self.automaton.start); sources.len()]
    }

    fn advance(&mut self, state: State, word: Word) -> State {
        State(self.automaton.step(state.0, word).0)
    }

    fn predict(&mut self, _: &[State]) {}

    fn log_prob(&self, state: State, word: Word) -> f32 {
        self.automaton.step(state.0, word).1
    }

    fn best(&self, state: State) -> &[(Word, f32)] {
        let all = (0..self.automaton.fallback.len() as u32).map(|word| self.log_prob(state, Word(word)));
        self.best[state.index()].get_or_init(|| likeliest(all, self.width))
    }

    fn describe(&self, state: State, features: &mut Vec<f32>) {
        let node = &self.automaton.states[state.index()];
        features.extend([node.failure_probability().ln(), (node.visits as f32).ln()]);
    }

    fn retain(&mut self, _: &[State]) {}
}
