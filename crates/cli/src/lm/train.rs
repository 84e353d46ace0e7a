//! `lichen lm train`.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use lichen_core::{Error, Reporter, Result};
use lichen_formats::{Lines, arpa};
use lichen_tools::lm;
use lichen_tools::lm::{
    Activation, HIGHEST_ORDER, LanguageModel, NetworkSettings, OutputLayer, Settings, Smoothing, TextModel,
};

use crate::training::Training;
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
    /// The longest n-gram, for a feed-forward model too
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = between_one_and(HIGHEST_ORDER as u64))]
    order: usize,
    /// Text to report the perplexity of. A network keeps the weights that do best on it
    #[arg(long, value_name = "TEXT")]
    dev: Option<PathBuf>,
    #[command(flatten)]
    counts: Counts,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    training: Training,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "N-grams")]
struct Counts {
    /// How unseen n-grams get their share [default: kneser-ney]
    #[arg(long, value_enum, ignore_case = true)]
    smoothing: Option<SmoothingName>,
    /// What add-k adds to each count [default: 1]
    #[arg(long, value_name = "K", value_parser = above_zero)]
    k: Option<f32>,
    /// For each order, drop n-grams seen at most so often, as in 0,0,1. The last stands for the higher orders
    #[arg(long, value_name = "COUNTS", value_delimiter = ',')]
    prune: Vec<u32>,
    /// Past this many megabytes, the work spills to the temporary folder [default: 800]
    #[arg(long, value_name = "MB", value_parser = value_parser!(u32).range(32..))]
    memory_budget: Option<u32>,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Networks")]
struct Network {
    /// The output layer. The last two train faster [default: softmax up to 4,000 words, and then sampled]
    #[arg(long = "output", value_name = "LAYER", value_enum, ignore_case = true)]
    output_layer: Option<OutputLayer>,
    /// Of a feed-forward model's hidden layers [default: tanh]
    #[arg(long, value_enum, ignore_case = true)]
    activation: Option<ActivationName>,
    /// Keep so many of the commonest words [default: 50000]
    #[arg(long, value_name = "N", value_parser = between_one_and(2_000_000))]
    vocabulary: Option<usize>,
}

#[derive(Args)]
pub struct Destination {
    /// The model to write. One named .arpa is written in that format
    #[arg(short, value_name = "MODEL")]
    pub output: PathBuf,
    /// Store an n-gram model's every probability and backoff in so many bits
    #[arg(long, value_name = "BITS", value_parser = value_parser!(u32).range(6..=16))]
    pub quantize: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Ngram,
    Feedforward,
    Elman,
    Gru,
    Lstm,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ActivationName {
    Tanh,
    Sigmoid,
    Relu,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum SmoothingName {
    /// Interpolated and modified
    KneserNey,
    WittenBell,
    AddK,
    /// Plain relative frequencies, which give an unseen n-gram the probability 0
    None,
}

pub fn run(arguments: Arguments, seed: u64, reporter: &Reporter) -> Result<()> {
    let kind = match arguments.kind {
        Kind::Ngram => return count(arguments, reporter),
        Kind::Feedforward => lm::Kind::FeedForward,
        Kind::Elman => lm::Kind::Elman,
        Kind::Gru => lm::Kind::Gru,
        Kind::Lstm => lm::Kind::Lstm,
    };
    let Arguments { text, destination, order, dev, counts, network, training, .. } = arguments;
    if counts != Counts::default() || destination.quantize.is_some() || arpa::is_named(&destination.output) {
        return Err(Error::new(
            "smoothing, pruning, quantising, a memory budget and ARPA are for --kind ngram; leave them out",
        ));
    }
    match kind {
        lm::Kind::FeedForward if order < 2 => {
            return Err(Error::new("a feed-forward model needs a word to read; raise --order to 2"));
        }
        lm::Kind::FeedForward => {}
        _ if network.activation.is_some() => {
            return Err(Error::new("--activation is for --kind feedforward; leave it out"));
        }
        _ => {}
    }
    let output = network.output_layer;
    let activation = match network.activation {
        None | Some(ActivationName::Tanh) => Activation::Tanh,
        Some(ActivationName::Sigmoid) => Activation::Sigmoid,
        Some(ActivationName::Relu) => Activation::Relu,
    };
    let settings = NetworkSettings { kind, order, activation, output, words: network.vocabulary.unwrap_or(50_000) };
    lm::train_network(&text, dev.as_deref(), settings, &training.options(destination.output, seed), reporter)
}

fn count(
    Arguments { text, destination, order, dev, counts, network, training, .. }: Arguments,
    reporter: &Reporter,
) -> Result<()> {
    if network != Network::default() || !training.is_only_a_time_limit() {
        return Err(Error::new(
            "the options for networks need another --kind, such as lstm; name one, or leave them out",
        ));
    }
    let Counts { smoothing, k, prune, memory_budget } = counts;
    let smoothing = match (smoothing.unwrap_or(SmoothingName::KneserNey), k) {
        (SmoothingName::AddK, k) => Smoothing::AddK(k.unwrap_or(1.0).into()),
        (_, Some(_)) => return Err(Error::new("--k belongs to add-k; add --smoothing add-k, or leave it out")),
        (SmoothingName::KneserNey, None) => Smoothing::KneserNey,
        (SmoothingName::WittenBell, None) => Smoothing::WittenBell,
        (SmoothingName::None, None) if prune.is_empty() && destination.quantize.is_none() => Smoothing::None,
        (SmoothingName::None, None) => {
            return Err(Error::new("pruning and quantising would change the plain frequencies; leave them out"));
        }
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
        memory: memory_budget.unwrap_or(800) as usize * 1_000_000,
    };
    lm::train(&text, &destination.output, settings, reporter)?;
    if let Some((lines, path)) = dev {
        let model = TextModel::Words(LanguageModel::open(&destination.output, reporter)?);
        let total = super::eval::evaluate(&model, lines, &path, |_| Ok(true))?;
        reporter.notice(format_args!("Perplexity of {}: {:.2}", path.display(), total.perplexity()));
    }
    Ok(())
}
