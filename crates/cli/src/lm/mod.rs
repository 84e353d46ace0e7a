//! `lichen lm`.

mod eval;
mod train;

use std::path::PathBuf;

use clap::Subcommand;
use lichen_core::Result;
use lichen_engine::Console;
use lichen_engine::lm::{self, LanguageModel};
use lichen_formats::Output;
use serde_json::json;

use crate::{above_zero, print, send};

#[derive(Subcommand)]
pub enum Command {
    /// Train a model on text that is split at spaces, a sentence to a line
    Train(train::Arguments),
    /// Measure a model's perplexity on a text
    Eval(eval::Arguments),
    /// List the likeliest next words
    Next {
        /// A model, or an ARPA file
        model: PathBuf,
        /// The sentence so far
        words: Vec<String>,
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = 10)]
        top: usize,
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Draw random sentences
    Sample {
        /// A model, or an ARPA file
        model: PathBuf,
        /// Words for each sentence to begin with
        words: Vec<String>,
        /// How many to draw
        #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
        count: usize,
        /// Below 1 favours the likelier words, and above 1 the rarer
        #[arg(long, value_name = "T", default_value_t = 1.0, value_parser = above_zero)]
        temperature: f32,
    },
    /// Write a model as an ARPA file
    Export {
        model: PathBuf,
        /// Where to write [default: standard output]
        #[arg(short, long, value_name = "FILE.arpa")]
        output: Option<PathBuf>,
    },
    /// Turn an ARPA file into a model that opens at once
    Import {
        #[arg(value_name = "FILE.arpa")]
        arpa: PathBuf,
        #[command(flatten)]
        destination: train::Destination,
    },
}

pub fn run(command: Command, seed: u64, console: Console) -> Result<()> {
    match command {
        Command::Train(arguments) => train::run(arguments, console),
        Command::Eval(arguments) => eval::run(&arguments, console),
        Command::Next { model, words, top, json } => {
            let model = LanguageModel::open(&model, console)?;
            let best = model.next(&words.join(" ")).into_iter().take(top);
            print(&match json {
                true => {
                    json!(best.map(|(word, chance)| json!({"word": word, "probability": chance})).collect::<Vec<_>>())
                        .to_string()
                }
                false => best.map(|(word, chance)| format!("{chance:.6}\t{word}")).collect::<Vec<_>>().join("\n"),
            })
        }
        Command::Sample { model, words, count, temperature } => {
            let (model, mut output) = (LanguageModel::open(&model, console)?, Output::create(None)?);
            for sentence in model.samples(&words.join(" "), temperature, seed).take(count) {
                if !send(&mut output, (sentence + "\n").as_bytes())? {
                    break;
                }
            }
            output.finish()
        }
        Command::Export { model, output } => {
            let output = Output::create(output.as_deref())?;
            LanguageModel::open(&model, console)?.export(output)
        }
        Command::Import { arpa, destination } => lm::import(&arpa, &destination.output, destination.quantize, console),
    }
}
