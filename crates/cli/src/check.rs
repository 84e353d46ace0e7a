//! `lichen check`.

use std::path::PathBuf;

use clap::Args;
use lichen_core::text::visible;
use lichen_core::{Error, Language, Reporter, Result, counted};
use lichen_engine::BaseRequest;
use lichen_formats::Output;
use lichen_project::{CheckOptions, as_json_lines, as_sarif, as_text};

#[derive(Args)]
pub struct Arguments {
    /// Files that hold translations [default: all those of lichen.toml]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The source language [default: the project's or the file's, or else en]
    #[arg(long, value_name = "L")]
    from: Option<Language>,
    /// Check only this language [default: each that the files have]
    #[arg(long, value_name = "L")]
    to: Option<Language>,
    /// A multilingual encoder, which finds more faults of meaning: auto, a Hugging Face id or a folder
    #[arg(long, value_name = "auto|HUB_ID|DIR")]
    base: Option<BaseRequest>,
    /// Terms that the translations must use, besides those of lichen.toml
    #[arg(long, value_name = "FILE")]
    glossary: Vec<PathBuf>,
    /// Report only the pairs that are new or changed since this revision of Git
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// The least score of a doubt that is reported, from 0 to 1
    #[arg(long, value_name = "SCORE", default_value_t = lichen_engine::DEFAULT_THRESHOLD, value_parser = share)]
    threshold: f32,
    /// Exit with 1 for a doubt too, and not only for an error
    #[arg(long)]
    strict: bool,
    /// Exit with 0 whatever is found
    #[arg(long, conflicts_with = "strict")]
    exit_zero: bool,
    /// Suggest no translations, which saves time
    #[arg(long)]
    no_suggestions: bool,
    /// Write an object of JSON for each finding
    #[arg(long)]
    json: bool,
    /// With --json, add the features that each doubt about meaning got its score from
    #[arg(long, requires = "json")]
    score_inputs: bool,
    /// Write SARIF, for a code review
    #[arg(long, conflicts_with = "json")]
    sarif: bool,
}

fn share(text: &str) -> std::result::Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("give a number from 0 to 1")
}

pub fn run(arguments: Arguments, reporter: &Reporter) -> Result<()> {
    let Arguments { files, from, to, base, glossary, since, threshold, no_suggestions, .. } = arguments;
    let options = CheckOptions { files, from, to, base, glossaries: glossary, since, threshold, no_suggestions };
    let checked = lichen_project::check(&crate::project::working_folder()?, &options, reporter)?;
    let text = match (arguments.json, arguments.sarif) {
        (true, _) => as_json_lines(&checked.findings, arguments.score_inputs),
        (_, true) => as_sarif(&checked.findings),
        _ => visible(&as_text(&checked.findings)).into_owned(),
    };
    crate::send_all(Output::create(None)?, text.as_bytes())?;
    let errors = checked.findings.iter().filter(|finding| finding.problem.is_error).count();
    let doubts = checked.findings.len() - errors;
    let accepted =
        if checked.accepted > 0 { format!(", besides {} accepted", checked.accepted) } else { String::new() };
    let found = format!("{} and {}", counted(errors, "error"), counted(doubts, "doubt"));
    reporter
        .notice(format_args!("Checked {}, and found {found}{accepted}", counted(checked.translations, "translation")));
    if errors > 0 && !arguments.exit_zero || arguments.strict && doubts > 0 {
        return Err(Error::new(
            "the check has failed; correct the translations, or add a finding's id to .lichen-accepted",
        ));
    }
    Ok(())
}
