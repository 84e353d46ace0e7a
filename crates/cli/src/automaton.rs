//! `lichen automaton`.

use std::io;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use lichen_core::{Reporter, Result};
use lichen_formats::Output;
use lichen_tools::lm;
use lichen_tools::lm::{AutomatonSettings, Discretization, Fidelity};
use serde_json::json;

use crate::{between_one_and, print};

const WAYS_IN_DOT: usize = 10;

#[derive(Args)]
pub struct Arguments {
    /// An Elman, GRU or LSTM language model
    model: PathBuf,
    /// UTF-8 text that is split at spaces, for the network to read
    text: PathBuf,
    /// The automaton to write, which the lm commands take
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// How hidden vectors are merged into states
    #[arg(long, value_enum, default_value = "cluster", ignore_case = true)]
    by: Discretization,
    /// The most states
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = between_one_and(5000))]
    states: usize,
    /// Merge the states from which the same sentences were seen to go on
    #[arg(long)]
    minimize: bool,
    /// Measure the fidelity on this text [default: TEXT]
    #[arg(long, value_name = "TEXT")]
    dev: Option<PathBuf>,
    /// Draw the busiest states
    #[arg(long, value_name = "FILE.svg")]
    draw: Option<PathBuf>,
    /// Write it for Graphviz
    #[arg(long, value_name = "FILE.dot")]
    dot: Option<PathBuf>,
    /// Write it in OpenFst's text format, and its symbols as FILE.syms
    #[arg(long, value_name = "FILE")]
    fst: Option<PathBuf>,
    /// Leave the failure arcs out of --fst, so that it has only what was seen
    #[arg(long, requires = "fst")]
    unsmoothed: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, seed: u64, reporter: &Reporter) -> Result<()> {
    let Arguments { model, text, output, states, dev, draw, dot, fst, .. } = arguments;
    let discretization = arguments.by;
    let symbols = fst.as_ref().map(|path| path.with_added_extension("syms"));
    let draw = Output::optional(draw)?;
    let dot = Output::optional(dot)?;
    let fst = Output::optional(fst)?;
    let symbols = Output::optional(&symbols)?;

    let settings = AutomatonSettings { discretization, states: *states, is_minimized: arguments.minimize, seed };
    let (automaton, fidelity) = lm::extract(model, text, output, dev.as_deref(), settings, reporter)?;
    write(draw, |file| file.write_all(automaton.picture().as_bytes()))?;
    write(dot, |file| file.write_all(automaton.sketch(*states, WAYS_IN_DOT).dot().as_bytes()))?;
    write(fst, |file| automaton.write_fst(file, !arguments.unsmoothed))?;
    write(symbols, |file| automaton.write_symbols(file))?;

    let Fidelity { states, arcs, perplexities: [own, network, unigram], agreement } = fidelity;
    print(&match arguments.json {
        true => json!({"states": states, "arcs": arcs, "perplexity": own, "network_perplexity": network, "unigram_perplexity": unigram, "agreement": agreement}).to_string(),
        false => [
            format!("states          {states}\narcs            {arcs}\nperplexity      {own:.2}"),
            format!("the network's   {network:.2}\na unigram's     {unigram:.2}\nsame best word  {:.1}%", 100.0 * agreement),
        ]
        .join("\n"),
    })
}

fn write(output: Option<Output>, write: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<()> {
    output.map_or(Ok(()), |mut output| {
        write(&mut output).map_err(|cause| output.error(cause)).and_then(|()| output.finish())
    })
}
