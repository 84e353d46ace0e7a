//! `lichen compare`.

use std::path::PathBuf;

use clap::Args;
use lichen_core::Result;
use lichen_engine::{Console, Engine, Method, Precision};
use lichen_formats::Output;

use crate::translate::MethodName;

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
    methods: Vec<MethodName>,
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
    console: Console,
) -> Result<()> {
    let page = Output::optional(&report)?;
    let mut engine = Engine::open(&engine, Precision::Int8, console)?;
    let methods = Vec::from_iter(methods.into_iter().map(Method::from));
    engine.prepare_for(&methods, seed, console)?;
    let comparison = engine.compare([&source, &reference], &methods, seed, console)?;
    page.map_or(Ok(()), |page| crate::send_all(page, comparison.report(&engine).as_bytes()))?;
    crate::print(&if json { serde_json::json!(comparison).to_string() } else { comparison.to_string() })
}
