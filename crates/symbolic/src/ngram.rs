//! An interpolated Kneser-Ney model over pieces (Chen and Goodman, 1998).

use std::hash::BuildHasher;

use lichen_core::{Arena, Cursor, Piece, Scorer, State};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use crate::lists::Lists;

const ORDER: usize = 5;

/// How many of a context's commonest followers are kept at hand.
const FAVOURITES: usize = 5;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Follower {
    piece: Piece,
    pub count: u32,
    /// The discounted part of the probability.
    share: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Ngrams {
    /// From a context and the piece before it to that longer context. Context 0 is the empty one.
    longer: FxHashMap<(u32, Piece), u32>,
    /// For each context, sorted by piece.
    followers: Lists<Follower>,
    favourites: Lists<Piece>,
    /// For each context, its count and the weight of the next shorter one.
    totals: Vec<(u32, f32)>,
    /// Also stands before the first piece.
    end: Piece,
    vocabulary: u32,
}

/// The contexts of a prefix that the text had, shortest first.
pub(crate) type Contexts = Vec<u32>;

impl Ngrams {
    /// Each sentence includes its `end`. What the text never had shares its probability among `vocabulary` pieces.
    pub fn train<'a>(sentences: impl Iterator<Item = &'a [Piece]>, end: Piece, vocabulary: u32) -> Self {
        let mut longer: FxHashMap<(u32, Piece), u32> = FxHashMap::default();
        // The raw count, and Kneser-Ney's: the distinct pieces seen before, unless the context cannot be longer.
        let mut counts: FxHashMap<(u32, Piece), (u32, u32)> = FxHashMap::default();
        let (mut lengths, mut contexts) = (vec![0], Vec::new());
        for sentence in sentences {
            for (position, &piece) in sentence.iter().enumerate() {
                contexts.splice(.., [0]);
                for before in history(&sentence[..position], end) {
                    contexts.push(*longer.entry((contexts[contexts.len() - 1], before)).or_insert_with(|| {
                        lengths.push(contexts.len());
                        lengths.len() as u32 - 1
                    }));
                }
                let mut novel = true;
                for &context in contexts.iter().rev() {
                    let count = counts.entry((context, piece)).or_default();
                    *count = (count.0 + 1, count.1 + u32::from(novel));
                    novel = count.0 == 1;
                }
            }
        }
        let mut small = [[0.0f32; 2]; ORDER];
        for (&(context, _), &(_, count)) in counts.iter().filter(|entry| entry.1.1 <= 2) {
            small[lengths[context as usize]][count as usize - 1] += 1.0;
        }
        // Ney's estimate, pulled towards 0.75 so that a tiny text still has one.
        let discounts = small.map(|[once, twice]| (once + 3.0) / (once + 2.0 * twice + 4.0));
        let follower = |((context, piece), (count, share))| (context, Follower { piece, count, share: share as f32 });
        let mut followers = Lists::grouped(lengths.len(), &counts.into_iter().map(follower).collect::<Vec<_>>());
        let (mut favourites, mut totals) = (Lists::default(), Vec::new());
        for (context, &length) in lengths.iter().enumerate() {
            let (list, discount) = (followers.get_mut(context), discounts[length]);
            list.sort_unstable_by_key(|follower| (u32::MAX - follower.count, follower.piece));
            favourites.push(list.iter().take(FAVOURITES).map(|follower| follower.piece));
            list.sort_unstable_by_key(|follower| follower.piece);
            let total: f32 = list.iter().map(|follower| follower.share).sum();
            list.iter_mut().for_each(|follower| follower.share = (follower.share - discount) / total);
            let backoff = if list.is_empty() { 1.0 } else { discount * list.len() as f32 / total };
            totals.push((list.iter().map(|follower| follower.count).sum(), backoff));
        }
        Self { longer, followers, favourites, totals, end, vocabulary }
    }

    pub(crate) fn contexts(&self, prefix: &[Piece]) -> Contexts {
        let longer = history(prefix, self.end).scan(0, |context, before| {
            *context = *self.longer.get(&(*context, before))?;
            Some(*context)
        });
        std::iter::once(0).chain(longer).collect()
    }

    /// The piece's probability, how many of the contexts it has followed, and its entry in the longest of those.
    pub(crate) fn look_up(&self, contexts: &[u32], piece: Piece) -> (f32, usize, Follower) {
        let (mut probability, mut matched, mut longest) = ((self.vocabulary as f32).recip(), 0, Follower::default());
        for (length, &context) in contexts.iter().enumerate() {
            probability *= self.totals[context as usize].1;
            let followers = self.followers.get(context as usize);
            if matched == length
                && let Ok(found) = followers.binary_search_by_key(&piece, |follower| follower.piece)
            {
                (probability, matched, longest) = (probability + followers[found].share, matched + 1, followers[found]);
            }
        }
        (probability, matched, longest)
    }

    /// How often the context occurred, and with how many different followers.
    pub(crate) fn spread(&self, context: u32) -> (u32, usize) {
        (self.totals[context as usize].0, self.followers.get(context as usize).len())
    }

    pub(crate) fn favourites(&self, context: u32) -> &[Piece] {
        self.favourites.get(context as usize)
    }
}

/// The pieces that a prediction depends on, nearest first.
fn history(prefix: &[Piece], start: Piece) -> impl Iterator<Item = Piece> {
    prefix.iter().rev().copied().chain([start]).take(ORDER - 1)
}

impl Scorer for Ngrams {
    type Source = [Piece];
    type Token = Piece;

    fn end(&self) -> Piece {
        self.end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        Box::new(NgramCursor { model: self, width, nodes: Arena::default() })
    }
}

#[derive(Default)]
struct Node {
    recent: Vec<Piece>,
    contexts: Contexts,
    /// Ranked only on demand, as it takes a pass over the vocabulary.
    best: std::cell::OnceCell<Vec<(Piece, f32)>>,
}

struct NgramCursor<'a> {
    model: &'a Ngrams,
    width: usize,
    nodes: Arena<Node>,
}

impl NgramCursor<'_> {
    fn add(&mut self, recent: Vec<Piece>) -> State {
        let state = self.nodes.add(None);
        self.nodes[state] = Node { contexts: self.model.contexts(&recent), recent, best: Default::default() };
        state
    }
}

impl Cursor<[Piece], Piece> for NgramCursor<'_> {
    fn start(&mut self, sources: &[&[Piece]]) -> Vec<State> {
        sources.iter().map(|_| self.add(Vec::new())).collect()
    }

    fn advance(&mut self, state: State, piece: Piece) -> State {
        let recent = &self.nodes[state].recent;
        self.add([&recent[recent.len().saturating_sub(ORDER - 2)..], &[piece]].concat())
    }

    fn predict(&mut self, _: &[State]) {}

    fn log_prob(&self, state: State, piece: Piece) -> f32 {
        self.model.look_up(&self.nodes[state].contexts, piece).0.ln()
    }

    fn best(&self, state: State) -> &[(Piece, f32)] {
        self.nodes[state].best.get_or_init(|| {
            let seen = self.model.followers.get(0).iter();
            let mut best: Vec<_> =
                seen.map(|follower| (follower.piece, self.log_prob(state, follower.piece))).collect();
            best.sort_by(|a, b| b.1.total_cmp(&a.1));
            best.truncate(self.width);
            best
        })
    }

    fn merge_key(&self, state: State) -> u64 {
        FxBuildHasher.hash_one(&self.nodes[state].contexts)
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes.retain(live, |_| ());
    }
}
