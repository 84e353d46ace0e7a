//! `lichen import` and `lichen export`.

use std::path::{Path, PathBuf};

use clap::Args;
use lichen_core::{Language, Result};
use lichen_engine::{Console, Destination, Engine, Precision};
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
    /// Replace the engine that is there
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
pub struct Export {
    /// A phrase-based engine's folder
    engine: PathBuf,
    /// Where to write the phrase table, or - for standard output
    #[arg(long, value_name = "FILE")]
    phrase_table: PathBuf,
}

pub fn import(Import { moses_ini, engine, from, to, force }: Import, console: Console) -> Result<()> {
    let destination = Destination::claim(&engine, force)?;
    Engine::import(&moses_ini, from, to, console)?.save(destination)?;
    console.notice(format_args!("Built {}, which takes text as Moses did: tokenized", engine.display()));
    Ok(())
}

pub fn export(Export { engine, phrase_table }: &Export, console: Console) -> Result<()> {
    let mut output = Output::create(Some(phrase_table.as_path()).filter(|&path| path != Path::new("-")))?;
    Engine::open(engine, Precision::Int8, console)?.export_phrases(|text| crate::send(&mut output, text.as_bytes()))?;
    output.finish()
}
