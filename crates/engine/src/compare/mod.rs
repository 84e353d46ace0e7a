//! Every method of an engine on one test set.

mod report;

use std::path::Path;
use std::time::Instant;

use lichen_core::metrics::{Metric, Statistics};
use lichen_core::{Error, Reporter, Result, counted};
use lichen_decoding::{Method, Options};
use lichen_formats::read_parallel;
use lichen_memory::Request;
use lichen_quality::{Frequencies, WordRecall, bootstrap};
use lichen_smt::{LIST, SECOND_LIST};
use rayon::prelude::*;
use serde::Serialize;

use crate::engine::Engine;

/// What an oracle chooses from. A network's beam must be as wide as its list.
const LIST_OF_A_BEAM: usize = 4;

#[derive(Serialize)]
pub struct Comparison {
    pub sentences: usize,
    /// Of those, how many the memory has.
    pub in_memory: usize,
    /// What `auto` stands for.
    pub auto: Method,
    /// The one with the highest BLEU, which the others are tested against.
    pub best: Method,
    pub methods: Vec<Outcome>,
    pub signatures: [String; 2],
    #[serde(skip)]
    pairs: Vec<(String, String)>,
}

#[derive(Serialize)]
pub struct Outcome {
    pub method: Method,
    pub bleu: f64,
    pub chrf: f64,
    /// Of wall time, without loading.
    pub seconds: f64,
    /// The share of resampled test sets on which its BLEU is no lower than the best method's.
    pub p: Option<f64>,
    /// The BLEU of the best choices from lists of `list` translations.
    pub oracle: f64,
    pub list: usize,
    pub words: Vec<WordRecall>,
    #[serde(skip)]
    texts: Vec<String>,
    #[serde(skip)]
    statistics: Vec<Statistics>,
}

const HEADINGS: [&str; 7] = ["method", "BLEU", "chrF", "sentences/s", "p", "oracle", "rare words"];

/// With no `methods`, all that the engine has.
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
        let (list, has_list) = match method {
            Method::Neural | Method::Guided => (LIST_OF_A_BEAM, false),
            Method::Mbr => (LIST_OF_A_BEAM, true),
            Method::Lattice => (SECOND_LIST, false),
            _ => (LIST, false),
        };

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
        Ok(Outcome { method, bleu, chrf, seconds, p: None, oracle, list, words, texts, statistics })
    };
    let mut methods = if methods.is_empty() { engine.methods() } else { methods.into() }
        .iter()
        .map(outcome)
        .collect::<Result<Vec<_>>>()?;
    let best = methods.iter().rev().max_by(|a, b| a.bleu.total_cmp(&b.bleu)).expect("a method");
    let (best, theirs) = (best.method, best.statistics.clone());
    methods
        .par_iter_mut()
        .filter(|one| one.method != best)
        .for_each(|one| one.p = Some(bootstrap(bleu, [&one.statistics, &theirs], seed)));
    Ok(Comparison { sentences: pairs.len(), in_memory, auto: engine.usual_method(), best, methods, signatures, pairs })
}

impl Comparison {
    /// Under `HEADINGS`.
    fn cells(&self, one: &Outcome) -> [String; 7] {
        let (found, all) = one
            .words
            .iter()
            .filter(|band| band.is_rare())
            .fold((0, 0), |sum, band| (sum.0 + band.found, sum.1 + band.words));
        [
            format!("{}{}", one.method, if one.method == self.auto { " (auto)" } else { "" }),
            format!("{:.2}", one.bleu),
            format!("{:.2}", one.chrf),
            format!("{:.1}", self.sentences as f64 / one.seconds),
            one.p.map_or("best".into(), |p| if p < 0.001 { "<0.001".into() } else { format!("{p:.3}") }),
            format!("{:.1} of {}", one.oracle, one.list),
            percent(found, all),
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
