//! The outputs that a search has begun, as a tree. Paths that write the same share the scorers' work.

use lichen_core::{Cursor, State, Word};
use rustc_hash::FxHashMap;

use super::Member;
use crate::mix;

type Joined<'a> = (Member<'a>, Box<dyn Cursor<[Word], Word> + 'a>);

pub struct Prefixes<'a> {
    members: Vec<Joined<'a>>,
    /// Every prefix, of which the first is the empty one.
    all: Vec<Prefix>,
    children: FxHashMap<(u32, Word), u32>,
    /// For each length, how many prefixes have been admitted to the beam.
    admitted: FxHashMap<usize, usize>,
    beam: usize,
}

struct Prefix {
    len: usize,
    /// The weighted sum of the members' log probabilities.
    score: f32,
    states: Vec<State>,
    is_admitted: bool,
}

impl<'a> Prefixes<'a> {
    pub fn new(members: &[Member<'a>], beam: usize) -> Self {
        let mut members: Vec<_> = members.iter().map(|&member| (member, member.scorer.cursor(1))).collect();
        let states = members.iter_mut().map(|(member, cursor)| cursor.start(&[member.source])[0]).collect();
        let all = vec![Prefix { len: 0, score: 0.0, states, is_admitted: false }];
        Self { members, all, children: FxHashMap::default(), admitted: FxHashMap::default(), beam }
    }

    /// The prefix with `symbols` added, or `None` if that is a new one whose beam is full.
    pub fn extend(&mut self, prefix: u32, symbols: &[Word]) -> Option<u32> {
        if self.admitted.get(&(self.all[prefix as usize].len + symbols.len())) == Some(&self.beam) {
            return symbols.iter().try_fold(prefix, |prefix, &symbol| self.children.get(&(prefix, symbol)).copied());
        }
        Some(symbols.iter().fold(prefix, |prefix, &symbol| {
            *self.children.entry((prefix, symbol)).or_insert_with(|| {
                let old = &self.all[prefix as usize];
                let mut new = Prefix { len: old.len + 1, score: old.score, states: Vec::new(), is_admitted: false };
                for ((Member { tokens, unknown, weight, .. }, cursor), &state) in
                    self.members.iter_mut().zip(&old.states)
                {
                    let (log_prob, next) = cursor.extend(&[(state, *tokens.get(symbol.index()).unwrap_or(unknown))])[0];
                    new.score += *weight * log_prob;
                    new.states.push(next);
                }
                self.all.push(new);
                self.all.len() as u32 - 1
            })
        }))
    }

    pub fn score(&mut self, prefix: u32, has_ended: bool) -> f32 {
        let Prefix { score, states, .. } = &self.all[prefix as usize];
        let ending = |((member, cursor), &state): (&mut Joined<'a>, &State)| {
            cursor.predict(&[state]);
            member.weight * cursor.log_prob(state, member.scorer.end())
        };
        score + self.members.iter_mut().zip(states).filter(|_| has_ended).map(ending).sum::<f32>()
    }

    /// A prefix's recombination key. With scorers it includes the length, or a prefix might yield to one whose later
    /// beams are full.
    pub fn merge_key(&mut self, prefix: u32) -> u64 {
        let Prefix { len, states, .. } = &self.all[prefix as usize];
        self.members.iter_mut().zip(states).fold(0, |key, ((_, cursor), &state)| {
            cursor.predict(&[state]);
            mix(mix(key, *len as u64), cursor.merge_key(state))
        })
    }

    /// Whether a prefix has a place in the beam of its length. The first to ask get the places.
    pub fn admit(&mut self, prefix: u32) -> bool {
        let prefix = &mut self.all[prefix as usize];
        let admitted = self.admitted.entry(prefix.len).or_insert(0);
        if !prefix.is_admitted && *admitted < self.beam {
            prefix.is_admitted = true;
            *admitted += 1;
        }
        prefix.is_admitted
    }
}
