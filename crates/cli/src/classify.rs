//! `lichen classify`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use lichen_core::{Error, Reporter, Result};
use lichen_engine::BaseRequest;
use lichen_formats::labelled::Columns;
use lichen_formats::{Lines, Output, svg};
use lichen_tools::classifying;
use lichen_tools::classifying::{Architecture, Branching, Classifier, LabelCounts, Prediction};
use serde_json::json;

use crate::stream::Chunks;
use crate::training::{Training, share};
use crate::{between_one_and, print, send, send_all};

#[derive(Subcommand)]
pub enum Command {
    /// Train a classifier
    Train {
        #[command(flatten)]
        table: Table,
        /// The model to write
        #[arg(short, long, value_name = "MODEL")]
        output: PathBuf,
        /// Keep the weights that do best on these texts
        #[arg(long, value_name = "FILE")]
        dev: Option<PathBuf>,
        /// What reads the words
        #[arg(long, value_enum, default_value = "bidirectional", ignore_case = true)]
        encoder: Encoder,
        /// Learn to decide on a few words alone, about this share of them, and show which
        #[arg(long, value_name = "SHARE", num_args = 0..=1, require_equals = true, default_missing_value = "0.3", value_parser = share)]
        rationales: Option<f32>,
        /// A pretrained encoder whose vectors are read too: auto, a Hugging Face id or a folder
        #[arg(long, value_name = "auto|HUB_ID|DIR", conflicts_with = "rationales")]
        base: Option<BaseRequest>,
        #[command(flatten)]
        training: Box<Training>,
    },
    /// Give each line its label and that label's probability
    Run(Run),
    /// Measure a classifier's accuracy
    Eval {
        model: PathBuf,
        #[command(flatten)]
        table: Table,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Encoder {
    /// An LSTM in each direction
    Bidirectional,
    /// A Tree-LSTM that learns which tree to build, and shows it
    Tree,
    /// A Tree-LSTM that always builds ((a b) c)
    LeftBranching,
    /// A Tree-LSTM that always builds (a (b c))
    RightBranching,
}

#[derive(Args)]
pub struct Run {
    model: PathBuf,
    /// A text on each line [default: standard input]
    file: Option<PathBuf>,
    /// Print a JSON object for each line, with every label's probability
    #[arg(long)]
    json: bool,
    /// Draw one line's tree
    #[arg(long, value_name = "FILE.svg")]
    draw: Option<PathBuf>,
    /// The line to draw, from 1
    #[arg(long, value_name = "N", default_value_t = 1, requires = "draw", value_parser = between_one_and(u32::MAX.into()))]
    line: usize,
}

#[derive(Args)]
pub struct Table {
    /// CSV, TSV, or fastText's __label__ lines
    file: PathBuf,
    /// The heading of the texts, if it is not a usual one
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// The heading of the labels, if it is not a usual one
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
}

impl Table {
    fn columns(&self) -> Columns {
        Columns { text: self.text_column.clone(), label: self.label_column.clone() }
    }
}

pub fn run(command: Command, seed: u64, reporter: &Reporter) -> Result<()> {
    match command {
        Command::Train { table, output, dev, encoder, rationales, base, training } => classifying::train(
            &table.file,
            dev.as_deref(),
            &table.columns(),
            design(encoder, rationales)?,
            base.as_ref(),
            &training.options(output, seed),
            reporter,
        ),
        Command::Run(arguments) => label(&arguments, reporter),
        Command::Eval { model, table, json } => {
            print(&report(&Classifier::open(&model, reporter)?.evaluate(&table.file, &table.columns())?, json))
        }
    }
}

fn design(encoder: Encoder, rationales: Option<f32>) -> Result<Architecture> {
    match (encoder, rationales) {
        (Encoder::Bidirectional, aim) => Ok(aim.map_or(Architecture::Bidirectional, Architecture::Rationales)),
        (_, Some(_)) => Err(Error::new("a Tree-LSTM reads every word; leave out --rationales or --encoder")),
        (Encoder::Tree, None) => Ok(Architecture::Tree(Branching::Learned)),
        (Encoder::LeftBranching, None) => Ok(Architecture::Tree(Branching::Left)),
        (Encoder::RightBranching, None) => Ok(Architecture::Tree(Branching::Right)),
    }
}

fn label(Run { model, file, json, draw, line }: &Run, reporter: &Reporter) -> Result<()> {
    let classifier = Classifier::open(model, reporter)?;
    let mut output = Output::create(None)?;
    if draw.is_some() && !classifier.makes_trees() {
        return Err(Error::in_file(model, "it makes no trees to draw; train one with --encoder tree"));
    }
    let mut drawn = Output::optional(draw)?;
    let mut count = 0;
    for lines in Chunks::new(Lines::open_or_stdin(file.as_deref().unwrap_or(Path::new("-")))?) {
        let verdicts = classifier.classify(&lines?);
        if let Some(tree) = line.checked_sub(count + 1).and_then(|at| verdicts.get(at)?.tree.as_ref())
            && let Some(file) = drawn.take()
        {
            send_all(file, svg::tree(tree).as_bytes())?;
        }
        count += verdicts.len();
        let shown: String = verdicts.iter().map(|verdict| show(verdict, *json) + "\n").collect();
        // The picture is still wanted when nobody reads the labels any more.
        if !send(&mut output, shown.as_bytes())? && (drawn.is_none() || count >= *line) {
            break;
        }
    }
    output.finish()?;
    let problem = if count < *line { "is past the end of the text" } else { "is blank" };
    drawn.map_or(Ok(()), |_| Err(Error::new(format_args!("line {line} {problem}; give --line one that has words"))))
}

fn show(Prediction { labels, rationale, tree }: &Prediction, as_json: bool) -> String {
    if as_json {
        let mut object = json!({"label": labels.first().map(|best| best.0), "probabilities": labels.iter().copied().collect::<BTreeMap<_, _>>()});
        rationale.iter().for_each(|words| object["rationale"] = json!(words));
        tree.iter().for_each(|tree| object["tree"] = json!({"words": tree.words(), "spans": tree.spans()}));
        return object.to_string();
    }
    let reason = rationale.as_ref().map(|words| words.join(" ")).or(tree.as_ref().map(ToString::to_string));
    let reason = reason.map_or(String::new(), |reason| format!("\t{reason}"));
    labels.first().map_or(String::new(), |(label, chance)| format!("{label}\t{chance:.4}{reason}"))
}

/// A classifier's accuracy and each label's precision, recall and F1, as a table or as JSON.
pub fn report(tallies: &BTreeMap<String, LabelCounts>, as_json: bool) -> String {
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
    let texts = tallies.values().map(|tally| tally.wanted).sum();
    let accuracy = percent(tallies.values().map(|tally| tally.right).sum(), texts);
    let f1 = |one: &LabelCounts| percent(2 * one.right, one.found + one.wanted);
    let macro_f1 = tallies.values().map(f1).sum::<f64>() / tallies.len() as f64;
    let rows = tallies.iter().map(|(label, one)| {
        (label, percent(one.right, one.found), percent(one.right, one.wanted), f1(one), one.wanted)
    });
    if as_json {
        let labels = rows.map(|(label, precision, recall, f1, texts)| {
            (label, json!({"precision": precision, "recall": recall, "f1": f1, "texts": texts}))
        });
        let labels = labels.collect::<BTreeMap<_, _>>();
        return json!({"accuracy": accuracy, "macro_f1": macro_f1, "texts": texts, "labels": labels}).to_string();
    }
    let rows = rows.map(|(label, precision, recall, f1, texts)| {
        format!("\n{precision:9.2} {recall:7.2} {f1:7.2} {texts:7}  {label}")
    });
    let rows = String::from_iter(rows);
    format!(
        "accuracy {accuracy:.2}% of {texts}\nmacro F1 {macro_f1:.2}\n\nprecision  recall      F1   texts  label{rows}"
    )
}
