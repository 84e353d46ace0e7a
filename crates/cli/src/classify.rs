//! `lichen classify`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use lichen_core::Result;
use lichen_engine::Console;
use lichen_engine::classifying::{self, Classifier, Tally, Verdict};
use lichen_formats::labelled::Columns;
use lichen_formats::{Lines, Output};
use serde_json::json;

use crate::stream::Chunks;
use crate::training::{Training, share};
use crate::{print, send};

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
        /// Learn to decide on a few words alone, about this share of them, and show which
        #[arg(long, value_name = "SHARE", num_args = 0..=1, require_equals = true, default_missing_value = "0.3", value_parser = share)]
        rationales: Option<f32>,
        #[command(flatten)]
        training: Box<Training>,
    },
    /// Give each line its label and that label's probability
    Run {
        model: PathBuf,
        /// A text on each line [default: standard input]
        file: Option<PathBuf>,
        /// Print a JSON object for each line, with every label's probability
        #[arg(long)]
        json: bool,
    },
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

pub fn run(command: Command, seed: u64, console: Console) -> Result<()> {
    match command {
        Command::Train { table, output, dev, rationales, training } => classifying::train(
            &table.file,
            dev.as_deref(),
            (&table.columns(), rationales),
            &training.course(output, seed),
            console,
        ),
        Command::Run { model, file, json } => {
            let (classifier, mut output) = (Classifier::open(&model)?, Output::create(None)?);
            for lines in Chunks::new(Lines::open_or_stdin(file.as_deref().unwrap_or(Path::new("-")))?) {
                let shown: String =
                    classifier.classify(&lines?).iter().map(|verdict| show(verdict, json) + "\n").collect();
                if !send(&mut output, shown.as_bytes())? {
                    break;
                }
            }
            output.finish()
        }
        Command::Eval { model, table, json } => {
            print(&report(&Classifier::open(&model)?.evaluate(&table.file, &table.columns())?, json))
        }
    }
}

fn show(Verdict { labels, rationale }: &Verdict, as_json: bool) -> String {
    if as_json {
        let mut object = json!({"label": labels.first().map(|best| best.0), "probabilities": labels.iter().copied().collect::<BTreeMap<_, _>>()});
        rationale.iter().for_each(|words| object["rationale"] = json!(words));
        return object.to_string();
    }
    let rationale = rationale.as_ref().map_or(String::new(), |words| format!("\t{}", words.join(" ")));
    labels.first().map_or(String::new(), |(label, chance)| format!("{label}\t{chance:.4}{rationale}"))
}

pub fn report(tallies: &BTreeMap<String, Tally>, as_json: bool) -> String {
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
    let texts = tallies.values().map(|tally| tally.wanted).sum();
    let accuracy = percent(tallies.values().map(|tally| tally.right).sum(), texts);
    let rows = tallies
        .iter()
        .map(|(label, one)| (label, percent(one.right, one.found), percent(one.right, one.wanted), one.wanted));
    if as_json {
        let labels = rows.map(|(label, precision, recall, texts)| {
            (label, json!({"precision": precision, "recall": recall, "texts": texts}))
        });
        return json!({"accuracy": accuracy, "texts": texts, "labels": labels.collect::<BTreeMap<_, _>>()}).to_string();
    }
    let rows =
        rows.map(|(label, precision, recall, texts)| format!("\n{precision:9.2} {recall:7.2} {texts:7}  {label}"));
    format!("accuracy {accuracy:.2}% of {texts}\n\nprecision  recall   texts  label{}", rows.collect::<String>())
}
