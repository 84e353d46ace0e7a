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
    /// For cross-validation, also write FILE.1, FILE.2 and so on: for each catalogue in turn, a gate that has not seen it
    #[arg(long)]
    leave_one_out: bool,
    /// The catalogues' source language
    #[arg(long, value_name = "L")]
    from: Language,
    /// The pretrained model: auto, best, a Hugging Face id or a folder
    #[arg(long, value_name = "auto|best|HUB_ID|DIR")]
    base: BaseRequest,
}

pub fn run(arguments: &Arguments, seed: u64, reporter: &Reporter) -> Result<()> {
    let Arguments { memories, background, output, from, base, leave_one_out } = arguments;
    let numbered =
        (1..=memories.len()).filter(|_| *leave_one_out).map(|number| output.with_added_extension(number.to_string()));
    let outputs = [output.clone()].into_iter().chain(numbered).map(|path| Output::create(Some(&path)));
    let outputs = outputs.collect::<Result<Vec<_>>>()?;
    let gates = train_general_gate(memories, background, from, base, *leave_one_out, seed, reporter)?;
    outputs.into_iter().zip(gates).try_for_each(|(output, gate)| crate::send_all(output, &gate))
}
