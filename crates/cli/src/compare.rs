//! `lichen compare`.

use std::path::PathBuf;

use clap::Args;
use lichen_core::{Reporter, Result};
use lichen_engine::{Engine, Method, Precision};
use lichen_formats::Output;

#[derive(Args)]
pub struct Arguments {
    /// The test set, a sentence to a line
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// Its reference translation
    #[arg(value_name = "REF")]
    reference: PathBuf,
    /// A folder made by `lichen build`
    #[arg(long)]
    engine: PathBuf,
    /// The methods to compare [default: all that the engine has]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    methods: Vec<Method>,
    /// Write a page with plots, pictures and examples
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(
    Arguments { source, reference, engine, methods, report, json }: Arguments,
    seed: u64,
    reporter: &Reporter,
) -> Result<()> {
    let page = Output::optional(&report)?;
    let mut engine = Engine::open(&engine, Precision::Int8, reporter)?;

    lichen_engine::prepare_for(&mut engine, &methods, seed, reporter)?;
    let comparison = lichen_engine::compare(&engine, &source, &reference, &methods, seed, reporter)?;
    page.map_or(Ok(()), |page| crate::send_all(page, comparison.report(&engine).as_bytes()))?;
    crate::print(&if json { serde_json::json!(comparison).to_string() } else { comparison.to_string() })
}
