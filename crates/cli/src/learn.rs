//! `lichen learn` and `lichen forget`.

use std::path::{Path, PathBuf};

use clap::{ArgAction, ArgGroup, Args, ValueEnum};
use lichen_core::{Reporter, Result};
use lichen_engine::{Correction, Engine, Learned, Precision, Rank};

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).multiple(true))]
pub struct Learn {
    /// A folder made by `lichen build`
    engine: PathBuf,
    /// A text and its right translation
    #[arg(long, group = "what", num_args = 2, value_names = ["SOURCE", "TARGET"], allow_hyphen_values = true)]
    pair: Vec<String>,
    /// Their msgctxt, or the string's name
    #[arg(long, value_name = "TEXT", requires = "pair", allow_hyphen_values = true)]
    context: Option<String>,
    /// A reviewed PO or XLIFF file, or any memory that `build` takes. Only what is new is learned
    #[arg(long, group = "what", value_name = "FILE")]
    memory: Vec<PathBuf>,
    /// Two text files that translate each other line for line
    #[arg(long, group = "what", num_args = 2, value_names = ["SRC", "TGT"])]
    parallel: Vec<PathBuf>,
    /// What the files' pairs are [default: corrections in PO and XLIFF, and otherwise imports]
    #[arg(long = "as", value_enum, value_name = "KIND", ignore_case = true)]
    rank: Option<RankName>,
    /// Terms in TBX, CSV, TSV or XLSX, which outrank the engine's own
    #[arg(long, group = "what", value_name = "FILE")]
    glossary: Vec<PathBuf>,
    /// Count the models again now, and not only when much has been learned
    #[arg(long, group = "what")]
    merge: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum RankName {
    /// They outrank imports, and their choice of words is kept to
    Corrections,
    Imports,
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true))]
pub struct Forget {
    /// A folder made by `lichen build`
    engine: PathBuf,
    /// Every translation of this text
    #[arg(long, group = "what", value_name = "TEXT", allow_hyphen_values = true)]
    source: Option<String>,
    /// Just this translation of it, which undoes `learn --pair`
    #[arg(long, group = "what", num_args = 2, value_names = ["SOURCE", "TARGET"], allow_hyphen_values = true, action = ArgAction::Set)]
    pair: Vec<String>,
    /// The pairs of this file or folder
    #[arg(long, group = "what", value_name = "FILE")]
    memory: Option<PathBuf>,
    /// All that the glossary says of this source term
    #[arg(long, group = "what", value_name = "TEXT", allow_hyphen_values = true)]
    term: Option<String>,
}

pub fn learn(
    Learn { engine, pair, context, memory, parallel, rank, glossary, merge }: Learn,
    quiet: bool,
    reporter: &Reporter,
) -> Result<()> {
    let folder = lichen_engine::open_folder(&engine, reporter);
    let rank = rank.map(|name| match name {
        RankName::Corrections => Rank::Correction,
        RankName::Imports => Rank::Import,
    });
    for path in &glossary {
        reporter.notice(folder.learn_glossary(path)?);
    }
    let mut corrected = Vec::new();
    let mut report = |learned: Learned| {
        reporter.notice(&learned);
        corrected.extend(learned.corrected);
    };
    for [source, target] in parallel.as_chunks().0 {
        report(folder.learn_parallel(source, target, rank)?);
    }
    for path in &memory {
        report(folder.learn_memory(path, rank)?);
    }
    if !pair.is_empty() {
        let mut corrections: Vec<_> =
            pair.as_chunks().0.iter().map(|[source, target]| Correction::new(source, target)).collect();
        corrections.iter_mut().for_each(|correction| correction.context = context.clone());
        report(folder.correct(&corrections)?);
        for Correction { source, target, .. } in &corrections {
            // It is learned all the same, as a language may need no number in its singular.
            if !lichen_engine::check_markup(lichen_engine::Request::new(source), target).is_empty() {
                let remedy = "if that is a slip, forget the pair and learn it again";
                reporter.warn(format_args!(
                    "The translation of {source:?} has other placeholders than its source; {remedy}"
                ));
            }
        }
    }
    if !quiet && !corrected.is_empty() {
        report_enforced_words(&engine, &corrected, reporter);
    }
    if merge {
        return folder.merge();
    }
    // What was learned is stored and in use, so the command has not failed.
    if let Err(cause) =
        folder.is_merge_due().and_then(|is_merge_due| if is_merge_due { folder.merge() } else { Ok(()) })
    {
        reporter.warn(format_args!("It is learned, but the models were not counted again: {cause}"));
    }
    Ok(())
}

/// Says which words the corrections of these sources will have enforced. Unlike storing them, this opens the engine.
fn report_enforced_words(folder: &Path, sources: &[String], reporter: &Reporter) {
    let engine = match Engine::open(folder, Precision::Int8, Reporter::silent()) {
        Ok(engine) => engine,
        Err(cause) => return reporter.notice(format_args!("It is learned, but its words cannot be listed: {cause}")),
    };
    let lines = engine.describe_enforced_words(sources);
    if lines.is_empty() {
        reporter.notice("Will enforce no word in other sentences");
    }
    lines.iter().for_each(|line| reporter.notice(line));
}

pub fn forget(Forget { engine, source, pair, memory, term }: Forget, reporter: &Reporter) -> Result<()> {
    let folder = lichen_engine::open_folder(&engine, reporter);
    let forgotten = match (source, &pair[..], memory) {
        (Some(source), ..) => folder.forget_source(&source),
        (_, [source, target], _) => folder.forget_pair(source, target),
        (.., Some(path)) => folder.forget_memory(&path),
        _ => folder.forget_term(&term.unwrap_or_default()),
    }?;
    reporter.notice(forgotten);
    forgotten.warning().into_iter().for_each(|warning| reporter.warn(warning));
    Ok(())
}
