//! `lichen transduce`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use clap::{Args, Subcommand, ValueEnum};
use lichen_core::{Error, Reporter, Result};
use lichen_formats::{Lines, Output};
use lichen_tools::lm::HIGHEST_ORDER;
use lichen_tools::transducing;
use lichen_tools::transducing::{Evaluation, Search, Settings, Transducer, Transduction};
use serde_json::{Value, json};

use crate::stream::Chunks;
use crate::training::Training;
use crate::{above_zero, between_one_and, print, send};

/// The most notices about symbols that the model lacks.
const MOST_NOTICES: usize = 10;

#[derive(Subcommand)]
pub enum Command {
    /// Train a joint n-gram transducer. With --minutes or --epochs, a network weights its arcs too
    #[command(mut_arg("vectors", |option| option.hide(true)))]
    Train {
        /// An input, a tab and its output on each line
        pairs: PathBuf,
        #[command(flatten)]
        destination: ModelOutput,
        /// The length of the n-grams of aligned units
        #[arg(long, value_name = "N", default_value_t = HIGHEST_ORDER, value_parser = RangedU64ValueParser::<usize>::new().range(2..=HIGHEST_ORDER as u64))]
        order: usize,
        /// Judge the network, and weigh it against the n-grams, on these pairs
        #[arg(long, value_name = "PAIRS")]
        dev: Option<PathBuf>,
        #[command(flatten)]
        training: Box<Training>,
    },
    /// Give each line its output
    Run {
        #[command(flatten)]
        model: Model,
        /// An input on each line [default: standard input]
        file: Option<PathBuf>,
        /// Print a JSON object for each line, with the outputs' probabilities
        #[arg(long)]
        json: bool,
    },
    /// Measure a transducer's word and symbol error rates
    Eval {
        #[command(flatten)]
        model: Model,
        /// An input, a tab and a right output on each line
        pairs: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Make a model from a transducer in OpenFst's text format
    Import {
        file: PathBuf,
        #[command(flatten)]
        destination: ModelOutput,
        /// Its symbol table, if its labels are numbers. Give two if the output has its own
        #[arg(long, value_name = "FILE")]
        symbols: Vec<PathBuf>,
    },
    /// Write a transducer in OpenFst's text format, and its symbols as FILE.syms
    Export {
        model: PathBuf,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Write instead the weighted outputs of this one input
        #[arg(long, value_name = "TEXT")]
        input: Option<String>,
    },
}

#[derive(Args)]
pub struct ModelOutput {
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The side whose symbols are parted by spaces. On any other, each character is a symbol
    #[arg(long, value_enum, value_name = "SIDE", ignore_case = true)]
    spaced: Option<Side>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Side {
    Input,
    Output,
    Both,
}

#[derive(Args)]
pub struct Model {
    model: PathBuf,
    /// Find so many distinct outputs for each input
    #[arg(long, value_name = "N", value_parser = between_one_and(1000))]
    n_best: Option<usize>,
    /// A language model of the output's symbols, of any kind, to join the search
    #[arg(long, value_name = "MODEL")]
    scorer: Vec<PathBuf>,
    /// The weight of each scorer's log probability
    #[arg(long, value_name = "W", default_value_t = 0.2, value_parser = above_zero, requires = "scorer")]
    scorer_weight: f32,
    /// The most outputs of one length that the scorers follow
    #[arg(long, value_name = "N", default_value_t = Search::BEAM, value_parser = between_one_and(100_000), requires = "scorer")]
    beam: usize,
}

impl ModelOutput {
    fn spaced(&self) -> [bool; 2] {
        [Side::Input, Side::Output].map(|side| self.spaced.is_some_and(|spaced| spaced == side || spaced == Side::Both))
    }
}

impl Model {
    fn open(&self, reporter: &Reporter) -> Result<(Transducer, Search)> {
        let mut transducer = Transducer::open(&self.model)?;
        self.scorer.iter().try_for_each(|path| transducer.add_scorer(path, self.scorer_weight, reporter))?;
        Ok((transducer, Search { beam: self.beam, ..Search::for_best(self.n_best.unwrap_or(1)) }))
    }
}

pub fn run(command: Command, seed: u64, reporter: &Reporter) -> Result<()> {
    match command {
        Command::Train { pairs, destination, order, dev, training } => {
            let settings = Settings { spaced: destination.spaced(), order };
            let is_plain = *training == Training::default() && dev.is_none();
            let options = training.options(destination.output, seed);
            if options.vectors.is_some() {
                return Err(Error::new("a transducer reads symbols, not words; leave out --vectors"));
            }
            if !is_plain && options.plan.minutes.is_none() && options.plan.epochs.is_none() {
                return Err(Error::new(
                    "--dev and the options for networks need a network to train; add --minutes or --epochs",
                ));
            }
            transducing::train(&pairs, dev.as_deref(), settings, &options, reporter)
        }
        Command::Run { model, file, json } => {
            map_lines(&model, file.as_deref().unwrap_or(Path::new("-")), json, reporter)
        }
        Command::Eval { model, pairs, json } => {
            let (transducer, search) = model.open(reporter)?;
            print(&report(&transducer.evaluate(&pairs, search)?, search.count, json))
        }
        Command::Import { file, destination, symbols } => {
            if symbols.len() > 2 {
                return Err(Error::new("a transducer has two sides; give --symbols once or twice"));
            }
            let tables =
                symbols.first().zip(symbols.last()).map(|(input, output)| [input, output].map(PathBuf::as_path));
            transducing::import(&file, tables, destination.spaced(), &destination.output, reporter)
        }
        Command::Export { model, output, input } => {
            Transducer::open(&model)?.export(&output, input.as_deref(), reporter)
        }
    }
}

fn map_lines(model: &Model, file: &Path, as_json: bool, reporter: &Reporter) -> Result<()> {
    let (transducer, search) = model.open(reporter)?;
    let mut output = Output::create(None)?;
    let search = Search { with_probabilities: as_json, ..search };
    let name = if file == Path::new("-") { Path::new("standard input") } else { file };
    let mut done = 0;
    let mut unknown = HashSet::new();
    let mut rejected = 0;
    for lines in Chunks::new(Lines::open_or_stdin(file)?) {
        let lines = lines?;
        let mut shown = String::new();
        let found = transducer
            .transduce(&lines, search)
            .map_err(|(at, problem)| Error::at_line(name, done + at + 1, problem))?;
        for (line, found) in lines.iter().zip(found) {
            shown += &if as_json {
                object(line, &found, model.n_best.is_some())
            } else {
                show(done, &found, model.n_best.is_some())
            };
            done += 1;
            rejected += usize::from(found.outputs.is_empty() && !line.trim().is_empty());
            for symbol in found.unknown {
                if unknown.len() < MOST_NOTICES && unknown.insert(symbol.clone()) {
                    reporter.notice(format_args!("{}:{done}: the model has no symbol {symbol:?}", name.display()));
                }
            }
        }
        if !send(&mut output, shown.as_bytes())? {
            break;
        }
    }
    if rejected > 0 {
        reporter.notice(format_args!("The transducer has no output for {rejected} of the {done} lines"));
    }
    output.finish()
}

/// The best output of a line, or its n-best list. `number` is the line's, from 0.
fn show(number: usize, Transduction { outputs, .. }: &Transduction, as_list: bool) -> String {
    if as_list {
        return outputs.iter().map(|one| format!("{number} ||| {} ||| {:.4}\n", one.text, one.score + 0.0)).collect();
    }
    format!("{}\n", outputs.first().map_or("", |best| &best.text))
}

fn object(line: &str, Transduction { outputs, unknown }: &Transduction, with_list: bool) -> String {
    let object =
        |one: &transducing::Output| json!({"output": one.text, "score": one.score, "probability": one.probability});
    let mut whole = outputs.first().map_or(json!({"output": null}), object);
    whole["input"] = json!(line);
    if !unknown.is_empty() {
        whole["unknown"] = json!(unknown);
    }
    if with_list {
        whole["n_best"] = outputs.iter().map(object).collect::<Value>();
    }
    format!("{whole}\n")
}

/// A transducer's error rates, as text or as JSON. `count` is how many outputs were sought for each input.
pub fn report(
    &Evaluation { inputs, wrong, missed, edits, symbols }: &Evaluation,
    count: usize,
    as_json: bool,
) -> String {
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
    let words = percent(wrong, inputs);
    let oracle = percent(missed, inputs);
    let edits = percent(edits, symbols);
    if as_json {
        return json!({"word_error": words, "symbol_error": edits, "n_best_error": oracle, "inputs": inputs, "symbols": symbols}).to_string();
    }
    let oracle = if count > 1 { format!("\nnot among the best {count}: {oracle:.2}%") } else { String::new() };
    format!("word error    {words:.2}% of {inputs}\nsymbol error  {edits:.2}% of {symbols}{oracle}")
}
