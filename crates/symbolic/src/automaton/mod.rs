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

/// A deterministic automaton over words, whose arcs have counts.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Automaton {
    /// The words that it reads.
    pub vocabulary: Vocabulary,
    /// The state before a sentence's first word.
    pub start: u32,
    /// The states, most visited first.
    pub states: Vec<Node>,
    /// For each word after a failure: the next state, and the log probability.
    pub fallback: Vec<(u32, f32)>,
}

/// A state of an [`Automaton`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Node {
    /// The arcs that leave the state, sorted by word. That of a sentence's end leads to the start.
    pub arcs: Vec<Arc>,
    /// How often the training text was in this state, which is the sum of its arcs' counts.
    pub visits: u64,
}

/// A transition that was seen in the training text.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "(Word, u32, u64)", into = "(Word, u32, u64)")]
pub struct Arc {
    /// The word that it reads.
    pub word: Word,
    /// The state that it enters.
    pub next: u32,
    /// How often it was taken.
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
    /// The state's own arc for a word, if the word was seen here.
    pub fn arc(&self, word: Word) -> Option<&Arc> {
        self.arcs.binary_search_by_key(&word, |arc| arc.word).ok().map(|at| &self.arcs[at])
    }

    /// The probability of the failure arc, which is what discounting took from the state's own arcs.
    pub fn failure_probability(&self) -> f32 {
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
        (next, (kept / node.visits as f32 + node.failure_probability() * log_prob.exp()).ln())
    }
}

#[cfg(test)]
mod tests;
