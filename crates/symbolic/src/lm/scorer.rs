//! An n-gram model as a Scorer. A state is the longest context that the model has for a prefix, so prefixes share
//! states, and a step that has been taken once is only looked up again.

use std::cell::OnceCell;

use lichen_core::{Cursor, Scorer, State, Word, likeliest};
use rustc_hash::FxHashMap;

use super::HIGHEST_ORDER;
use super::model::{NgramModel, Path};

impl Scorer for NgramModel {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        self.vocabulary.end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        Box::new(NgramCursor {
            model: self,
            width,
            nodes: Vec::new(),
            states: FxHashMap::default(),
            steps: FxHashMap::default(),
        })
    }
}

/// The last words of a prefix, newest first.
type History = [Word; HIGHEST_ORDER - 1];

struct Node {
    /// The words of the context. Only as many count as the path is long.
    history: History,
    path: Path,
    /// The likeliest next words, which are ranked only on demand, as that takes a pass over the vocabulary.
    best: OnceCell<Box<[(Word, f32)]>>,
}

struct NgramCursor<'a> {
    model: &'a NgramModel,
    width: usize,
    nodes: Vec<Node>,
    /// Each state, by the length and record of its context.
    states: FxHashMap<[u32; 2], State>,
    /// The log probability and next state of each step taken, by state and word.
    steps: FxHashMap<u64, (f32, State)>,
}

impl NgramCursor<'_> {
    /// The state for each history of which so many words count.
    fn states(&mut self, histories: &[(History, usize)]) -> Vec<State> {
        let before = |query: usize, back: usize| (back <= histories[query].1).then(|| histories[query].0[back - 1]);
        let paths = self.model.paths(histories.len(), before);
        let state = |(path, &(history, _)): (Path, &(History, usize))| {
            *self.states.entry([path.length as u32, path.records[path.length]]).or_insert_with(|| {
                self.nodes.push(Node { history, path, best: OnceCell::new() });
                State(self.nodes.len() as u32 - 1)
            })
        };
        paths.into_iter().zip(histories).map(state).collect()
    }
}

impl Cursor<[Word], Word> for NgramCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        self.states(&vec![([self.model.vocabulary.start; _], 1); sources.len()])
    }

    fn anywhere(&mut self) -> Option<State> {
        self.states(&[Default::default()]).pop()
    }

    fn advance(&mut self, state: State, word: Word) -> State {
        self.extend(&[(state, word)])[0].1
    }

    fn predict(&mut self, _: &[State]) {}

    fn log_prob(&self, state: State, word: Word) -> f32 {
        self.model.predict(&[self.nodes[state.index()].path], &[word])[0].log_prob
    }

    /// A pass over the whole vocabulary is quicker than a search for each of many words.
    fn log_probs(&self, state: State, words: &[Word]) -> Vec<f32> {
        let all = self.model.distribution(&self.nodes[state.index()].path);
        words.iter().map(|word| all[word.index()]).collect()
    }

    fn extend(&mut self, steps: &[(State, Word)]) -> Vec<(f32, State)> {
        let key = |(state, word): (State, Word)| u64::from(state.0) << 32 | u64::from(word.0);
        let mut found = Vec::with_capacity(steps.len());
        let mut new = Vec::with_capacity(steps.len());
        for (index, &step) in steps.iter().enumerate() {
            found.push(self.steps.get(&key(step)).copied().unwrap_or_else(|| {
                new.push(index);
                (0.0, step.0)
            }));
        }
        let (paths, words): (Vec<_>, Vec<_>) =
            new.iter().map(|&index| (self.nodes[steps[index].0.index()].path, steps[index].1)).unzip();
        let predictions = self.model.predict(&paths, &words);
        let longer = |((&index, path), &word): ((&usize, &Path), &Word)| {
            let history = &self.nodes[steps[index].0.index()].history;
            (std::array::from_fn(|back| if back == 0 { word } else { history[back - 1] }), path.length + 1)
        };
        let states = self.states(&new.iter().zip(&paths).zip(&words).map(longer).collect::<Vec<_>>());
        for ((index, prediction), state) in new.into_iter().zip(predictions).zip(states) {
            found[index] = (prediction.log_prob, state);
            self.steps.insert(key(steps[index]), found[index]);
        }
        found
    }

    fn best(&self, state: State) -> &[(Word, f32)] {
        let node = &self.nodes[state.index()];
        node.best.get_or_init(|| likeliest(self.model.distribution(&node.path), self.width))
    }

    /// For each length of context: whether the model has it, its backoff, and the log of its successors' number.
    fn describe(&self, state: State, features: &mut Vec<f32>) {
        let Path { length, records } = self.nodes[state.index()].path;
        for ([contexts, _], &record) in self.model.levels.iter().zip(&records).take(length + 1).skip(1) {
            let successors = self.model.list(contexts.successors, record).len() as f32;
            features.extend([1.0, contexts.value(self.model.file.bytes(), record).max(-10.0), successors.ln_1p()]);
        }
        features.extend(std::iter::repeat_n(0.0, 3 * (self.model.order() - 1 - length)));
    }

    /// Frees states only when none is live. Until then there is at most one for each of the model's contexts.
    fn retain(&mut self, live: &[State]) {
        self.steps.clear();
        if live.is_empty() {
            self.nodes.clear();
            self.states.clear();
        }
    }
}
