//! A deterministic weighted automaton as a language model.
//!
//! Each state has arcs for the words that were seen in it. Any other word takes a failure arc to a state that has them
//! all, with the probability that discounting set aside.

mod induction;
mod minimization;
mod scorer;

use lichen_core::{Vocabulary, Word};
use serde::{Deserialize, Serialize};

use crate::checked::checked_serde;

const DISCOUNT: f32 = 0.75;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Automaton {
    pub vocabulary: Vocabulary,
    pub start: u32,
    /// Most visited first.
    pub states: Vec<Node>,
    /// For each word after a failure: the next state, and the log probability.
    pub fallback: Vec<(u32, f32)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Node {
    /// Sorted by word. That of a sentence's end leads to the start.
    pub arcs: Vec<Arc>,
    pub visits: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "(Word, u32, u64)", into = "(Word, u32, u64)")]
pub struct Arc {
    pub word: Word,
    pub next: u32,
    pub count: u64,
}

impl From<(Word, u32, u64)> for Arc {
    fn from((word, next, count): (Word, u32, u64)) -> Self {
        Self { word, next, count }
    }
}

impl From<Arc> for (Word, u32, u64) {
    fn from(arc: Arc) -> Self {
        (arc.word, arc.next, arc.count)
    }
}

impl Node {
    pub fn arc(&self, word: Word) -> Option<&Arc> {
        self.arcs.binary_search_by_key(&word, |arc| arc.word).ok().map(|at| &self.arcs[at])
    }

    pub fn failure_chance(&self) -> f32 {
        DISCOUNT * self.arcs.len() as f32 / self.visits as f32
    }
}

checked_serde!(Automaton);

impl Automaton {
    /// Whether every word and state that it refers to exists.
    fn is_sound(&self) -> bool {
        let words = self.vocabulary.texts().len();
        let is_state = |state: u32| (state as usize) < self.states.len();
        is_state(self.start)
            && self.fallback.len() == words
            && self.fallback.iter().all(|step| is_state(step.0))
            && self.states.iter().flat_map(|node| &node.arcs).all(|arc| is_state(arc.next) && arc.word.index() < words)
    }

    /// The next state, and the word's log probability.
    pub fn step(&self, state: u32, word: Word) -> (u32, f32) {
        let node = &self.states[state as usize];
        let (next, log_prob) = self.fallback[word.index()];
        let (next, kept) = node.arc(word).map_or((next, 0.0), |arc| (arc.next, arc.count as f32 - DISCOUNT));
        (next, (kept / node.visits as f32 + node.failure_chance() * log_prob.exp()).ln())
    }
}

#[cfg(test)]
mod tests;
