//! From a text whose every prefix has a state, to an automaton.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::Hash;

use lichen_core::{Vocabulary, Word};
use rustc_hash::FxHashMap;

use super::{Arc, Automaton, Node};

/// For each key, the value that it has most often.
fn majorities<K: Hash + Eq + Copy>(votes: impl Iterator<Item = (K, u32)>) -> FxHashMap<K, u32> {
    let mut counts = FxHashMap::default();
    let mut best = FxHashMap::default();
    votes.for_each(|vote| *counts.entry(vote).or_insert(0u64) += 1);
    for ((key, value), count) in counts {
        let known = best.entry(key).or_insert((count, value));
        *known = (count, value).max(*known);
    }
    best.into_iter().map(|(key, (_, value))| (key, value)).collect()
}

impl Automaton {
    /// Builds an automaton from `text`, which is whole sentences with their ends, and `labels`, the state before each
    /// word. An arc leads where its word most often led. The text is then read again by those arcs alone, and that is
    /// counted.
    pub fn induce(vocabulary: Vocabulary, text: &[Word], labels: &[u32]) -> Self {
        let steps = || (0..text.len()).map(|at| (labels[at], text[at], labels[(at + 1) % text.len()]));
        let by_word = majorities(steps().map(|(_, word, next)| (word, next)));
        let by_state = majorities(steps().map(|(state, word, next)| ((state, word), next)));
        let start = by_word[&vocabulary.end];
        let mut counts = BTreeMap::new();
        text.iter().fold(start, |state, &word| {
            let next = by_state.get(&(state, word)).filter(|_| word != vocabulary.end).unwrap_or(&by_word[&word]);
            *counts.entry((state, word, *next)).or_insert(0) += 1;
            *next
        });
        Self::counted(vocabulary, start, counts)
    }

    /// Builds an automaton from counts by state, word and next state. A state and a word have one next state.
    pub(super) fn counted(vocabulary: Vocabulary, start: u32, counts: BTreeMap<(u32, Word, u32), u64>) -> Self {
        let mut visits = BTreeMap::new();
        counts.iter().for_each(|(arc, count)| *visits.entry(arc.0).or_insert(0) += count);
        let mut ranked = Vec::from_iter(visits);
        ranked.sort_by_key(|state| Reverse(state.1));
        let numbers: FxHashMap<u32, u32> = ranked.iter().map(|state| state.0).zip(0..).collect();
        let mut states: Vec<_> = ranked.iter().map(|state| Node { arcs: Vec::new(), visits: state.1 }).collect();
        for ((state, word, next), count) in counts {
            states[numbers[&state] as usize].arcs.push(Arc { word, next: numbers[&next], count });
        }
        // As in Kneser-Ney smoothing, a word's probability after a failure goes by the states that it was seen in.
        let arcs = states.iter().flat_map(|node| &node.arcs);
        let mut spreads = vec![0.5; vocabulary.texts().len()];
        arcs.clone().for_each(|arc| spreads[arc.word.index()] += 1.0);
        spreads[vocabulary.start.index()] = 1e-20;
        let singles = arcs.clone().filter(|arc| arc.count == 1);
        let strange = majorities(singles.map(|arc| ((), arc.next))).get(&()).copied().unwrap_or(0);
        let usual = majorities(arcs.map(|arc| (arc.word, arc.next)));
        let total = spreads.iter().sum::<f64>();
        let fallback = |(word, spread): (u32, f64)| {
            (usual.get(&Word(word)).copied().unwrap_or(strange), (spread / total).ln() as f32)
        };
        Self { vocabulary, start: numbers[&start], states, fallback: (0..).zip(spreads).map(fallback).collect() }
    }
}
