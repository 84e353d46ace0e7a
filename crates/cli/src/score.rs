//! `lichen score`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use lichen_core::metrics::{LinkCounts, Metric, Tokenize};
use lichen_core::{Error, Result};
use lichen_formats::{Lines, pharaoh, read_lines};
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
    /// Score word links against one file of gold links, by alignment error rate
    #[arg(long, conflicts_with = "tokenize")]
    aer: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The names of BLEU's tokenisers.
#[derive(Clone, Copy, ValueEnum)]
pub enum Tokenizer {
    /// Splits off punctuation
    #[value(name = "13a")]
    V13a,
    /// Every character is a word, for Chinese or Japanese
    Char,
    /// Splits at spaces alone
    None,
}

impl From<Tokenizer> for Tokenize {
    fn from(name: Tokenizer) -> Self {
        match name {
            Tokenizer::V13a => Self::V13a,
            Tokenizer::Char => Self::Char,
            Tokenizer::None => Self::None,
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if arguments.aer {
        return score_links(arguments);
    }
    let hypotheses = Lines::open_or_stdin(&arguments.hypotheses)?.collect::<Result<Vec<_>>>()?;
    let references = arguments.references.iter().map(read_lines).collect::<Result<Vec<_>>>()?;
    check_lengths(arguments, hypotheses.len(), references.iter().map(Vec::len))?;
    let score = |metric: Metric| metric.corpus(&hypotheses, &references);
    let bleu = score(Metric::Bleu(arguments.tokenize.into()));
    let chrf = score(Metric::Chrf);
    let plus = score(Metric::ChrfPlusPlus);
    if !arguments.json {
        return crate::print(&format!("{bleu}\n{chrf}\n{plus}"));
    }
    let signatures = json!({"bleu": bleu.signature, "chrf": chrf.signature, "chrf++": plus.signature});
    crate::print(
        &json!({"bleu": bleu.value, "chrf": chrf.value, "chrf++": plus.value, "signatures": signatures}).to_string(),
    )
}

fn score_links(arguments: &Arguments) -> Result<()> {
    let [gold] = &arguments.references[..] else {
        return Err(Error::new("--aer takes one file of gold links; leave out the others"));
    };
    let found = pharaoh::read(&arguments.hypotheses)?;
    let gold = pharaoh::read(gold)?;
    let mut counts = LinkCounts::default();
    check_lengths(arguments, found.len(), [gold.len()])?;
    found.iter().zip(&gold).for_each(|(found, gold)| counts.add(found.iter().map(|link| link.0), gold));
    let [aer, precision, recall] = counts.rates();
    crate::print(&match arguments.json {
        true => json!({"aer": aer, "precision": precision, "recall": recall}).to_string(),
        false => format!("AER = {aer:.2}, precision {precision:.2}, recall {recall:.2}"),
    })
}

fn check_lengths(arguments: &Arguments, lines: usize, references: impl IntoIterator<Item = usize>) -> Result<()> {
    let path = &arguments.hypotheses;
    if let Some((other, count)) = arguments.references.iter().zip(references).find(|entry| entry.1 != lines) {
        let counts = format!("{lines} in {} and {count} in {}", path.display(), other.display());
        return Err(Error::new(format_args!("the numbers of lines differ, {counts}; each line needs its reference")));
    }
    if lines == 0 {
        Err(Error::in_file(path, "it is empty; give a file with a line for each sentence"))
    } else {
        Ok(())
    }
}
