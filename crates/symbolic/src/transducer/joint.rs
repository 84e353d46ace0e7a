//! A Kneser-Ney model of units, as an automaton with a state for each context.

use std::io;
use std::ops::Range;

use lichen_core::{Graph, Word};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Units;
use crate::checked::checked_serde;
use crate::lm::{HIGHEST_ORDER, NgramModel, Settings, Smoothing, Trainer};

/// The marker for the end of a string. Like `UNKNOWN`, it stands where a unit's number would.
pub(super) const END: u32 = u32::MAX;
pub(super) const UNKNOWN: u32 = u32::MAX - 1;

pub(super) const START: u32 = 0;
/// The state with no context.
pub(super) const ROOT: u32 = 1;

/// A joint-sequence model of an input string and its output.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Joint {
    /// The inventory of units that the n-grams are made of.
    pub units: Units,
    pub(super) contexts: Vec<Context>,
    arcs: Vec<Arc>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Context {
    /// Where a unit with no arc here is sought, and the log probability of going there.
    pub shorter: u32,
    pub backoff: f32,
    /// The range of the state's arcs, which are sorted by unit.
    arcs: Range<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Arc {
    pub unit: u32,
    pub next: u32,
    pub log_prob: f32,
}

checked_serde!(Joint);

impl Joint {
    /// Estimates a model from one or more segmentations. `order` is 2 or more, so that a state knows the unit that led
    /// to it.
    pub fn count<'a>(units: Units, segmentations: impl Iterator<Item = &'a [u32]>, order: usize) -> io::Result<Self> {
        Self::compile(units, &estimate(segmentations, order)?)
    }

    fn compile(units: Units, model: &NgramModel) -> io::Result<Self> {
        let vocabulary = &model.vocabulary;
        let mut unit_of: Vec<u32> = vocabulary.texts().iter().map(|text| text.parse().unwrap_or(UNKNOWN)).collect();
        unit_of[vocabulary.end.index()] = END;
        let mut contexts = vec![Context { shorter: ROOT, backoff: 0.0, arcs: 0..0 }; 2];
        let mut after = FxHashMap::<(u32, Word), u32>::default();
        let mut arcs = Vec::new();
        after.insert((ROOT, vocabulary.start), START);
        for order in 1..=model.order() {
            model.list_ngrams(order, |ngram, log_prob, backoff| {
                let from = ngram[..order - 1].iter().fold(ROOT, |at, &word| after[&(at, word)]);
                let word = ngram[order - 1];
                let unit = unit_of[word.index()];
                let mut next = ROOT;
                if word == vocabulary.start {
                    contexts[START as usize].backoff = backoff;
                    return Ok(());
                }
                if unit < UNKNOWN {
                    next = if order == 1 { ROOT } else { after[&(contexts[from as usize].shorter, word)] };
                    if order < model.order() {
                        contexts.push(Context { shorter: next, backoff, arcs: 0..0 });
                        next = contexts.len() as u32 - 1;
                        after.insert((from, word), next);
                    }
                }
                arcs.push((from, Arc { unit, next, log_prob }));
                Ok(())
            })?;
        }
        arcs.sort_unstable_by_key(|(from, arc)| (*from, arc.unit));
        let mut done = 0;
        for own in arcs.chunk_by(|a, b| a.0 == b.0) {
            contexts[own[0].0 as usize].arcs = done..done + own.len() as u32;
            done += own.len() as u32;
        }
        Ok(Self { units, contexts, arcs: arcs.into_iter().map(|entry| entry.1).collect() })
    }

    /// Whether its lists are sorted, all that they refer to exists, and backing off soon reaches a root with the markers.
    fn is_sound(&self) -> bool {
        let is_state = |state: u32| (state as usize) < self.contexts.len();
        let has_arcs = |context: &Context| {
            let arcs = self.arcs.get(context.arcs.start as usize..context.arcs.end as usize);
            arcs.is_some_and(|arcs| arcs.is_sorted_by_key(|arc| arc.unit))
        };
        let reaches_root = |state: u32| {
            let shorter = |&state: &u32| Some(self.contexts.get(state as usize)?.shorter);
            std::iter::successors(Some(state), shorter).take(HIGHEST_ORDER + 1).any(|state| state == ROOT)
        };
        is_state(ROOT)
            && self.units.0.is_sorted_by_key(|unit| &unit[0])
            && self.arcs.iter().all(|arc| is_state(arc.next))
            && self.contexts.iter().map(|context| context.arcs.len()).sum::<usize>() == self.arcs.len()
            && self.contexts.iter().all(has_arcs)
            && (0..self.contexts.len() as u32).all(reaches_root)
            && matches!(self.arcs(ROOT), [.., Arc { unit: UNKNOWN, .. }, Arc { unit: END, .. }])
    }

    fn arcs(&self, state: u32) -> &[Arc] {
        let Range { start, end } = self.contexts[state as usize].arcs;
        &self.arcs[start as usize..end as usize]
    }

    /// A state's own arcs for these units.
    pub(super) fn arcs_for(&self, state: u32, units: Range<u32>) -> &[Arc] {
        let all = self.arcs(state);
        &all[all.partition_point(|arc| arc.unit < units.start)..all.partition_point(|arc| arc.unit < units.end)]
    }

    /// The log probability of `END` or `UNKNOWN`, which the root always has.
    pub(super) fn log_prob(&self, state: u32, marker: u32) -> f32 {
        let Context { shorter, backoff, .. } = self.contexts[state as usize];
        match self.arcs(state).iter().rev().take(2).find(|arc| arc.unit == marker) {
            Some(arc) => arc.log_prob,
            None => backoff + self.log_prob(shorter, marker),
        }
    }

    /// The model as a plain transducer. Backing off is a transition that reads nothing, so a path may also take it
    /// where the model would not.
    pub fn graph(&self) -> Graph {
        let mut graph = Graph { states: self.contexts.len() as u32, ..Graph::default() };
        for (state, context) in (0..).zip(&self.contexts) {
            for &Arc { unit, next, log_prob } in self.arcs(state) {
                match self.units.0.get(unit as usize) {
                    Some([read, written]) => graph.connect(state, next, read, written, log_prob),
                    None => graph.finals.extend((unit == END).then_some((state, log_prob))),
                }
            }
            if state != ROOT {
                graph.connect(state, context.shorter, &[], &[], context.backoff);
            }
        }
        graph
    }
}

/// Trains the n-gram model of some segmentations, in which each unit is spelled as its number.
pub(super) fn estimate<'a>(segmentations: impl Iterator<Item = &'a [u32]>, order: usize) -> io::Result<NgramModel> {
    let settings =
        Settings { order, smoothing: Smoothing::KneserNey, prune: Vec::new(), quantize: None, memory: 800 << 20 };
    let mut trainer = Trainer::new(settings);
    let mut file = Vec::new();
    for segmentation in segmentations {
        trainer.add(&segmentation.iter().map(u32::to_string).collect::<Vec<_>>().join(" "))?;
    }
    trainer.finish(&mut file)?;
    NgramModel::new(file).map_err(io::Error::other)
}
