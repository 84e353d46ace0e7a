//! The n-gram model of a memory's translations, kept with its counts, since the gate weighs a probability by them.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use lichen_core::Piece;
use lichen_mapped::{Array, ListSpool, Lists, Slice, Spool};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::lm::counts::{Context, Level, Successor, count, windows};
use crate::lm::smoothing::{CountsOfCounts, Smoother, Smoothing, counts_of_counts};

const ORDER: usize = 5;

/// The assumed size of the vocabulary. It is fixed, so that an unseen piece looks the same to the gate under any
/// network.
const VOCABULARY: usize = 32_000;

/// How many of a context's commonest successors are kept at hand.
const TOP_SUCCESSORS: usize = 5;

/// About the most pieces whose n-grams are in memory while a model is counted.
const SHARD: usize = if cfg!(test) { 100 } else { 2 << 20 };

/// A Kneser-Ney model of target pieces.
#[derive(Serialize, Deserialize)]
pub(crate) struct TargetLm {
    levels: Vec<StoredLevel>,
    /// For each level and context, its commonest successors.
    top_successors: Vec<Lists<Piece>>,
    /// For each level and context, its count.
    totals: Vec<Array<u32>>,
    /// The probability of a piece that the memory never has.
    unseen: f32,
    /// The piece that ends a sentence, which also stands before the first piece.
    end: Piece,
}

/// A [`Level`] that may be in a file.
#[derive(Serialize, Deserialize)]
struct StoredLevel {
    contexts: Array<Context>,
    successors: Array<Successor>,
}

impl StoredLevel {
    /// Where a context's children lie in the next level, and its successors in this one.
    fn spans(&self, context: usize) -> [Range<usize>; 2] {
        let starts = context.checked_sub(1).map_or([0; 2], |before| self.contexts[before].ends);
        let ends = self.contexts[context].ends;
        [0, 1].map(|kind| starts[kind] as usize..ends[kind] as usize)
    }
}

/// One level of a model, which is written a shard at a time.
#[derive(Default)]
struct LevelSpool {
    contexts: Spool<Context>,
    successors: Spool<Successor>,
    top_successors: ListSpool<Piece>,
    totals: Spool<u32>,
}

impl LevelSpool {
    /// Adds a shard's contexts, whose children come after so many others.
    fn extend(&mut self, level: &Level, children: usize) {
        let before = [children, self.successors.written()];
        let mut ranked = Vec::<Successor>::new();
        for (number, &context) in level.contexts.iter().enumerate() {
            self.contexts
                .extend(&[Context { ends: [0, 1].map(|kind| context.ends[kind] + before[kind] as u32), ..context }]);
            level.successors[level.successors(number)].clone_into(&mut ranked);
            ranked.sort_unstable_by_key(|successor| (u32::MAX - successor.count, successor.word));
            let top: [Piece; TOP_SUCCESSORS] =
                std::array::from_fn(|at| Piece(ranked.get(at).map_or(0, |one| one.word)));
            self.top_successors.push(&top[..ranked.len().min(TOP_SUCCESSORS)]);
            self.totals.extend(&[ranked.iter().map(|successor| successor.count).sum()]);
        }
        self.successors.extend(&level.successors);
    }
}

/// A context that the memory has.
#[derive(Clone, Copy)]
pub(crate) struct SeenContext<'a> {
    successors: Slice<'a, Successor>,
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
    pub fn new<'a>(sentences: impl Iterator<Item = &'a [Piece]> + Clone, end: Piece) -> Self {
        Self::over(VOCABULARY, sentences, end)
    }

    /// Estimates a model whose probabilities sum to one over a vocabulary of so many pieces.
    pub fn over<'a>(vocabulary: usize, sentences: impl Iterator<Item = &'a [Piece]> + Clone, end: Piece) -> Self {
        let counted = |shard: &RangeInclusive<u32>| {
            let mut all = Vec::new();
            for sentence in sentences.clone() {
                let keep =
                    |window: &[u32]| all.extend_from_slice(if shard.contains(&window[0]) { window } else { &[] });
                windows(sentence.iter().map(|piece| piece.0), ORDER, end.0, keep);
            }
            count(&mut all, ORDER, end.0)
        };
        let shards = shards(sentences.clone());
        let mut histograms = [CountsOfCounts::default(); ORDER];
        let mut unigrams = BTreeMap::<u32, Successor>::new();
        // The discounts need every shard's counts. The first shard comes last here, so that it need not be counted again.
        let mut first = None;
        for shard in shards.iter().rev() {
            drop(first.take());
            let levels = first.insert(counted(shard));
            for (sums, level) in histograms.iter_mut().zip(&*levels) {
                sums.iter_mut().zip(counts_of_counts(&level.successors)).for_each(|(sum, count)| *sum += count);
            }
            for &Successor { word, count, adjusted, .. } in &levels[0].successors {
                let sum = unigrams.entry(word).or_insert(Successor { word, ..Successor::default() });
                (sum.count, sum.adjusted) = (sum.count + count, sum.adjusted + adjusted);
            }
        }
        let mut unigrams = Vec::from_iter(unigrams.into_values());
        histograms[0] = counts_of_counts(&unigrams);
        let smoother = Smoother::new(Smoothing::KneserNey, &histograms, vocabulary, &[]);
        let unseen = smoother.smooth_words(&mut unigrams);

        let mut spools = <[LevelSpool; ORDER]>::default();
        for shard in &shards {
            let mut levels = first.take().unwrap_or_else(|| counted(shard));
            for unigram in &mut levels[0].successors {
                *unigram = unigrams[unigrams.partition_point(|other| other.word < unigram.word)];
            }
            smoother.smooth_levels(&mut levels);
            for length in 1..ORDER {
                let children = spools.get(length + 1).map_or(0, |longer| longer.contexts.written());
                spools[length].extend(&levels[length], children);
            }
        }
        let empty = Context {
            word: 0,
            backoff: 1.0,
            ends: [spools[1].contexts.written(), unigrams.len()].map(|end| end as u32),
        };
        spools[0].extend(&Level { contexts: vec![empty], successors: unigrams }, 0);
        let finish = |LevelSpool { contexts, successors, top_successors, totals }| {
            (
                StoredLevel { contexts: contexts.finish(), successors: successors.finish() },
                top_successors.finish(),
                totals.finish(),
            )
        };
        let (levels, top_successors, totals) = spools.into_iter().map(finish).collect();
        Self { levels, top_successors, totals, unseen, end }
    }

    /// The contexts of `prefix` that the model has, shortest first, from the empty one.
    pub fn contexts(&self, prefix: &[Piece]) -> Vec<SeenContext<'_>> {
        let history = prefix.iter().rev().chain([&self.end]);
        let longer = self.levels.windows(2).zip(history).scan(0, |context, (levels, before)| {
            let [children, _] = levels[0].spans(*context);
            *context =
                children.start + levels[1].contexts.slice(children).position(|child| child.word.cmp(&before.0))?;
            Some(*context)
        });
        let known = |(length, context): (usize, usize)| SeenContext {
            successors: self.levels[length].successors.slice(self.levels[length].spans(context)[1].clone()),
            backoff: self.levels[length].contexts[context].backoff,
            count: self.totals[length][context],
            top_successors: self.top_successors[length].get(context),
        };
        std::iter::once(0).chain(longer).enumerate().map(known).collect()
    }

    /// What the model knows of `piece` after the contexts of a prefix.
    pub fn look_up(&self, contexts: &[SeenContext], piece: Piece) -> NgramMatch {
        let find = |all: Slice<Successor>| all.position(|successor| successor.word.cmp(&piece.0)).map(|at| all[at]);
        let found = contexts.iter().map_while(|context| find(context.successors)).zip(1..).last();
        let (probability, matched, count) =
            found.map_or((self.unseen, 0, 0), |(successor, matched)| (successor.probability, matched, successor.count));
        let backoffs = contexts[matched.max(1)..].iter().map(|context| context.backoff);
        NgramMatch { probability: probability * backoffs.product::<f32>(), order: matched, count }
    }
}

/// Ranges of pieces, in order, each of which is the newest word of about [`SHARD`] contexts in the text.
fn shards<'a>(sentences: impl Iterator<Item = &'a [Piece]>) -> Vec<RangeInclusive<u32>> {
    let mut counts = FxHashMap::<u32, usize>::default();
    sentences.flatten().for_each(|piece| *counts.entry(piece.0).or_default() += 1);
    let mut shards = Vec::new();
    let (mut first, mut size) = (0, 0);
    for (piece, count) in BTreeMap::from_iter(counts) {
        if size > 0 && size + count > SHARD {
            shards.push(first..=piece - 1);
            (first, size) = (piece, 0);
        }
        size += count;
    }
    shards.push(first..=u32::MAX);
    shards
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
