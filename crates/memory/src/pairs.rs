//! The sentence pairs that a build trains on, and those that it sets aside to tune on.

use std::borrow::Cow;

use lichen_core::{Budget, LanguagePair, Reporter};
use lichen_symbolic::sharding::Sharding;
use rustc_hash::{FxHashMap, FxHashSet};

/// The fewest dev pairs to tune on. Fewer make weights that are worse than the defaults.
pub const MIN_TO_TUNE: usize = 100;
const MAX_SET_ASIDE: usize = 1000;

/// The fewest pairs to compare methods on. On fewer, their scores are too noisy to choose by.
pub const MIN_TO_COMPARE: usize = 50;

/// One sentence and its translation, as models are trained on them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SentencePair<'a> {
    /// The sentence in the source language.
    pub source: Cow<'a, str>,
    /// The sentence in the target language.
    pub target: Cow<'a, str>,
}

impl<'a> SentencePair<'a> {
    /// A pair of two texts, which are both borrowed or both owned.
    pub fn new<T: Into<Cow<'a, str>>>(source: T, target: T) -> Self {
        Self { source: source.into(), target: target.into() }
    }
}

/// What every step of a build works from.
#[derive(Clone, Copy)]
pub struct TrainingJob<'a> {
    /// The source and the target language.
    pub languages: &'a LanguagePair,
    /// Whether the texts are split into tokens at spaces already.
    pub is_tokenized: bool,
    /// The training pairs.
    pub texts: &'a [SentencePair<'a>],
    /// Other projects' pairs, which teach the language and must not outrank `texts`.
    pub background: &'a [SentencePair<'a>],
    /// The pairs to tune on: the user's dev pairs, or else some of `texts` that are set aside.
    pub dev: &'a [SentencePair<'a>],
    /// Whether `dev` is the user's, and so is no part of `texts`.
    pub has_own_dev: bool,
    /// Whether the build compares its methods, in order to choose one for `auto`.
    pub compares: bool,
    /// The time limit of the whole build.
    pub budget: Budget,
    /// The seed of every random choice.
    pub seed: u64,
    /// The other processes that align and count the pairs, if any do.
    pub sharding: Option<&'a Sharding>,
    /// Where progress and notices go.
    pub reporter: &'a Reporter,
}

impl<'a> TrainingJob<'a> {
    /// A job on some of a memory's sentences, with no dev pairs and no time limit.
    pub fn new(
        languages: &'a LanguagePair,
        is_tokenized: bool,
        texts: &'a [SentencePair],
        reporter: &'a Reporter,
    ) -> Self {
        let budget = Budget { began: std::time::Instant::now(), minutes: None };
        Self {
            languages,
            is_tokenized,
            texts,
            background: &[],
            dev: &[],
            has_own_dev: false,
            compares: false,
            budget,
            seed: 0,
            sharding: None,
            reporter,
        }
    }

    /// The dev pairs that weights may be fitted to before the methods are compared.
    pub fn tuning_pairs(&self) -> &'a [SentencePair<'a>] {
        &self.dev[..self.dev.len() - self.comparison_pairs().len()]
    }

    /// The dev pairs on which the methods are compared: the second half, if they are compared and that is enough.
    pub fn comparison_pairs(&self) -> &'a [SentencePair<'a>] {
        let half = &self.dev[self.dev.len() / 2..];
        if self.compares && half.len() >= MIN_TO_COMPARE { half } else { &[] }
    }

    /// The dev pairs' translations. `--mono` text often repeats them, and no model may learn them from there.
    pub fn dev_translations(&self) -> FxHashSet<&'a str> {
        self.dev.iter().map(|pair| pair.target.trim()).collect()
    }
}

/// Chooses dev pairs: up to a tenth of `texts`, or none if that is too few. A pair whose source comes twice would be an
/// exact match, and is never chosen.
///
/// The texts alone decide which pairs and in what order, so that a part added to an engine later is tuned on pairs that
/// its network has not seen.
pub fn set_aside<'a>(texts: &[SentencePair<'a>]) -> Vec<SentencePair<'a>> {
    let mut counts: FxHashMap<&str, u32> = FxHashMap::default();
    texts.iter().for_each(|pair| *counts.entry(&pair.source).or_default() += 1);
    let is_fit = |pair: &&SentencePair| {
        [&pair.source, &pair.target].iter().all(|side| (10..=400).contains(&side.len())) && counts[&*pair.source] == 1
    };
    let mut fit: Vec<_> = texts.iter().filter(is_fit).collect();
    fit.sort_by_cached_key(|pair| crc32fast::hash(pair.source.as_bytes()));
    fit.truncate(MAX_SET_ASIDE.min(texts.len() / 10));
    if fit.len() < MIN_TO_TUNE { Vec::new() } else { fit.into_iter().cloned().collect() }
}
