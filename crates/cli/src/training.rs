//! The options of every command that trains a network.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use lichen_tools::training::{Arithmetic, OptimizerKind, Plan, TrainingOptions};

use crate::{above_zero, between_one_and};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Networks")]
pub struct Training {
    /// Fit the training to this much time
    #[arg(long, value_name = "N", value_parser = above_zero)]
    minutes: Option<f32>,
    /// Fit the training to so many passes over the text
    #[arg(long, value_name = "N", value_parser = between_one_and(1_000_000))]
    epochs: Option<usize>,
    /// Hidden layers
    #[arg(long, value_name = "N", value_parser = between_one_and(8))]
    layers: Option<usize>,
    /// Units in a hidden layer
    #[arg(long, value_name = "N", value_parser = between_one_and(4096))]
    hidden: Option<usize>,
    /// Numbers in a word's vector
    #[arg(long, value_name = "N", value_parser = between_one_and(4096))]
    embedding: Option<usize>,
    /// Start from these word vectors: word2vec's, GloVe's or fastText's text, or one of Lichen's language models
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// The share of units to drop
    #[arg(long, value_name = "P", value_parser = share)]
    dropout: Option<f32>,
    /// [default: adamw]
    #[arg(long, value_enum, ignore_case = true)]
    optimizer: Option<Optimizer>,
    /// The peak learning rate
    #[arg(long, value_name = "R", value_parser = above_zero)]
    rate: Option<f32>,
    /// Weight decay, as a share of the learning rate
    #[arg(long, value_name = "D", value_parser = share)]
    decay: Option<f32>,
    /// The longest that a gradient may be [default: 1]
    #[arg(long, value_name = "LENGTH", value_parser = above_zero)]
    clip: Option<f32>,
    /// Tokens in an update
    #[arg(long, value_name = "N", value_parser = between_one_and(20_000))]
    batch: Option<usize>,
    /// Of matrix products in training [default: whichever is faster here]
    #[arg(long, value_enum, ignore_case = true)]
    precision: Option<Precision>,
    /// Write the learning curve, as a picture or a table
    #[arg(long, value_name = "FILE.svg|FILE.csv")]
    curve: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Optimizer {
    Adamw,
    Sgd,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Precision {
    F32,
    Bf16,
}

pub fn share(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=0.95).contains(value)).ok_or("give a number from 0 to 0.95")
}

impl Training {
    pub fn is_only_a_time_limit(&self) -> bool {
        *self == Self { minutes: self.minutes, ..Self::default() }
    }

    pub fn options(self, model: PathBuf, seed: u64) -> TrainingOptions {
        let Self { minutes, epochs, layers, hidden, embedding, vectors, dropout, rate, decay, batch, curve, .. } = self;
        let arithmetic = match self.precision {
            None => Arithmetic::fastest(),
            Some(Precision::F32) => Arithmetic::F32,
            Some(Precision::Bf16) => Arithmetic::Bf16,
        };
        let rule = if self.optimizer == Some(Optimizer::Sgd) { OptimizerKind::Sgd } else { OptimizerKind::AdamW };
        let plan = Plan { epochs, minutes, rule, rate, decay, clip: self.clip.unwrap_or(1.0), batch, arithmetic, seed };
        TrainingOptions { model, plan, layers, hidden, embedding, dropout, vectors, curve }
    }
}
