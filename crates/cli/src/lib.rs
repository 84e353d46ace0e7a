//! The `lichen` command: parse, call, print.

mod align;
mod automaton;
mod build;
mod check;
mod classify;
mod compare;
mod completions;
mod force;
mod gate;
mod help;
mod info;
mod learn;
mod llm;
mod lm;
mod logging;
mod models;
mod moses;
mod outputs;
mod project;
mod record;
mod review;
mod score;
mod serve;
mod shown;
mod stream;
mod tag;
mod terminal;
mod training;
mod transduce;
mod translate;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use clap::builder::RangedU64ValueParser;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use lichen_core::text::visible;
use lichen_core::{Error, Reporter, Result};
use lichen_engine::Device;
use lichen_formats::Output;
use lichen_tools::align::Sharding;

pub use crate::classify::report as classifier_report;
pub use crate::score::Tokenizer as TokenizerName;
pub use crate::tag::report as tagger_report;
pub use crate::transduce::report as transducer_report;

/// Machine translation that writes in the wording of your translation memory
#[derive(Parser)]
#[command(name = "lichen", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = between_one_and(1024), help_heading = "General")]
    threads: Option<usize>,
    /// Where networks are trained and run
    #[arg(long, global = true, value_enum, default_value = "auto", env = "LICHEN_DEVICE", help_heading = "General")]
    device: DeviceName,
    /// Seed for every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0, help_heading = "General")]
    seed: u64,
    /// Show no progress or notices
    #[arg(long, short, global = true, help_heading = "General")]
    quiet: bool,
    /// Write logs to standard error, which hold none of your text. Repeat it for more detail
    #[arg(long, short, global = true, action = clap::ArgAction::Count, help_heading = "General")]
    verbose: u8,
}

#[derive(Clone, Copy, ValueEnum)]
enum DeviceName {
    /// The CPU, until CUDA has been checked on a GPU
    Auto,
    Cpu,
    Cuda,
}

#[derive(Subcommand)]
enum Command {
    /// Find a repository's locale files, and write lichen.toml
    Init(project::Init),
    /// Draft what is new or changed in a repository, in every language
    Sync(project::Sync),
    /// Count each language's translated, drafted, stale and missing messages
    Status(project::Status),
    /// Accept drafts as translations, to be learned from and never overwritten
    Approve(project::Approve),
    /// Review a repository's drafts in the workbench, in your browser
    Review(review::Arguments),
    /// Find the wrong translations that a project or a file has already
    Check(check::Arguments),
    /// Translate a catalogue, a document, a text file or standard input
    Translate(translate::Arguments),
    /// Make an engine from a memory, with or without a pretrained model, to translate with later
    Build(build::Arguments),
    /// Teach an engine a correction, a reviewed file, more pairs or more terms
    Learn(learn::Learn),
    /// Remove pairs or a term from an engine, and from its files
    Forget(learn::Forget),
    /// Serve engines over HTTP, to Weblate, OmegaT, and clients of DeepL or LibreTranslate
    Serve(serve::Arguments),
    /// Check an engine or a model, and show what it is and how it was made
    Info(info::Arguments),
    /// Make an engine or a model again, from its record
    Repeat(record::Arguments),
    /// List the pretrained models that --base auto and --base best would try
    Models(models::Arguments),
    /// Score engines' methods and other systems' translations on a test set
    Compare(compare::Arguments),
    /// Score a given translation with an engine's network, and show its attention
    Force(force::Arguments),
    /// Train a gate for any memory, as the shipped one was
    Gate(gate::Arguments),
    /// Make an engine from a phrase-based Moses system
    Import(moses::Import),
    /// Write an engine's memory as TMX, its phrase table in Moses's format, or its fine-tuned network
    Export(moses::Export),
    /// Train, mix and use language models
    #[command(subcommand)]
    Lm(lm::Command),
    /// Turn a recurrent language model into a weighted automaton
    Automaton(automaton::Arguments),
    /// Train and use taggers
    #[command(subcommand)]
    Tag(tag::Command),
    /// Train and use sentence classifiers
    #[command(subcommand)]
    Classify(classify::Command),
    /// Train and use transducers: for transliteration, pronunciation, lemmas and spelling
    #[command(subcommand)]
    Transduce(transduce::Command),
    /// Link the words of sentence pairs
    Align(align::Arguments),
    /// Score a translation against references by BLEU, chrF, chrF++ and TER, or word links by AER
    Score(score::Arguments),
    /// Write the script that completes these commands in a shell
    Completions(completions::Arguments),
}

/// Runs the command and returns its exit status. The first of `words` names the program. A process can run only one
/// command, since that sets its threads and its logging.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    match attempt(words, None, None).unwrap_or_else(|mistake| mistake.exit()) {
        Ok(()) => 0,
        Err(error) => {
            terminal::reporter(false).warn(format_args!("error: {error}"));
            1
        }
    }
}

/// Runs the command as [`main`] does, for a caller that shows the errors itself. The outer error is a mistake in the
/// arguments. `scratch` is a folder of files that the caller will delete.
pub fn attempt(
    words: impl IntoIterator<Item = OsString>,
    sharding: Option<Sharding>,
    scratch: Option<&Path>,
) -> clap::error::Result<Result<()>> {
    let words = Vec::from_iter(words);
    // A mistake quotes its argument, which may be the name of any file that a shell's pattern has found.
    let shown = words.iter().map(|word| word.to_str().map_or(word.clone(), |word| visible(word).into_owned().into()));
    let matches = help::grouped(Arguments::command()).try_get_matches_from(&words);
    let mut matches = matches
        .map_err(|mistake| help::grouped(Arguments::command()).try_get_matches_from(shown).err().unwrap_or(mistake))?;
    let mut arguments = Arguments::from_arg_matches(&matches)?;
    let reporter = terminal::reporter(arguments.quiet);
    let mut time = None;
    if let Command::Repeat(repeat) = &arguments.command {
        let recorded;
        (recorded, time) = match record::words(&Arguments::command(), repeat, &reporter) {
            Ok(recorded) => recorded,
            Err(error) => return Ok(Err(error)),
        };
        matches = Arguments::command().try_get_matches_from(words.into_iter().take(1).chain(recorded))?;
        let Arguments { command, seed, .. } = Arguments::from_arg_matches(&matches)?;
        arguments = Arguments { command, seed, ..arguments };
    }
    if let Command::Build(build) = &mut arguments.command {
        build.sharding = sharding;
    }
    logging::start(arguments.verbose, &reporter);
    let began = Instant::now();
    let outcome = outputs::check(&matches).and_then(|()| {
        record::begin(&Arguments::command(), &matches, arguments.seed, time, scratch);
        lichen_core::catch_abort(|| run(arguments, &reporter))
    });
    tracing::info!(command = matches.subcommand_name(), is_ok = outcome.is_ok(), time = ?began.elapsed(), "ended");
    Ok(outcome)
}

fn run(Arguments { command, threads, device, seed, quiet, .. }: Arguments, reporter: &Reporter) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build_global();
    pool.map_err(|cause| {
        Error::internal(format_args!("cannot start the threads: {cause}; ask for fewer with --threads"))
    })?;
    let device = match device {
        DeviceName::Auto | DeviceName::Cpu => Device::Cpu,
        DeviceName::Cuda => Device::Cuda,
    };
    device.choose().map_err(Error::new)?;

    match command {
        Command::Init(arguments) => project::init(&arguments, reporter),
        Command::Sync(arguments) => project::sync(&arguments, reporter),
        Command::Status(arguments) => project::status(&arguments, reporter),
        Command::Approve(arguments) => project::approve(&arguments, reporter),
        Command::Review(arguments) => review::run(arguments, reporter),
        Command::Check(arguments) => check::run(arguments, reporter),
        Command::Translate(arguments) => translate::run(arguments, seed, reporter),
        Command::Build(arguments) => build::run(arguments, seed, reporter),
        Command::Learn(arguments) => learn::learn(arguments, quiet, reporter),
        Command::Forget(arguments) => learn::forget(arguments, reporter),
        Command::Serve(arguments) => serve::run(arguments, reporter),
        Command::Info(arguments) => info::run(&arguments),
        Command::Repeat(_) => unreachable!("the recorded command has taken its place"),
        Command::Force(arguments) => force::run(&arguments, reporter),
        Command::Models(arguments) => models::run(arguments),
        Command::Score(arguments) => score::run(&arguments, reporter),
        Command::Compare(arguments) => compare::run(arguments, seed, reporter),
        Command::Gate(arguments) => gate::run(&arguments, seed, reporter),
        Command::Align(arguments) => align::run(&arguments, seed, reporter),
        Command::Import(arguments) => moses::import(arguments, reporter),
        Command::Export(arguments) => moses::export(&arguments, reporter),
        Command::Completions(arguments) => completions::run(&arguments),
        Command::Automaton(arguments) => automaton::run(&arguments, seed, reporter),
        Command::Tag(command) => tag::run(command, seed, reporter),
        Command::Classify(command) => classify::run(command, seed, reporter),
        Command::Transduce(command) => transduce::run(command, seed, reporter),
        Command::Lm(command) => lm::run(command, seed, reporter),
    }
}

fn between_one_and(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

fn above_zero(text: &str) -> std::result::Result<f32, &'static str> {
    text.parse().ok().filter(|value| (1e-9..=1e9).contains(value)).ok_or("give a number from 1e-9 to 1e9")
}

/// Writes and flushes some bytes. Returns whether anyone is still reading, since `head` may have had enough.
fn send(output: &mut Output, bytes: &[u8]) -> Result<bool> {
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => Err(output.error(cause)),
        result => Ok(result.is_ok()),
    }
}

fn send_all(mut output: Output, bytes: &[u8]) -> Result<()> {
    send(&mut output, bytes)?;
    output.finish()
}

/// Prints a report, with its control characters spelled out: people read it even when it goes through a pager.
fn print(text: &str) -> Result<()> {
    send_all(Output::create(None)?, format!("{}\n", visible(text)).as_bytes())
}
