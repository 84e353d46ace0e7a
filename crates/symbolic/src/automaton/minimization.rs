//! Merges the states from which the same sentences can be finished by seen arcs, by Moore's refinement.

use std::collections::BTreeMap;

use lichen_core::Word;
use rustc_hash::FxHashMap;

use super::Automaton;

impl Automaton {
    /// The automaton with its equivalent states merged. A merged state has the counts of all its members.
    pub fn minimized(self) -> Self {
        // No text shows whether the empty sentence is in the language, so it is whichever needs fewer states.
        let choices = [false, true].map(|may_be_empty| self.classes(may_be_empty));
        let classes = choices.into_iter().min_by_key(|classes| classes.iter().copied().max()).unwrap_or_default();
        let mut counts = BTreeMap::new();
        for (node, &class) in self.states.iter().zip(&classes) {
            node.arcs
                .iter()
                .for_each(|arc| *counts.entry((class, arc.word, classes[arc.next as usize])).or_insert(0) += arc.count);
        }
        Self::counted(self.vocabulary, classes[self.start as usize], counts)
    }

    fn classes(&self, may_be_empty: bool) -> Vec<u32> {
        let mut classes = vec![0; self.states.len()];
        let end = self.vocabulary.end;
        loop {
            let mut numbers = FxHashMap::default();
            let refine = |(state, node): (u32, &super::Node)| {
                let arcs = node.arcs.iter().filter(|arc| arc.word != end);
                let arcs: Vec<(Word, u32)> = arcs.map(|arc| (arc.word, classes[arc.next as usize])).collect();
                let is_final = node.arc(end).is_some() || may_be_empty && state == self.start;
                let count = numbers.len();
                *numbers.entry((is_final, arcs)).or_insert(count as u32)
            };
            let finer: Vec<u32> = (0..).zip(&self.states).map(refine).collect();
            if finer == classes {
                return classes;
            }
            classes = finer;
        }
    }
}
