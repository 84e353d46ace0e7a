//! Fits a system's weights: translate the dev pairs, add the n-best lists to those so far, fit, and again.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use lichen_core::Deadline;
use lichen_core::metrics::{Metric, Statistics, Tokenize};
use lichen_core::text::Spacing;
use lichen_mapped::release_spilled;
use lichen_memory::{SentencePair, TrainingJob};
use lichen_search::phrase::{Decoder, Limits, Problem};
use lichen_search::tuning::{Candidates, Tuner};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::options::{Objective, PhraseOptions, Tuning};
use crate::system::PhraseSystem;
use crate::text::Source;

const ROUNDS: usize = 5;
const N_BEST: usize = 50;
/// The dev pairs for each thread whose options are looked up together.
const BATCH: usize = 32;

/// The most dev pairs to tune on. More add little.
const MAX_DEV_PAIRS: usize = 2000;
/// The most translation options that stay in memory from round to round. Other pairs have theirs looked up again.
const MAX_KEPT_OPTIONS: usize = 400_000;

/// A pair to tune on, with its source both as words and as `text`.
pub struct DevPair<'a> {
    pub source: Source,
    pub text: &'a str,
    pub reference: &'a str,
}

/// A dev pair, and the translations of it that earlier rounds have found.
struct TuningState<'a> {
    source: &'a Source,
    reference: &'a str,
    problem: Option<Problem>,

    /// The hashes of the derivations.
    derivations: FxHashSet<u64>,
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The BLEU that suits translations with some spacing, or with `None` tokenized ones.
pub fn bleu_for(spacing: Option<Spacing>) -> Metric {
    Metric::Bleu(match spacing {
        None => Tokenize::None,
        Some(Spacing::Spaced) => Tokenize::V13a,
        Some(Spacing::Unspaced) => Tokenize::Char,
    })
}

/// A translation's statistics, as tuning counts them. chrF favours recall, and would reward padding a translation with common
/// words. So a reference that is the shorter is filled up with characters that nothing matches.
pub fn tuning_statistics(metric: Metric, translation: &str, reference: &str) -> Statistics {
    let length = |text: &str| text.chars().filter(|character| !character.is_whitespace()).count();
    let excess = if matches!(metric, Metric::Chrf) { length(translation).saturating_sub(length(reference)) } else { 0 };
    metric.statistics(translation, &[&(reference.to_owned() + &"\0".repeat(excess))])
}

impl PhraseSystem {
    /// The dev pairs that have something to translate and are not too long.
    pub(crate) fn dev_pairs<'a>(&self, dev: &'a [SentencePair]) -> Vec<DevPair<'a>> {
        let read = |SentencePair { source: text, target: reference }: &'a SentencePair| {
            Some(DevPair { source: self.read_if_usable(text)?, text, reference })
        };
        dev.iter().filter_map(read).take(MAX_DEV_PAIRS).collect()
    }

    pub(crate) fn metric(&self, objective: Objective) -> Metric {
        if objective == Objective::Chrf {
            Metric::Chrf
        } else {
            bleu_for(self.settings.writing.map(|orthography| orthography.spacings[1]))
        }
    }

    /// Tunes the weights in rounds, and keeps those that did best on `dev`.
    pub(crate) fn tune(
        &mut self,
        dev: &[DevPair],
        TrainingJob { seed, reporter, .. }: TrainingJob,
        options: &PhraseOptions,
        deadline: Deadline,
    ) {
        let tuner = if options.tuning == Tuning::Mert { Tuner::Mert } else { Tuner::Mira };
        let metric = self.metric(options.objective);

        let task = reporter.task("Tuning", ROUNDS + 1);
        let mut random = fastrand::Rng::with_seed(seed);
        release_spilled();
        let found = AtomicUsize::new(0);
        let fits = |problem: &Problem| found.fetch_add(problem.options.len(), Relaxed) < MAX_KEPT_OPTIONS;
        let dev_pairs = dev.par_iter().map(|DevPair { source, reference, .. }| TuningState {
            source,
            reference,
            problem: (found.load(Relaxed) < MAX_KEPT_OPTIONS).then(|| self.problem(source)).filter(fits),

            derivations: FxHashSet::default(),
        });
        let mut dev_pairs: Vec<_> = dev_pairs.collect();
        // To keep the options of a few pairs would save little time, where memory is scarcest.
        if 3 * dev_pairs.iter().filter(|one| one.problem.is_some()).count() < dev.len() {
            dev_pairs.iter_mut().for_each(|one| one.problem = None);
        }
        let mut lists: Vec<_> = dev.iter().map(|_| Candidates::default()).collect();
        let mut weights = self.weights();
        let mut tried = Vec::new();
        for round in deadline.pace(0..=ROUNDS) {
            let model = self.model(weights.clone());
            let count = if round < ROUNDS { N_BEST } else { 1 };
            let limits = Limits { stack: 40, pops: 200, ..self.settings.limits };
            let mut total = Statistics::default();
            let batch = BATCH * rayon::current_num_threads();
            for (pairs, lists) in dev_pairs.chunks_mut(batch).zip(lists.chunks_mut(batch)) {
                // The table and the language models take turns in memory, as those of a large corpus are on disk.
                release_spilled();
                let look_up = |one: &TuningState| one.problem.is_none().then(|| self.problem(one.source));
                let looked_up: Vec<_> = pairs.par_iter().map(look_up).collect();
                release_spilled();
                let extend = |decoder: &mut Decoder, (one, list, looked_up)| {
                    self.extend_list(decoder, one, looked_up, list, count, metric)
                };
                let each = (pairs, lists, looked_up).into_par_iter();
                total = [total, each.map_init(|| Decoder::new(&model, limits), extend).sum()].into_iter().sum();
            }
            tried.push((metric.score(&total), weights.clone()));
            if round < ROUNDS {
                weights = tuner.tune(&lists, metric, &weights, &mut random);
            }
            task.advance(1);
        }
        drop(task);
        release_spilled();
        let (score, weights) = tried.iter().max_by(|a, b| a.0.value.total_cmp(&b.0.value)).expect("a round");
        reporter.notice(format_args!(
            "Tuned on {} pairs: {} {:.1}, from {:.1}",
            dev.len(),
            score.name,
            score.value,
            tried[0].0.value
        ));
        self.set_weights(weights);
    }

    /// Adds the new ones among the best `count` translations to `list`, and returns the statistics of the very best.
    fn extend_list(
        &self,
        decoder: &mut Decoder,
        one: &mut TuningState,
        looked_up: Option<Problem>,
        list: &mut Candidates,
        count: usize,
        metric: Metric,
    ) -> Statistics {
        let TuningState { source, reference, problem, derivations } = one;

        let problem = problem.as_ref().or(looked_up.as_ref()).expect("one or the other");
        let found = decoder.decode(problem).best(&problem.options, count);
        let statistics_of =
            |derivation: &[usize]| tuning_statistics(metric, &self.write(source, problem, derivation), reference);
        let best = statistics_of(&found[0].1);
        let new: Vec<_> = found.into_iter().map(|found| found.1).filter(|new| derivations.insert(hash(new))).collect();
        for (features, derivation) in decoder.features(problem, &new).iter().zip(&new) {
            list.push(features, statistics_of(derivation));
        }
        best
    }
}

#[test]
fn padding_that_would_raise_chrf_lowers_the_score_that_is_tuned() {
    let [reference, short, padded] =
        ["the cat sat on a mat", "the cat lay by a rug", "the cat lay by a rug on a of it is"];
    let plain = |text| Metric::Chrf.value(&Metric::Chrf.statistics(text, &[reference]));
    let tuned = |text| Metric::Chrf.value(&tuning_statistics(Metric::Chrf, text, reference));
    assert!(plain(padded) > plain(short) && tuned(padded) < tuned(short) && tuned(short) == plain(short));
}
