//! An n-gram model as a Scorer.

use std::cell::OnceCell;

use lichen_core::{Arena, Cursor, Scorer, State, Word};

use super::HIGHEST_ORDER;
use super::model::{NgramModel, Path};

impl Scorer for NgramModel {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        self.vocabulary.end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        Box::new(NgramCursor { model: self, width, nodes: Arena::default() })
    }
}

/// Newest first.
type History = [Option<Word>; HIGHEST_ORDER - 1];

#[derive(Default)]
struct Node {
    history: History,
    path: Option<Path>,
    /// Ranked only on demand, as it takes a pass over the vocabulary.
    best: OnceCell<Vec<(Word, f32)>>,
}

struct NgramCursor<'a> {
    model: &'a NgramModel,
    width: usize,
    nodes: Arena<Node>,
}

impl NgramCursor<'_> {
    fn add(&mut self, mut history: History, word: Word) -> State {
        history.rotate_right(1);
        history[0] = Some(word);
        let state = self.nodes.add(None);
        self.nodes[state] = Node { history, ..Node::default() };
        state
    }

    fn path(&self, state: State) -> Path {
        let history = |_, back: usize| self.nodes[state].history[back - 1];
        self.nodes[state].path.unwrap_or_else(|| self.model.paths(1, history)[0])
    }
}

impl Cursor<[Word], Word> for NgramCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        sources.iter().map(|_| self.add(History::default(), self.model.vocabulary.start)).collect()
    }

    fn advance(&mut self, state: State, word: Word) -> State {
        self.add(self.nodes[state].history, word)
    }

    fn predict(&mut self, states: &[State]) {
        let new: Vec<State> = states.iter().copied().filter(|&state| self.nodes[state].path.is_none()).collect();
        let paths = self.model.paths(new.len(), |query, back| self.nodes[new[query]].history[back - 1]);
        new.into_iter().zip(paths).for_each(|(state, path)| self.nodes[state].path = Some(path));
    }

    fn log_prob(&self, state: State, word: Word) -> f32 {
        self.model.predict(&[self.path(state)], &[word])[0].log_prob
    }

    fn extend(&mut self, steps: &[(State, Word)]) -> Vec<(f32, State)> {
        let (states, words): (Vec<State>, Vec<Word>) = steps.iter().copied().unzip();
        self.predict(&states);
        let found = self.model.predict(&states.iter().map(|&state| self.path(state)).collect::<Vec<_>>(), &words);
        steps.iter().zip(found).map(|(&(state, word), found)| (found.log_prob, self.advance(state, word))).collect()
    }

    fn best(&self, state: State) -> &[(Word, f32)] {
        self.nodes[state].best.get_or_init(|| {
            let mut best: Vec<_> = (0..).map(Word).zip(self.model.distribution(&self.path(state))).collect();
            best.sort_by(|a, b| b.1.total_cmp(&a.1));
            best.truncate(self.width);
            best
        })
    }

    fn merge_key(&self, state: State) -> u64 {
        let Path { length, records } = self.path(state);
        (length as u64) << 32 | u64::from(records[length])
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes.retain(live, |_| ());
    }
}
