//! The n-gram model of a memory's translations, kept with its counts, since the gate weighs a probability by them.

use lichen_core::Piece;
use serde::{Deserialize, Serialize};

use crate::lists::Lists;
use crate::lm::counts::{Level, Successor, count, find, windows};
use crate::lm::smoothing::{Smoother, Smoothing, counts_of_counts};

const ORDER: usize = 5;

/// The assumed size of the vocabulary. It is fixed, so that an unseen piece looks the same to the gate under any
/// network.
const VOCABULARY: usize = 32_000;

/// How many of a context's commonest successors are kept at hand.
const TOP_SUCCESSORS: usize = 5;

/// A Kneser-Ney model of target pieces, held in memory.
#[derive(Serialize, Deserialize)]
pub(crate) struct TargetLm {
    levels: Vec<Level>,
    /// For each level and context, its commonest successors.
    top_successors: Vec<Lists<Piece>>,
    /// For each level and context, its count.
    totals: Vec<Vec<u32>>,
    /// The probability of a piece that the memory never has.
    unseen: f32,
    /// The piece that ends a sentence, which also stands before the first piece.
    end: Piece,
}

/// A context that the memory has.
#[derive(Clone, Copy)]
pub(crate) struct SeenContext<'a> {
    successors: &'a [Successor],
    backoff: f32,
    pub count: u32,
    pub top_successors: &'a [Piece],
}

/// What a model knows of one piece after some contexts.
#[derive(Default)]
pub(crate) struct NgramMatch {
    pub probability: f32,
    /// The length of the longest n-gram seen that ends in the piece, which is zero for an unseen piece.
    pub order: usize,
    /// How often that n-gram was seen.
    pub count: u32,
}

impl SeenContext<'_> {
    /// How many different pieces followed the context.
    pub fn distinct_successors(&self) -> usize {
        self.successors.len()
    }
}

impl TargetLm {
    /// Estimates a model from sentences that include their `end`.
    pub fn new<'a>(sentences: impl Iterator<Item = &'a [Piece]>, end: Piece) -> Self {
        Self::over(VOCABULARY, sentences, end)
    }

    /// Estimates a model whose probabilities sum to one over a vocabulary of so many pieces.
    pub fn over<'a>(vocabulary: usize, sentences: impl Iterator<Item = &'a [Piece]>, end: Piece) -> Self {
        let mut all = Vec::new();
        for sentence in sentences {
            windows(sentence.iter().map(|piece| piece.0), ORDER, end.0, |window| all.extend_from_slice(window));
        }
        let mut levels = count(&mut all, ORDER, end.0);
        let histograms: Vec<_> = levels.iter().map(|level| counts_of_counts(&level.successors)).collect();
        let smoother = Smoother::new(Smoothing::KneserNey, &histograms, vocabulary, &[]);
        let unseen = smoother.smooth_words(&mut levels[0].successors);
        smoother.smooth_levels(&mut levels);
        let (top_successors, totals) = levels.iter().map(summarize).unzip();
        Self { levels, top_successors, totals, unseen, end }
    }

    /// The contexts of `prefix` that the model has, shortest first, from the empty one.
    pub fn contexts(&self, prefix: &[Piece]) -> Vec<SeenContext<'_>> {
        let history = prefix.iter().rev().chain([&self.end]);
        let longer = self.levels.windows(2).zip(history).scan(0, |context, (levels, before)| {
            let children = levels[0].children(*context);
            let found = levels[1].contexts[children.clone()].binary_search_by_key(&before.0, |child| child.word);
            *context = children.start + found.ok()?;
            Some(*context)
        });
        let known = |(length, context): (usize, usize)| SeenContext {
            successors: &self.levels[length].successors[self.levels[length].successors(context)],
            backoff: self.levels[length].contexts[context].backoff,
            count: self.totals[length][context],
            top_successors: self.top_successors[length].get(context),
        };
        std::iter::once(0).chain(longer).enumerate().map(known).collect()
    }

    /// What the model knows of `piece` after the contexts of a prefix.
    pub fn look_up(&self, contexts: &[SeenContext], piece: Piece) -> NgramMatch {
        let found = contexts.iter().map_while(|context| find(context.successors, piece.0)).zip(1..).last();
        let (probability, matched, count) =
            found.map_or((self.unseen, 0, 0), |(successor, matched)| (successor.probability, matched, successor.count));
        let backoffs = contexts[matched.max(1)..].iter().map(|context| context.backoff);
        NgramMatch { probability: probability * backoffs.product::<f32>(), order: matched, count }
    }
}

fn summarize(level: &Level) -> (Lists<Piece>, Vec<u32>) {
    let mut top_successors = Lists::default();
    let mut totals = Vec::new();
    let mut ranked = Vec::<Successor>::new();
    for context in 0..level.contexts.len() {
        level.successors[level.successors(context)].clone_into(&mut ranked);
        ranked.sort_unstable_by_key(|successor| (u32::MAX - successor.count, successor.word));
        top_successors.push(ranked.iter().take(TOP_SUCCESSORS).map(|successor| Piece(successor.word)));
        totals.push(ranked.iter().map(|successor| successor.count).sum());
    }
    (top_successors, totals)
}

#[test]
fn probabilities_sum_to_one_after_any_prefix() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut sentence =
        || (0..random.usize(1..9)).map(|_| Piece(random.u32(1..6))).chain([Piece(0)]).collect::<Vec<_>>();
    let text: Vec<_> = (0..60).map(|_| sentence()).collect();
    for target_lm in [0, 1, 60].map(|size| TargetLm::new(text[..size].iter().map(Vec::as_slice), Piece(0))) {
        for prefix in [&[], &text[0][..1], &text[1][..text[1].len() - 1], &[Piece(8), Piece(1)]] {
            let contexts = target_lm.contexts(prefix);
            let all =
                (0..VOCABULARY as u32).map(|piece| f64::from(target_lm.look_up(&contexts, Piece(piece)).probability));
            assert!((all.sum::<f64>() - 1.0).abs() < 1e-4);
        }
    }
}
