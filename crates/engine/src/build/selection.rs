//! Chooses the method that `auto` stands for, by comparing the methods on pairs that none of them has seen.

use lichen_core::Deadline;
use lichen_core::metrics::{Metric, Statistics};
use lichen_decoding::{Method, Options, Translation};
use lichen_memory::{Entry, MIN_TO_COMPARE, Memory, SentencePair, TrainingJob};
use lichen_quality::bootstrap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::engine::Engine;
use crate::mbr::{POOL, POOLED, consensus};
use crate::models::{ChosenMethod, Models};

/// A faster method wins if it is within this of the best, in the mean of BLEU and chrF.
const NEAR_TIE: f64 = 0.2;
/// The p-value below which a lead is taken to be more than noise.
const SIGNIFICANT: f64 = 0.05;

/// The methods that are compared, the fastest first. The order is fixed so that the choice does not depend on timings.
const BY_SPEED: [Method; 6] =
    [Method::Phrase, Method::Neural, Method::Guided, Method::Rerank, Method::Joint, Method::Mbr];

/// One method's results, with the statistics of each sentence.
struct Trial {
    method: Method,
    bleu: Vec<Statistics>,
    chrf: Vec<Statistics>,
}

impl Trial {
    fn new(method: Method) -> Self {
        Self { method, bleu: Vec::new(), chrf: Vec::new() }
    }

    fn add(&mut self, translation: &str, reference: &str, bleu: Metric) {
        self.bleu.push(bleu.statistics(translation, &[reference]));
        self.chrf.push(Metric::Chrf.statistics(translation, &[reference]));
    }

    fn bleu(&self, bleu: Metric) -> f64 {
        bleu.value(&self.bleu.iter().copied().sum())
    }

    fn chrf(&self) -> f64 {
        Metric::Chrf.value(&self.chrf.iter().copied().sum())
    }
}

/// Compares the methods on as many of the job's comparison pairs as there is time for.
///
/// The models must be neither counted, trained nor tuned on those pairs, which are left out of `memory` for the trial.
pub fn choose_method(models: Models, memory: &Memory, job: TrainingJob, deadline: Deadline) -> Option<ChosenMethod> {
    let pairs = unseen_pairs(job);
    if pairs.len() < MIN_TO_COMPARE {
        return None;
    }
    let hidden: FxHashSet<&str> = pairs.iter().map(|pair| &*pair.source).collect();
    let is_hidden = |entry: &Entry| {
        let own = memory.sentences(std::slice::from_ref(entry));
        own.iter().any(|pair| hidden.contains(&*pair.source))
    };
    let entries: Vec<_> =
        Vec::from_iter(memory.entries()).into_par_iter().filter(|entry| !is_hidden(entry)).cloned().collect();
    let engine = Engine::new(Memory::new(job.languages, job.is_tokenized, entries), models);

    let bleu = engine.bleu();
    let trials = run_trials(&engine, &pairs, job, deadline)?;
    let compared = trials.first()?.bleu.len();
    if compared < MIN_TO_COMPARE {
        // With so little time, a new network has had too little of it to be trusted untried.
        return (engine.usual_method() == Method::Rerank).then(|| {
            job.reporter.notice("There was no time to compare the methods, so auto is phrase; raise --minutes");
            ChosenMethod { method: Method::Phrase, compared_on: None }
        });
    }
    let method = winner(&trials, bleu, job.seed)?;
    let show = |trial: &Trial| format!("{} {:.1}/{:.1}", trial.method, trial.bleu(bleu), trial.chrf());
    let scores = trials.iter().map(show).collect::<Vec<_>>().join(", ");
    job.reporter.notice(format_args!("BLEU/chrF on {compared} held-out pairs: {scores}. Chose {method}"));
    Some(ChosenMethod { method, compared_on: Some(compared) })
}

/// The comparison pairs whose sources no model has seen. A user's dev set may repeat its own first half or the training
/// text, and such pairs would flatter some methods.
fn unseen_pairs<'a>(job: TrainingJob<'a>) -> Vec<&'a SentencePair<'a>> {
    let training = if job.has_own_dev { job.texts } else { &[] };
    let seen: FxHashSet<&str> = training.iter().chain(job.tuning_pairs()).map(|pair| &*pair.source).collect();
    job.comparison_pairs().iter().filter(|pair| !seen.contains(&*pair.source)).collect()
}

fn run_trials(engine: &Engine, pairs: &[&SentencePair], job: TrainingJob, deadline: Deadline) -> Option<Vec<Trial>> {
    let bleu = engine.bleu();
    let methods = BY_SPEED.into_iter().filter(|&method| engine.methods().contains(&method));
    let mut trials: Vec<Trial> = methods.map(Trial::new).collect();
    let task = job.reporter.task("Comparing the methods", pairs.len());
    for chunk in deadline.pace(pairs.chunks(16 * rayon::current_num_threads())) {
        let sources: Vec<&str> = chunk.iter().map(|pair| &*pair.source).collect();
        let mut pool: Vec<Vec<Translation>> = Vec::new();
        for trial in &mut trials {
            let found = match trial.method {
                Method::Mbr => (0..chunk.len())
                    .map(|at| {
                        let best = consensus(pool.iter().map(|all| (&all[at].alternatives[..], all[at].origin)));
                        Translation::new(best.alternatives, best.origin)
                    })
                    .collect(),
                method => engine.translate(&sources, Options { method, n_best: POOLED, ..Options::default() }).ok()?,
            };
            for (translation, pair) in found.iter().zip(chunk) {
                trial.add(translation.text(), &pair.target, bleu);
            }
            if POOL.contains(&trial.method) {
                pool.push(found);
            }
        }
        task.advance(chunk.len());
    }
    Some(trials)
}

/// The fastest of the methods that about tie for the best mean of BLEU and chrF. `trials` are the fastest first.
///
/// `Mbr` maximises chrF, and takes the time of three other methods. So it must also lead significantly in BLEU.
fn winner(trials: &[Trial], bleu: Metric, seed: u64) -> Option<Method> {
    let mean = |trial: &Trial| (trial.bleu(bleu) + trial.chrf()) / 2.0;
    let singles = || trials.iter().filter(|trial| trial.method != Method::Mbr);
    let best = singles().map(mean).fold(0.0, f64::max);
    let single = singles().find(|trial| mean(trial) >= best - NEAR_TIE)?;
    let mbr_wins = trials
        .iter()
        .filter(|trial| trial.method == Method::Mbr)
        .any(|mbr| mean(mbr) > best + NEAR_TIE && bootstrap(bleu, &single.bleu, &mbr.bleu, seed) < SIGNIFICANT);
    Some(if mbr_wins { Method::Mbr } else { single.method })
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use lichen_core::metrics::Tokenize;

    use super::*;

    /// The winner among methods that each get a range of 200 sentences right, and the rest wrong.
    fn winner_of(results: &[(Method, Range<usize>)]) -> Method {
        let bleu = Metric::Bleu(Tokenize::None);
        let trial = |(method, right): &(Method, Range<usize>)| {
            let mut trial = Trial::new(*method);
            for sentence in 0..200 {
                trial.add(if right.contains(&sentence) { "a b c d e" } else { "v w x y z" }, "a b c d e", bleu);
            }
            trial
        };
        winner(&results.iter().map(trial).collect::<Vec<_>>(), bleu, 1).unwrap()
    }

    #[test]
    fn the_best_method_wins_and_a_tie_goes_to_the_faster() {
        let results = [(Method::Phrase, 0..90), (Method::Guided, 0..100), (Method::Joint, 100..200)];
        assert_eq!(winner_of(&results), Method::Guided);
    }

    #[test]
    fn mbr_needs_a_lead_that_is_more_than_noise() {
        assert_eq!(winner_of(&[(Method::Guided, 0..100), (Method::Mbr, 30..134)]), Method::Guided);
        assert_eq!(winner_of(&[(Method::Guided, 0..100), (Method::Mbr, 5..130)]), Method::Mbr);
    }
}
