//! `lichen force`.

use std::path::PathBuf;

use clap::Args;
use lichen_core::{Error, Reporter, Result};
use lichen_engine::{Engine, Forced, Precision};
use lichen_formats::{Output, read_parallel};
use rayon::prelude::*;
use serde_json::json;

use crate::{between_one_and, send, send_all};

/// The pairs that are scored at a time.
const CHUNK: usize = 256;

#[derive(Args)]
pub struct Arguments {
    /// Text with a sentence on each line
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// Any translation of it, line for line
    #[arg(value_name = "TGT")]
    target: PathBuf,
    /// A folder made by `lichen build`, with a network
    #[arg(long)]
    engine: PathBuf,
    /// Print a JSON object for each line, with its pieces, their log probabilities and the attention
    #[arg(long)]
    json: bool,
    /// Draw one line's attention
    #[arg(long, value_name = "FILE.svg")]
    draw: Option<PathBuf>,
    /// The line to draw, from 1
    #[arg(long, value_name = "N", default_value_t = 1, requires = "draw", value_parser = between_one_and(u32::MAX.into()))]
    line: usize,
    /// The network's arithmetic
    #[arg(long, value_enum, default_value = "int8", ignore_case = true)]
    precision: Precision,
}

pub fn run(
    Arguments { source, target, engine, json, draw, line, precision }: &Arguments,
    reporter: &Reporter,
) -> Result<()> {
    let drawn = Output::optional(draw)?;
    let mut output = Output::create(None)?;
    let pairs = read_parallel(source, target)?;
    let engine = Engine::open(engine, *precision, reporter)?;
    let force = |at: usize| {
        let too_long =
            || Error::at_line(source, at + 1, "this pair is too long for the network; split it into sentences");
        engine.force(&pairs[at].0, &pairs[at].1)?.ok_or_else(too_long)
    };
    if let Some(file) = drawn {
        if *line > pairs.len() {
            return Err(Error::in_file(
                source,
                format_args!("it ends at line {}; give --line one that it has", pairs.len()),
            ));
        }
        send_all(file, force(line - 1)?.draw().as_bytes())?;
    }
    for first in (0..pairs.len()).step_by(CHUNK) {
        let shown = (first..pairs.len().min(first + CHUNK)).into_par_iter().map(|at| Ok(show(&force(at)?, *json)));
        let shown: Vec<Result<String>> = shown.collect();
        if !send(&mut output, shown.into_iter().collect::<Result<String>>()?.as_bytes())? {
            break;
        }
    }
    output.finish()
}

fn show(forced: &Forced, as_json: bool) -> String {
    let total: f32 = forced.log_probs.iter().sum();
    if !as_json {
        return format!("{total:.4}\t{}\n", forced.target.len());
    }
    let mut object = json!(forced);
    object["log_prob"] = json!(total);
    format!("{object}\n")
}
