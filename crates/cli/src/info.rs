//! `lichen info`.

use std::path::PathBuf;

use clap::Args;
use lichen_core::Result;
use lichen_engine::Info;

#[derive(Args)]
pub struct Arguments {
    /// A folder made by `lichen build`
    engine: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let info = lichen_engine::verify_folder(&arguments.engine)?;
    if arguments.json {
        return crate::print(&serde_json::json!(info).to_string());
    }
    let formality = info.formality.map_or(String::new(), |formality| format!("\nformality  {formality}"));
    let Info {
        format, from, to, pairs, background, terms, base, network, gate, tokenized, method, compared_on, ..
    } = info;
    let base = base.map_or("none".to_owned(), |base| match base.revision {
        Some(revision) => format!("{} at {revision}", base.name),
        None => base.name,
    });
    let background = if background == 0 { String::new() } else { format!(", and {background} in the background") };
    let network = network.map_or("none".into(), |kind| kind.to_string());
    let gate = gate.map_or("none".into(), |kind| kind.to_string());
    let reason =
        compared_on.map_or(String::new(), |pairs| format!(", chosen by a comparison on {pairs} held-out pairs"));
    let method = method.map_or(String::new(), |method| format!("\nmethod     {method}{reason}"));
    let text = if tokenized { "tokenized" } else { "raw" };
    crate::print(&format!(
        "languages  {from} to {to}\npairs      {pairs}{background}\nterms      {terms}\nbase       {base}\ntrained    {network}\ngate       {gate}{method}\ntext       {text}{formality}\nformat     {format}"
    ))
}
