//! Compares the methods of some engines, and other systems' translations, on one test set.

mod report;

use std::path::{Path, PathBuf};
use std::time::Instant;

use lichen_core::metrics::{Metric, Statistics, Tokenize};
use lichen_core::{Error, Reporter, Result, counted};
use lichen_decoding::{Method, Options};
use lichen_formats::read_parallel;
use lichen_memory::Request;
use lichen_quality::{Frequencies, Resampled, WordRecall};
use lichen_smt::{RERANK_N_BEST, SECOND_PASS_N_BEST};
use rayon::prelude::*;
use serde::Serialize;

use crate::engine::Engine;
use crate::pipeline::Scope;

/// The length of the list that the oracle chooses from for a network, whose beam must be as wide as its list.
const NETWORK_ORACLE_LIST: usize = 4;

const HEADINGS: [&str; 9] = ["method", "BLEU", "±", "chrF", "TER", "sentences/s", "p", "oracle", "rare words"];

/// What is compared.
pub struct Entrants<'a> {
    /// Engines, each with its name.
    pub engines: &'a [(String, Engine)],
    /// The methods to run. With none, each engine runs all that it has.
    pub methods: &'a [Method],
    /// Files of translations, with a line for each sentence.
    pub files: &'a [PathBuf],
    /// How BLEU finds words, if not as suits the first engine.
    pub tokenize: Option<Tokenize>,
}

/// The scores of several systems on one test set. It displays as a table, and serialises as JSON.
#[derive(Serialize)]
pub struct Comparison {
    sentences: usize,
    /// The most test sentences that an engine's memory has.
    in_memory: usize,
    /// The method that `auto` stands for in the first engine.
    auto: Option<Method>,
    /// The name of the system with the highest BLEU, which the others are tested against.
    best: String,
    methods: Vec<Row>,
    /// The signatures of BLEU, chrF and TER.
    signatures: [String; 3],
    #[serde(skip)]
    pairs: Vec<(String, String)>,
}

/// The translations and the scores of one system: an engine's method, or a file.
#[derive(Default, Serialize)]
struct Row {
    name: String,
    method: Option<Method>,
    bleu: f64,
    chrf: f64,
    ter: f64,
    /// The ranges that hold the scores on 95% of resampled test sets.
    bleu_interval: [f64; 2],
    chrf_interval: [f64; 2],
    /// The same for the system's BLEU less the best system's.
    difference_interval: Option<[f64; 2]>,
    p: Option<f64>,
    /// The wall time of translating, without loading.
    seconds: Option<f64>,
    /// The BLEU of the best choices from lists of `list` translations.
    oracle: Option<f64>,
    list: Option<usize>,
    words: Vec<WordRecall>,
    #[serde(skip)]
    is_auto: bool,
    #[serde(skip)]
    texts: Vec<String>,
}

/// Scores each system's translations of the lines of `source` against those of `reference`. There is at least one.
pub fn compare(
    entrants: &Entrants,
    source: &Path,
    reference: &Path,
    seed: u64,
    reporter: &Reporter,
) -> Result<Comparison> {
    let Entrants { engines, methods, files, tokenize } = *entrants;
    let pairs = read_parallel(source, reference)?;
    if pairs.is_empty() {
        return Err(Error::in_file(source, "it is empty; give a file with a line for each sentence"));
    }
    let of_file = |path: &PathBuf| {
        let texts = read_parallel(path, reference)?.into_iter().map(|pair| pair.0).collect();
        Ok(Row { name: path.display().to_string(), texts, ..Row::default() })
    };
    let of_files = files.iter().map(of_file).collect::<Result<Vec<_>>>()?;
    let seen = |engine: &Engine| {
        pairs.iter().filter(|pair| engine.memory.exact_matches(Request::new(&pair.0)).next().is_some()).count()
    };
    let in_memory = engines.iter().map(|(_, engine)| seen(engine)).max().unwrap_or(0);
    if in_memory > 0 {
        let sentences = counted(in_memory, "test sentence");
        reporter.notice(format_args!(
            "Warning: the training data has {sentences} of {}, which flatters the scores",
            pairs.len()
        ));
    }
    let first = engines.first().map(|(_, engine)| engine);
    let bleu = tokenize.map(Metric::Bleu).or(first.map(Engine::bleu)).unwrap_or(Metric::Bleu(Tokenize::V13a));

    let mut rows = Vec::new();
    for (name, engine) in engines {
        for method in if methods.is_empty() { fair_methods(name, engine, reporter) } else { methods.into() } {
            let name = if engines.len() > 1 { format!("{name}: {method}") } else { method.to_string() };
            rows.push(Row { name, ..run(engine, method, &pairs, bleu, reporter)? });
        }
    }
    rows.extend(of_files);
    let frequencies =
        first.map(|engine| Frequencies::new(engine.memory.entries().map(|entry| &entry.target[..]), bleu));
    let references = Vec::from_iter(pairs.iter().map(|pair| pair.1.clone()));
    let score = |row: &mut Row| {
        row.words = frequencies.iter().flat_map(|frequencies| frequencies.recall(&row.texts, &references)).collect();
        row.score(&references, bleu, seed)
    };
    let resampled: Vec<_> = rows.par_iter_mut().map(score).collect();
    let best = (0..rows.len()).rev().max_by(|&a, &b| rows[a].bleu.total_cmp(&rows[b].bleu)).expect("a system");
    for (at, row) in rows.iter_mut().enumerate().filter(|row| row.0 != best) {
        let difference = resampled[at].minus(&resampled[best]);
        (row.difference_interval, row.p) = (Some(difference.interval()), Some(difference.p()));
    }
    let signatures = [bleu, Metric::Chrf, Metric::Ter].map(|metric| metric.score(&metric.statistics("", &[""])));
    Ok(Comparison {
        sentences: pairs.len(),
        in_memory,
        auto: first.map(Engine::usual_method),
        best: rows[best].name.clone(),
        methods: rows,
        signatures: signatures.map(|score| format!("{}|{}", score.name, score.signature)),
        pairs,
    })
}

/// An engine's methods. A network that was trained with counts is weaker without them than one that never had any, so
/// it is no baseline.
fn fair_methods(name: &str, engine: &Engine, reporter: &Reporter) -> Vec<Method> {
    let mut methods = engine.methods();
    if engine.models.network().is_some_and(|model| model.has_counts()) {
        methods.retain(|&method| method != Method::Neural);
        reporter.notice(format_args!(
            "The network of {name} was trained with counts, so `neural` is left out. For a plain network, build another \
             engine without --counts, and give both"
        ));
    }
    methods
}

/// Translates by one method. Every method has the same matches from the memory, so that they differ only in the decoder.
fn run(engine: &Engine, method: Method, pairs: &[(String, String)], bleu: Metric, reporter: &Reporter) -> Result<Row> {
    let requests = Vec::from_iter(pairs.iter().map(|pair| Request::new(&pair.0)));
    let answer = |n_best| {
        let options = Options { method, n_best, notes: false, ..Options::default() };
        engine.answer_within(Scope::Everything, &requests, options, &reporter.task(method, 0))
    };
    // A list takes a wider search than is timed, so all but one of the methods run twice.
    let list = match method {
        Method::Neural | Method::Guided | Method::Mbr => NETWORK_ORACLE_LIST,
        Method::Lattice => SECOND_PASS_N_BEST,
        _ => RERANK_N_BEST,
    };
    let has_list = method == Method::Mbr;
    let began = Instant::now();
    let found = answer(if has_list { list } else { 1 })?;
    let seconds = Some(began.elapsed().as_secs_f64());
    let lists = if has_list { found.clone() } else { answer(list)? };
    let texts: Vec<String> = found.into_iter().map(|mut one| one.alternatives.swap_remove(0).text).collect();
    let lists = (&texts, &lists, pairs).into_par_iter().map(|(text, list, pair)| {
        let all = std::iter::once(text).chain(list.alternatives.iter().map(|one| &one.text));
        all.map(|text| bleu.statistics(text, &[&pair.1])).collect::<Vec<_>>()
    });
    let oracle = Some(bleu.oracle(&lists.collect::<Vec<_>>()));
    let is_auto = method == engine.usual_method();
    Ok(Row { method: Some(method), seconds, oracle, list: Some(list), is_auto, texts, ..Row::default() })
}

impl Row {
    /// Fills in the scores, and returns the resampled BLEU.
    fn score(&mut self, references: &[String], bleu: Metric, seed: u64) -> Resampled {
        let metrics = [bleu, Metric::Chrf, Metric::Ter];
        let statistics: [Vec<Statistics>; 3] = metrics.map(|metric| {
            self.texts.iter().zip(references).map(|(text, reference)| metric.statistics(text, &[reference])).collect()
        });
        [self.bleu, self.chrf, self.ter] = [0, 1, 2].map(|at| metrics[at].value(&statistics[at].iter().copied().sum()));
        let [bleu, chrf] = [0, 1].map(|at| Resampled::new(metrics[at], &statistics[at], seed));
        (self.bleu_interval, self.chrf_interval) = (bleu.interval(), chrf.interval());
        bleu
    }
}

impl Comparison {
    /// The name and the translations of each system that an engine ran.
    pub fn translations(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.methods.iter().filter(|row| row.method.is_some()).map(|row| (row.name.as_str(), &row.texts[..]))
    }

    /// A system's row of the table, in the order of [`HEADINGS`].
    fn cells(&self, one: &Row) -> [String; 9] {
        let rare = || one.words.iter().filter(|band| band.is_rare());
        [
            format!("{}{}", one.name, if one.is_auto { " (auto)" } else { "" }),
            format!("{:.2}", one.bleu),
            format!("{:.1}", (one.bleu_interval[1] - one.bleu_interval[0]) / 2.0),
            format!("{:.2}", one.chrf),
            format!("{:.2}", one.ter),
            one.seconds.map_or("-".into(), |seconds| format!("{:.1}", self.sentences as f64 / seconds)),
            one.p.map_or("best".into(), |p| format!("{p:.3}")),
            one.oracle.zip(one.list).map_or("-".into(), |(oracle, list)| format!("{oracle:.1} of {list}")),
            percent(rare().map(|band| band.found).sum(), rare().map(|band| band.words).sum()),
        ]
    }
}

fn percent(part: usize, whole: usize) -> String {
    if whole == 0 { "-".into() } else { format!("{:.1}%", 100.0 * part as f64 / whole as f64) }
}

impl std::fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let rows = Vec::from_iter(
            std::iter::once(HEADINGS.map(String::from)).chain(self.methods.iter().map(|one| self.cells(one))),
        );
        let width = rows.iter().map(|row| row[0].chars().count()).fold(14, usize::max);
        for [name, bleu, margin, chrf, ter, speed, p, oracle, rare] in rows {
            writeln!(
                formatter,
                "{name:<width$}{bleu:>7}{margin:>6}{chrf:>8}{ter:>8}{speed:>13}{p:>8}{oracle:>14}{rare:>12}"
            )?;
        }
        write!(formatter, "\n{}", self.signatures.join("\n"))
    }
}
