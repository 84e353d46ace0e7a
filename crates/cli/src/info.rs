//! `lichen info`.

use std::path::PathBuf;

use clap::Args;
use lichen_core::Result;
use lichen_engine::Info;
use lichen_tools::Description;

use crate::record;

#[derive(Args)]
pub struct Arguments {
    /// A folder made by `lichen build`, or the file of any model
    #[arg(value_name = "ENGINE|MODEL")]
    engine: PathBuf,
    /// Print only the record of how it was made, as a file for `lichen repeat`
    #[arg(long, conflicts_with = "json")]
    record: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = &arguments.engine;
    let (json, record, text) = if path.is_file() {
        let model = lichen_tools::describe(path)?;
        (serde_json::json!(model), model.record.clone(), of_model(model))
    } else {
        let info = lichen_engine::verify_folder(path)?;
        (serde_json::json!(info), info.record.clone(), of_engine(info))
    };
    crate::print(&match arguments {
        Arguments { json: true, .. } => json.to_string(),
        Arguments { record: true, .. } => record::to_toml(path, record.as_ref())?.trim_end().into(),
        _ => text + &record.as_ref().map(record::lines).unwrap_or_default(),
    })
}

fn of_model(Description { kind, sizes, base, .. }: Description) -> String {
    let base = base.map(|base| format!("\nbase       {}", with_revision(base.name, base.revision)));
    let sizes = sizes.iter().map(|(name, size)| format!("\n{name:<10} {size}"));
    format!("kind       {kind}{}", String::from_iter(base.into_iter().chain(sizes)))
}

fn with_revision(name: String, revision: Option<String>) -> String {
    revision.map_or(name.clone(), |revision| format!("{name} at {revision}"))
}

fn of_engine(info: Info) -> String {
    let formality = info.formality.map_or(String::new(), |formality| format!("\nformality  {formality}"));
    let Info {
        format, from, to, pairs, background, terms, base, network, gate, tokenized, method, compared_on, ..
    } = info;
    let base = base.map_or("none".to_owned(), |base| with_revision(base.name, base.revision));
    let background = if background == 0 { String::new() } else { format!(", and {background} in the background") };
    let network = network.map_or("none".into(), |kind| kind.to_string());
    let gate = gate.map_or("none".into(), |kind| kind.to_string());
    let reason =
        compared_on.map_or(String::new(), |pairs| format!(", chosen by a comparison on {pairs} held-out pairs"));
    let method = method.map_or(String::new(), |method| format!("\nmethod     {method}{reason}"));
    let text = if tokenized { "tokenized" } else { "raw" };
    format!(
        "languages  {from} to {to}\npairs      {pairs}{background}\nterms      {terms}\nbase       {base}\ntrained    {network}\ngate       {gate}{method}\ntext       {text}{formality}\nformat     {format}"
    )
}
