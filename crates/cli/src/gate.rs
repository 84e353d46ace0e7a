//! `lichen gate`.

use std::path::PathBuf;

use clap::Args;
use lichen_core::{Language, Reporter, Result};
use lichen_engine::{BaseRequest, train_general_gate};
use lichen_formats::Output;

#[derive(Args)]
pub struct Arguments {
    /// Translated gettext catalogues, each of one project and with its language in its header
    #[arg(required = true, value_name = "MEMORY")]
    memories: Vec<PathBuf>,
    /// Other projects' translations into those languages, to train a gate that reads them too, as Lichen's second built-in gate does
    #[arg(long, value_name = "FILE|FOLDER")]
    background: Vec<PathBuf>,
    /// The file to write, for --gate-file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The catalogues' source language
    #[arg(long, value_name = "L")]
    from: Language,
    /// The pretrained model: auto, best, a Hugging Face id or a folder
    #[arg(long, value_name = "auto|best|HUB_ID|DIR")]
    base: BaseRequest,
}

pub fn run(arguments: &Arguments, seed: u64, reporter: &Reporter) -> Result<()> {
    let output = Output::create(Some(&arguments.output))?;
    let Arguments { memories, background, from, base, .. } = arguments;
    crate::send_all(output, &train_general_gate(memories, background, from, base, seed, reporter)?)
}
