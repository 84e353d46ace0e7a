//! The n-gram model of a memory's translations, kept with its counts, since the gate weighs a probability by them.

use lichen_core::Piece;
use serde::{Deserialize, Serialize};

use crate::lists::Lists;
use crate::lm::counts::{Follower, Level, count, find, windows};
use crate::lm::smoothing::{Smoother, Smoothing, tally};

const ORDER: usize = 5;

/// Fixed, so that an unseen piece looks the same to the gate under any network.
const VOCABULARY: usize = 32_000;

/// How many of a context's commonest followers are kept at hand.
const FAVOURITES: usize = 5;

#[derive(Serialize, Deserialize)]
pub(crate) struct Wording {
    levels: Vec<Level>,
    /// For each level and context: its commonest followers, and its count.
    favourites: Vec<Lists<Piece>>,
    totals: Vec<Vec<u32>>,
    /// The probability of a piece that the memory never has.
    unseen: f32,
    /// Also stands before the first piece.
    end: Piece,
}

/// A context that the memory has.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    followers: &'a [Follower],
    backoff: f32,
    pub count: u32,
    pub favourites: &'a [Piece],
}

impl Known<'_> {
    /// How many different pieces followed it.
    pub fn kinds(&self) -> usize {
        self.followers.len()
    }
}

impl Wording {
    /// Each sentence includes its `end`.
    pub fn new<'a>(sentences: impl Iterator<Item = &'a [Piece]>, end: Piece) -> Self {
        Self::over(VOCABULARY, sentences, end)
    }

    /// For a vocabulary of so many pieces.
    pub fn over<'a>(vocabulary: usize, sentences: impl Iterator<Item = &'a [Piece]>, end: Piece) -> Self {
        let mut all = Vec::new();
        for sentence in sentences {
            windows(sentence.iter().map(|piece| piece.0), ORDER, end.0, |window| all.extend_from_slice(window));
        }
        let mut levels = count(&mut all, ORDER, end.0);
        let tallies: Vec<_> = levels.iter().map(|level| tally(&level.followers)).collect();
        let smoother = Smoother::new(Smoothing::KneserNey, &tallies, vocabulary, &[]);
        let unseen = smoother.smooth_words(&mut levels[0].followers);
        smoother.smooth_levels(&mut levels);
        let (favourites, totals) = levels.iter().map(summarize).unzip();
        Self { levels, favourites, totals, unseen, end }
    }

    /// Shortest first, from the empty one.
    pub fn contexts(&self, prefix: &[Piece]) -> Vec<Known<'_>> {
        let history = prefix.iter().rev().chain([&self.end]);
        let longer = self.levels.windows(2).zip(history).scan(0, |context, (levels, before)| {
            let children = levels[0].children(*context);
            let found = levels[1].contexts[children.clone()].binary_search_by_key(&before.0, |child| child.word);
            *context = children.start + found.ok()?;
            Some(*context)
        });
        let known = |(length, context): (usize, usize)| Known {
            followers: &self.levels[length].followers[self.levels[length].followers(context)],
            backoff: self.levels[length].contexts[context].backoff,
            count: self.totals[length][context],
            favourites: self.favourites[length].get(context),
        };
        std::iter::once(0).chain(longer).enumerate().map(known).collect()
    }

    /// The piece's probability, how many of the contexts it has followed, and how often the longest of those.
    pub fn look_up(&self, contexts: &[Known], piece: Piece) -> (f32, usize, u32) {
        let found = contexts.iter().map_while(|context| find(context.followers, piece.0)).zip(1..).last();
        let (probability, matched, count) =
            found.map_or((self.unseen, 0, 0), |(follower, matched)| (follower.probability, matched, follower.count));
        let backoffs = contexts[matched.max(1)..].iter().map(|context| context.backoff);
        (probability * backoffs.product::<f32>(), matched, count)
    }
}

fn summarize(level: &Level) -> (Lists<Piece>, Vec<u32>) {
    let mut favourites = Lists::default();
    let mut totals = Vec::new();
    let mut ranked = Vec::<Follower>::new();
    for context in 0..level.contexts.len() {
        level.followers[level.followers(context)].clone_into(&mut ranked);
        ranked.sort_unstable_by_key(|follower| (u32::MAX - follower.count, follower.word));
        favourites.push(ranked.iter().take(FAVOURITES).map(|follower| Piece(follower.word)));
        totals.push(ranked.iter().map(|follower| follower.count).sum());
    }
    (favourites, totals)
}

#[test]
fn probabilities_sum_to_one_after_any_prefix() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut sentence =
        || (0..random.usize(1..9)).map(|_| Piece(random.u32(1..6))).chain([Piece(0)]).collect::<Vec<_>>();
    let text: Vec<_> = (0..60).map(|_| sentence()).collect();
    for wording in [0, 1, 60].map(|size| Wording::new(text[..size].iter().map(Vec::as_slice), Piece(0))) {
        for prefix in [&[], &text[0][..1], &text[1][..text[1].len() - 1], &[Piece(8), Piece(1)]] {
            let contexts = wording.contexts(prefix);
            let all = (0..VOCABULARY as u32).map(|piece| f64::from(wording.look_up(&contexts, Piece(piece)).0));
            assert!((all.sum::<f64>() - 1.0).abs() < 1e-4);
        }
    }
}
