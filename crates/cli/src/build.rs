//! `lichen build`, and the options that `translate` shares with it.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use lichen_core::{Error, FusionMethod, Language, LanguagePair, Reporter, Result};
use lichen_engine::{
    Architecture, BaseRequest, BuildConfig, Destination, Existing, Formality, GateRequest, LexiconSource, Objective,
    Precision, Tuning, background_paths,
};

use crate::training::share;
use crate::{above_zero, align, between_one_and};

#[derive(Args)]
pub struct Arguments {
    /// The folder to make
    engine: PathBuf,
    #[command(flatten)]
    replacing: Replacing,
    /// Terms in TBX, CSV, TSV or XLSX, which every translation is to use. Give several oldest first
    #[arg(long, value_name = "FILE")]
    glossary: Vec<PathBuf>,
    /// How drafts address the reader [default: as the memory does]
    #[arg(long, value_name = "formal|informal")]
    formality: Option<Formality>,
    #[command(flatten)]
    build_options: BuildOptions,
    /// Only a program can give this.
    #[arg(skip)]
    pub sharding: Option<lichen_tools::align::Sharding>,
}

/// The options that allow an engine to be replaced.
#[derive(Args)]
pub struct Replacing {
    /// Build the engine that is there again, and keep the pairs and terms that it has learned
    #[arg(long)]
    force: bool,
    /// Replace the engine that is there, and keep nothing that it has learned
    #[arg(long)]
    fresh: bool,
}

impl Replacing {
    pub fn existing(&self) -> Existing {
        match (self.force, self.fresh) {
            (_, true) => Existing::Discard,
            (true, false) => Existing::Rebuild,
            (false, false) => Existing::Refuse,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "What the engine is made from")]
pub struct BuildOptions {
    /// The source language, such as en
    #[arg(long, value_name = "L")]
    from: Option<Language>,
    /// The target language, such as de or pt-BR
    #[arg(long, value_name = "L")]
    to: Option<Language>,
    /// The pretrained model: auto, best, a Hugging Face id or a folder. With neither this nor --train, the engine is phrase-based
    #[arg(long, value_name = "auto|best|HUB_ID|DIR")]
    base: Option<BaseRequest>,
    /// Train a network from scratch, and join it to a phrase system
    #[arg(long, value_enum, value_name = "NETWORK", ignore_case = true)]
    train: Option<Architecture>,
    /// The time for the whole build [default with --train: 10]. With --base, it fine-tunes the network
    #[arg(long, value_name = "N", value_parser = above_zero)]
    minutes: Option<f32>,
    /// Translations in TMX, XLIFF, PO, MO, CSV, TSV or XLSX, or a folder of such files. Give several oldest first
    #[arg(long, value_name = "FILE")]
    memory: Vec<PathBuf>,
    /// Other projects' translations, which teach the language and never outrank the memory [default: $LICHEN_BACKGROUND]
    #[arg(long, value_name = "FILE|FOLDER")]
    background: Vec<PathBuf>,
    /// Two text files that translate each other line for line, to add to the memory
    #[arg(long, num_args = 2, value_names = ["SRC", "TGT"])]
    parallel: Vec<PathBuf>,
    /// Two such files with text like that to be translated, to tune on
    #[arg(long, num_args = 2, value_names = ["SRC", "TGT"], action = clap::ArgAction::Set)]
    dev: Vec<PathBuf>,
    /// The gate, which weighs the memory against the network
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    gate: GateRequest,
    /// A gate from `lichen gate`, in place of the shipped one
    #[arg(long, value_name = "FILE")]
    gate_file: Option<PathBuf>,
    /// Text in the target language, for one more language model, and for --train to back-translate
    #[arg(long, value_name = "FILE")]
    mono: Vec<PathBuf>,
    /// The text is split at spaces already, and the engine is to leave it so
    #[arg(long)]
    tokenized: bool,
    /// Leave unseen words in the source's script, where the target has another
    #[arg(long)]
    no_transliteration: bool,
    /// How a phrase-based engine's weights are fitted
    #[arg(long, value_enum, default_value = "mira", ignore_case = true)]
    tune: Tuning,
    /// The metric that they are fitted to
    #[arg(long, value_enum, default_value = "bleu", ignore_case = true)]
    tune_for: Objective,
    /// The model whose word links the phrases come from
    #[arg(long, value_enum, default_value = "joint", ignore_case = true)]
    aligner: align::Model,
    /// Give an engine with a base a phrase system too, for rerank and joint
    #[arg(long)]
    phrases: bool,
    /// Give the phrase system rules with gaps, for languages whose word orders differ
    #[arg(long)]
    hierarchical: bool,
    /// One more model to rerank with: a language model or automaton, another engine, or a pretrained model such as GPT-2
    #[arg(long, value_name = "MODEL")]
    rescorer: Vec<String>,
    /// Train a feed-forward joint model, as a cheap feature of the phrase decoder's search
    #[arg(long)]
    joint_model: bool,
    /// The counts to train inside the network [default: none]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, help_heading = TRAINING)]
    counts: Vec<Counts>,
    /// Take the lexicon of --counts from IBM Model 1, and train on the textbook's equations
    #[arg(long, help_heading = TRAINING)]
    model1: bool,
    /// The same with a lexicon whose lines are "source target probability"
    #[arg(long, value_name = "FILE", conflicts_with = "model1", help_heading = TRAINING)]
    lexicon_file: Option<PathBuf>,
    /// One epsilon for all pieces in --counts bias [default: 0.001 for those two lexicons, else by a piece's frequency]
    #[arg(long, value_name = "E", value_parser = above_zero, help_heading = TRAINING)]
    epsilon: Option<f32>,
    /// Stop after so many passes over the pairs
    #[arg(long, value_name = "N", value_parser = between_one_and(1_000_000), help_heading = TRAINING)]
    epochs: Option<usize>,
    /// Layers in the encoder, and in the decoder
    #[arg(long, value_name = "N", value_parser = between_one_and(12), help_heading = TRAINING)]
    layers: Option<usize>,
    /// Their width
    #[arg(long, value_name = "N", value_parser = between_one_and(2048), help_heading = TRAINING)]
    hidden: Option<usize>,
    /// The share of units to drop
    #[arg(long, value_name = "P", value_parser = share, help_heading = TRAINING)]
    dropout: Option<f32>,
    /// The peak learning rate
    #[arg(long, value_name = "R", value_parser = above_zero, help_heading = TRAINING)]
    rate: Option<f32>,
    /// Have the RNN look at just one source piece at each step
    #[arg(long, help_heading = TRAINING)]
    hard_attention: bool,
    /// Train a new network on your pairs alone, and not also on the phrase system's translations
    #[arg(long, help_heading = TRAINING)]
    no_distillation: bool,
    /// Write the learning curve, as a picture or a table
    #[arg(long, value_name = "FILE.svg|FILE.csv", help_heading = TRAINING)]
    curve: Option<PathBuf>,
}

const TRAINING: &str = "How its network is trained";

#[derive(Clone, Copy, ValueEnum)]
enum Counts {
    /// The lexicon, added to the logits
    Bias,
    /// The lexicon, as an alternative to the softmax
    Lexicon,
    /// The source's own pieces
    Copy,
    /// Whole phrases of the memory
    Phrases,
    /// An n-gram model of its translations
    Ngram,
    None,
}

impl Counts {
    fn way(self) -> Option<FusionMethod> {
        match self {
            Self::Bias => Some(FusionMethod::Bias),
            Self::Lexicon => Some(FusionMethod::Lexicon),
            Self::Copy => Some(FusionMethod::Copy),
            Self::Phrases => Some(FusionMethod::Phrases),
            Self::Ngram => Some(FusionMethod::Ngram),
            Self::None => None,
        }
    }
}

impl BuildOptions {
    pub fn config(self, seed: u64) -> Result<BuildConfig> {
        let missing = || Error::new("a language is missing; give both, as in --from en --to de");
        let mut config =
            BuildConfig::new(LanguagePair { from: self.from.ok_or_else(missing)?, to: self.to.ok_or_else(missing)? });
        config.parallel = self.parallel.as_chunks().0.to_vec();
        config.dev = self.dev.try_into().ok();
        config.gate = self.gate;
        config.base = self.base;
        config.memories = self.memory;
        // The environment's background is raw text, of which an engine for tokenized text could learn nothing.
        config.backgrounds = if self.tokenized { self.background } else { background_paths(self.background) };
        config.gate_file = self.gate_file;
        config.seed = seed;
        config.phrase_options.mono = self.mono;
        config.tokenized = self.tokenized;
        config.phrase_options.tuning = self.tune;
        config.phrase_options.no_transliteration = self.no_transliteration;
        config.phrase_options.objective = self.tune_for;
        config.train = self.train;
        config.minutes = self.minutes;
        config.phrase_options.aligner = self.aligner.into();
        config.phrases = self.phrases;
        config.rescorers = self.rescorer;
        config.joint_model = self.joint_model;
        config.phrase_options.hierarchical = self.hierarchical;
        let network_options = &mut config.network_options;
        network_options.counts = self.counts.into_iter().filter_map(Counts::way).collect();
        network_options.lexicon =
            self.lexicon_file.map(LexiconSource::File).or(self.model1.then_some(LexiconSource::Model1));
        network_options.epsilon = self.epsilon;
        network_options.epochs = self.epochs;
        network_options.layers = self.layers;
        network_options.hidden = self.hidden;
        network_options.dropout = self.dropout;
        network_options.rate = self.rate;
        network_options.hard_attention = self.hard_attention;
        network_options.curve = self.curve;
        config.distils = !self.no_distillation;
        Ok(config)
    }
}

pub fn run(arguments: Arguments, seed: u64, reporter: &Reporter) -> Result<()> {
    let mut config = arguments.build_options.config(seed)?;
    config.glossaries = arguments.glossary;
    config.formality = arguments.formality;
    config.sharding = arguments.sharding;
    let destination = Destination::claim(&arguments.engine, arguments.replacing.existing(), reporter)?;
    let engine = lichen_engine::build(&config, Some(&destination), Precision::Int8, reporter)?;
    engine.save(destination)?;
    let gate = engine.info().gate.map_or(String::new(), |gate| format!(", with the {gate} gate"));
    reporter.notice(format_args!(
        "Built {}{gate}. Its method is {}",
        arguments.engine.display(),
        engine.usual_method()
    ));
    Ok(())
}
