//! `lichen import` and `lichen export`.

use std::path::PathBuf;

use clap::Args;
use lichen_core::{Language, LanguagePair, Reporter, Result};
use lichen_engine::{Destination, Engine, Precision};
use lichen_formats::Output;

#[derive(Args)]
pub struct Import {
    moses_ini: PathBuf,
    /// The folder to make
    engine: PathBuf,
    /// The source language, such as fr
    #[arg(long, value_name = "L")]
    from: Language,
    /// The target language, such as en
    #[arg(long, value_name = "L")]
    to: Language,
    #[command(flatten)]
    replacing: crate::build::Replacing,
}

#[derive(Args)]
pub struct Export {
    /// A folder made by `lichen build`
    engine: PathBuf,
    /// Where to write the phrase table, or - for standard output
    #[arg(long, value_name = "FILE", required_unless_present_any = ["network", "memory"])]
    phrase_table: Option<PathBuf>,
    /// Where to write the memory as TMX, or - for standard output
    #[arg(long, value_name = "FILE.tmx")]
    memory: Option<PathBuf>,
    /// A new folder for the fine-tuned network, in the format of its base
    #[arg(long, value_name = "DIR")]
    network: Option<PathBuf>,
}

pub fn import(Import { moses_ini, engine, from, to, replacing }: Import, reporter: &Reporter) -> Result<()> {
    let destination = Destination::claim(&engine, replacing.existing(), reporter)?;
    Engine::import(&moses_ini, &LanguagePair { from, to }, reporter)?.save(destination)?;
    reporter.notice(format_args!("Built {}, which takes text as Moses did: tokenized", engine.display()));
    Ok(())
}

pub fn export(Export { engine, phrase_table, memory, network }: &Export, reporter: &Reporter) -> Result<()> {
    let phrase_table = Output::optional(phrase_table)?;
    let memory_output = Output::optional(memory)?;
    let engine = Engine::open(engine, Precision::Int8, reporter)?;
    memory.iter().try_for_each(|path| lichen_engine::check_export(&engine.memory, path))?;
    network.iter().try_for_each(|folder| engine.export_network(folder))?;
    if let Some(mut output) = memory_output {
        for text in lichen_engine::export_tmx(&engine.memory) {
            if !crate::send(&mut output, text.as_bytes())? {
                break;
            }
        }
        output.finish()?;
    }
    let Some(mut output) = phrase_table else { return Ok(()) };
    engine.export_phrases(|text| crate::send(&mut output, text.as_bytes()))?;
    output.finish()
}
