//! `lichen score`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use lichen_core::metrics::{Metric, Tokenize};
use lichen_core::{Error, Result};
use lichen_formats::{Lines, read_lines};
use serde_json::json;

#[derive(Args)]
pub struct Arguments {
    /// The translation, a sentence to a line, or - for standard input
    #[arg(value_name = "HYP")]
    hypotheses: PathBuf,
    /// One or more reference translations of the same lines
    #[arg(required = true, value_name = "REF")]
    references: Vec<PathBuf>,
    /// How BLEU finds words
    #[arg(long, value_enum, default_value = "13a", ignore_case = true)]
    tokenize: Tokenizer,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Tokenizer {
    /// Splits off punctuation
    #[value(name = "13a")]
    V13a,
    /// Every character is a word, for Chinese or Japanese
    Char,
    /// Splits at spaces alone
    None,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = &arguments.hypotheses;
    let hypotheses = Lines::open_or_stdin(path)?.collect::<Result<Vec<_>>>()?;
    let references = arguments.references.iter().map(read_lines).collect::<Result<Vec<_>>>()?;
    if let Some((other, lines)) =
        arguments.references.iter().zip(&references).find(|(_, lines)| lines.len() != hypotheses.len())
    {
        let counts = format!("{} in {} and {} in {}", hypotheses.len(), path.display(), lines.len(), other.display());
        return Err(Error::new(format_args!("the numbers of lines differ, {counts}; each line needs its reference")));
    }
    if hypotheses.is_empty() {
        return Err(Error::in_file(path, "it is empty; give a file with a translation on each line"));
    }
    let tokenize = match arguments.tokenize {
        Tokenizer::V13a => Tokenize::V13a,
        Tokenizer::Char => Tokenize::Char,
        Tokenizer::None => Tokenize::None,
    };
    let metrics = [Metric::Bleu(tokenize), Metric::Chrf, Metric::ChrfPlusPlus];
    let [bleu, chrf, plus] = metrics.map(|metric| metric.corpus(&hypotheses, &references));
    if !arguments.json {
        return crate::print(&format!("{bleu}\n{chrf}\n{plus}"));
    }
    let signatures = json!({"bleu": bleu.signature, "chrf": chrf.signature, "chrf++": plus.signature});
    crate::print(
        &json!({"bleu": bleu.value, "chrf": chrf.value, "chrf++": plus.value, "signatures": signatures}).to_string(),
    )
}
