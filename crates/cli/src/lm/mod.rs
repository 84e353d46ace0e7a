//! `lichen lm`.

mod eval;
mod train;

use std::path::PathBuf;

use clap::Subcommand;
use lichen_core::{Reporter, Result};
use lichen_formats::Output;
use lichen_tools::lm;
use lichen_tools::lm::{LanguageModel, MixtureSettings};
use serde_json::json;

use crate::{above_zero, print, send};

#[derive(Subcommand)]
pub enum Command {
    /// Train a model on text that is split at spaces, a sentence to a line
    Train(Box<train::Arguments>),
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
    /// Mix models, with weights that suit each context
    Mix {
        /// Models of any kind or ARPA files, and perhaps GPT-2's folder or Hugging Face id
        #[arg(required = true, value_name = "MODEL")]
        models: Vec<PathBuf>,
        /// Text to fit the weights on, which none of the models was trained on
        #[arg(long, value_name = "TEXT")]
        dev: PathBuf,
        /// The mixture to write. It holds a copy of each model
        #[arg(short, long, value_name = "MODEL")]
        output: PathBuf,
        /// Use the same weights everywhere
        #[arg(long)]
        fixed: bool,
        /// Also favour the last thousand words, for text whose lines follow one another
        #[arg(long)]
        cache: bool,
    },
    /// List the words whose vectors are closest to a word's
    Neighbors {
        /// A feed-forward or recurrent model
        model: PathBuf,
        word: String,
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = 10)]
        top: usize,
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Write an n-gram model as an ARPA file, or a network's word vectors in word2vec's text format
    Export {
        model: PathBuf,
        /// Where to write [default: standard output]
        #[arg(short, long, value_name = "FILE")]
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

pub fn run(command: Command, seed: u64, reporter: &Reporter) -> Result<()> {
    match command {
        Command::Train(arguments) => train::run(*arguments, seed, reporter),
        Command::Eval(arguments) => eval::run(&arguments, reporter),
        Command::Next { model, words, top, json } => {
            let model = LanguageModel::open(&model, reporter)?;
            print_ranked(model.next(&words.join(" ")).into_iter().take(top), "probability", json)
        }
        Command::Neighbors { model, word, top, json } => {
            let found = LanguageModel::open(&model, reporter)?.neighbors(&word, top)?;
            print_ranked(found.iter().map(|(word, cosine)| (&**word, *cosine)), "cosine", json)
        }
        Command::Mix { models, dev, output, fixed, cache } => {
            lm::mix(&models, &dev, &output, MixtureSettings { is_fixed: fixed, has_cache: cache, seed }, reporter)
        }
        Command::Sample { model, words, count, temperature } => {
            let model = LanguageModel::open(&model, reporter)?;
            let mut output = Output::create(None)?;
            for sentence in model.samples(&words.join(" "), temperature, seed).take(count) {
                if !send(&mut output, (sentence + "\n").as_bytes())? {
                    break;
                }
            }
            output.finish()
        }
        Command::Export { model, output } => LanguageModel::open(&model, reporter)?.export(output.as_deref()),
        Command::Import { arpa, destination } => lm::import(&arpa, &destination.output, destination.quantize, reporter),
    }
}

fn print_ranked<'a>(words: impl Iterator<Item = (&'a str, f32)>, measure: &str, as_json: bool) -> Result<()> {
    print(&match as_json {
        true => json!(words.map(|(word, value)| json!({"word": word, measure: value})).collect::<Vec<_>>()).to_string(),
        false => words.map(|(word, value)| format!("{value:.6}\t{word}")).collect::<Vec<_>>().join("\n"),
    })
}
