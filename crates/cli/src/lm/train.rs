//! `lichen lm train`.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use lichen_core::{Error, Result};
use lichen_engine::Console;
use lichen_engine::lm::{self, HIGHEST_ORDER, LanguageModel, Settings, Smoothing};
use lichen_formats::Lines;

use crate::{above_zero, between_one_and};

#[derive(Args)]
pub struct Arguments {
    /// UTF-8 text, or - for standard input
    text: PathBuf,
    #[command(flatten)]
    destination: Destination,
    /// The kind of model
    #[arg(long, value_enum, default_value = "ngram", ignore_case = true)]
    kind: Kind,
    /// The longest n-gram
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = between_one_and(HIGHEST_ORDER as u64))]
    order: usize,
    /// How unseen n-grams get their share
    #[arg(long, value_enum, default_value = "kneser-ney", ignore_case = true)]
    smoothing: SmoothingName,
    /// What add-k adds to each count [default: 1]
    #[arg(long, value_name = "K", value_parser = above_zero)]
    k: Option<f32>,
    /// For each order, drop n-grams seen at most so often, as in 0,0,1. The last stands for the higher orders
    #[arg(long, value_name = "COUNTS", value_delimiter = ',')]
    prune: Vec<u32>,
    /// Past this many megabytes, the work spills to the temporary folder
    #[arg(long, value_name = "MB", default_value_t = 800, value_parser = value_parser!(u32).range(32..))]
    memory_budget: u32,
    /// Text to report the perplexity of
    #[arg(long, value_name = "TEXT")]
    dev: Option<PathBuf>,
}

#[derive(Args)]
pub struct Destination {
    /// The model to write. One named .arpa is written in that format
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
    /// Store each probability and backoff in so many bits
    #[arg(long, value_name = "BITS", value_parser = value_parser!(u32).range(6..=16))]
    pub quantize: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Ngram,
}

#[derive(Clone, Copy, ValueEnum)]
enum SmoothingName {
    /// Interpolated and modified
    KneserNey,
    WittenBell,
    AddK,
}

pub fn run(arguments: Arguments, console: Console) -> Result<()> {
    let Arguments { text, destination, kind: Kind::Ngram, order, smoothing, k, prune, memory_budget, dev } = arguments;
    let smoothing = match (smoothing, k) {
        (SmoothingName::AddK, k) => Smoothing::AddK(k.unwrap_or(1.0).into()),
        (_, Some(_)) => return Err(Error::new("--k belongs to add-k; add --smoothing add-k, or leave it out")),
        (SmoothingName::KneserNey, None) => Smoothing::KneserNey,
        (SmoothingName::WittenBell, None) => Smoothing::WittenBell,
    };
    if !prune.is_sorted() || prune.first().is_some_and(|&count| count > 0) || prune.len() > order {
        return Err(Error::new("--prune takes at most a count for each order, from 0 and never falling, as in 0,0,1"));
    }
    let dev = dev.map(|path| Lines::open(&path).map(|lines| (lines, path))).transpose()?;
    let settings = Settings {
        order,
        smoothing,
        prune,
        quantize: destination.quantize,
        memory: memory_budget as usize * 1_000_000,
    };
    lm::train(&text, &destination.output, settings, console)?;
    if let Some((lines, path)) = dev {
        let total =
            super::eval::evaluate(&LanguageModel::open(&destination.output, console)?, lines, &path, |_| Ok(true))?;
        console.notice(format_args!("Perplexity of {}: {:.2}", path.display(), total.perplexity()));
    }
    Ok(())
}
