//! Compares the methods of an engine on one test set.

mod report;

use std::path::Path;
use std::time::Instant;

use lichen_core::metrics::{Metric, Statistics};
use lichen_core::{Error, Reporter, Result, counted};
use lichen_decoding::{Method, Options};
use lichen_formats::read_parallel;
use lichen_memory::Request;
use lichen_quality::{Frequencies, WordRecall, bootstrap};
use lichen_smt::{RERANK_N_BEST, SECOND_PASS_N_BEST};
use rayon::prelude::*;
use serde::Serialize;

use crate::engine::Engine;

/// The length of the list that the oracle chooses from for a network, whose beam must be as wide as its list.
const NETWORK_ORACLE_LIST: usize = 4;

const HEADINGS: [&str; 7] = ["method", "BLEU", "chrF", "sentences/s", "p", "oracle", "rare words"];

/// The scores of several methods on one test set. It displays as a table, and serialises as JSON.
#[derive(Serialize)]
pub struct Comparison {
    sentences: usize,
    /// The number of test sentences that the memory has.
    in_memory: usize,
    /// The method that `auto` stands for.
    auto: Method,
    /// The method with the highest BLEU, which the others are tested against.
    best: Method,
    methods: Vec<MethodResult>,
    /// The signatures of BLEU and of chrF.
    signatures: [String; 2],
    #[serde(skip)]
    pairs: Vec<(String, String)>,
}

/// The translations and the scores of one method.
#[derive(Serialize)]
struct MethodResult {
    method: Method,
    bleu: f64,
    chrf: f64,
    /// The wall time of translating, without loading.
    seconds: f64,
    /// The share of resampled test sets on which the method's BLEU is no lower than the best method's.
    p: Option<f64>,
    /// The BLEU of the best choices from lists of `list` translations.
    oracle: f64,
    list: usize,
    words: Vec<WordRecall>,
    #[serde(skip)]
    texts: Vec<String>,
    #[serde(skip)]
    statistics: Vec<Statistics>,
}

/// Translates the lines of `source` by each method, and scores them against those of `reference`. With no `methods`,
/// all that the engine has are compared.
pub fn compare(
    engine: &Engine,
    source: &Path,
    reference: &Path,
    methods: &[Method],
    seed: u64,
    reporter: &Reporter,
) -> Result<Comparison> {
    let pairs = read_parallel(source, reference)?;
    if pairs.is_empty() {
        return Err(Error::in_file(source, "it is empty; give a file with a line for each sentence"));
    }
    let requests: Vec<_> = pairs.iter().map(|pair| Request::new(&pair.0)).collect();
    let in_memory = requests.iter().filter(|&&request| engine.memory.exact_matches(request).next().is_some()).count();
    if in_memory > 0 {
        let sentences = counted(in_memory, "test sentence");
        reporter.notice(format_args!(
            "Warning: the training data has {sentences} of {}, which flatters the scores",
            pairs.len()
        ));
    }
    let bleu = engine.bleu();
    let references = [pairs.iter().map(|pair| pair.1.clone()).collect()];
    let frequencies = Frequencies::new(engine.memory.entries().map(|entry| &entry.target[..]), bleu);
    let mut signatures = Default::default();
    let outcome = |&method: &Method| {
        // A list takes a wider search than is timed, so all but one of the methods run twice.
        let list = match method {
            Method::Neural | Method::Guided | Method::Mbr => NETWORK_ORACLE_LIST,
            Method::Lattice => SECOND_PASS_N_BEST,
            _ => RERANK_N_BEST,
        };
        let has_list = method == Method::Mbr;

        let answer = |n_best| {
            engine.answer(
                &requests,
                Options { method, n_best, notes: false, ..Options::default() },
                &reporter.task(method, 0),
            )
        };
        let began = Instant::now();
        let found = answer(if has_list { list } else { 1 })?;
        let seconds = began.elapsed().as_secs_f64();
        let lists = if has_list { found.clone() } else { answer(list)? };
        let texts: Vec<String> = found.into_iter().map(|mut one| one.alternatives.swap_remove(0).text).collect();
        let lists = (&texts, &lists, &pairs).into_par_iter().map(|(text, list, pair)| {
            let all = std::iter::once(text).chain(list.alternatives.iter().map(|one| &one.text));
            all.map(|text| bleu.statistics(text, &[&pair.1])).collect::<Vec<_>>()
        });
        let lists: Vec<_> = lists.collect();
        let scores = [bleu, Metric::Chrf].map(|metric| metric.corpus(&texts, &references));
        let oracle = bleu.oracle(&lists);
        let words = frequencies.recall(&texts, &references[0]);
        let [bleu, chrf] = scores.each_ref().map(|score| score.value);
        let statistics = lists.iter().map(|list| list[0]).collect();
        signatures = scores.map(|score| format!("{}|{}", score.name, score.signature));
        Ok(MethodResult { method, bleu, chrf, seconds, p: None, oracle, list, words, texts, statistics })
    };
    let mut methods = if methods.is_empty() { engine.methods() } else { methods.into() }
        .iter()
        .map(outcome)
        .collect::<Result<Vec<_>>>()?;
    let best = methods.iter().rev().max_by(|a, b| a.bleu.total_cmp(&b.bleu)).expect("a method");
    let theirs = best.statistics.clone();
    let best = best.method;
    methods
        .par_iter_mut()
        .filter(|one| one.method != best)
        .for_each(|one| one.p = Some(bootstrap(bleu, &one.statistics, &theirs, seed)));
    Ok(Comparison { sentences: pairs.len(), in_memory, auto: engine.usual_method(), best, methods, signatures, pairs })
}

impl Comparison {
    /// A method's row of the table, in the order of [`HEADINGS`].
    fn cells(&self, one: &MethodResult) -> [String; 7] {
        let rare = || one.words.iter().filter(|band| band.is_rare());
        [
            format!("{}{}", one.method, if one.method == self.auto { " (auto)" } else { "" }),
            format!("{:.2}", one.bleu),
            format!("{:.2}", one.chrf),
            format!("{:.1}", self.sentences as f64 / one.seconds),
            one.p.map_or("best".into(), |p| if p < 0.001 { "<0.001".into() } else { format!("{p:.3}") }),
            format!("{:.1} of {}", one.oracle, one.list),
            percent(rare().map(|band| band.found).sum(), rare().map(|band| band.words).sum()),
        ]
    }
}

fn percent(part: usize, whole: usize) -> String {
    if whole == 0 { "-".into() } else { format!("{:.1}%", 100.0 * part as f64 / whole as f64) }
}

impl std::fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for [method, bleu, chrf, speed, p, oracle, rare] in
            std::iter::once(HEADINGS.map(String::from)).chain(self.methods.iter().map(|one| self.cells(one)))
        {
            writeln!(formatter, "{method:<15}{bleu:>6}{chrf:>8}{speed:>13}{p:>8}{oracle:>14}{rare:>12}")?;
        }
        write!(formatter, "\n{}", self.signatures.join("\n"))
    }
}
