//! `lichen score`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use lichen_core::metrics::{LinkCounts, Metric, Tokenize};
use lichen_core::{Error, Reporter, Result};
use lichen_formats::{Lines, pharaoh, read_lines};
use rayon::prelude::*;
use serde_json::{Value, json};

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
    /// Print each line's BLEU, chrF, chrF++ and TER, in place of the totals
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "aer")]
    per: Option<Unit>,
    /// Print JSON: one object, or one for each line
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Unit {
    Sentence,
}

/// The metrics' keys in JSON.
const KEYS: [&str; 4] = ["bleu", "chrf", "chrf++", "ter"];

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

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Result<()> {
    if arguments.aer {
        return score_links(arguments, reporter);
    }
    let hypotheses = Lines::open_or_stdin(&arguments.hypotheses)?.collect::<Result<Vec<_>>>()?;
    let references = arguments.references.iter().map(read_lines).collect::<Result<Vec<_>>>()?;
    check_lengths(arguments, hypotheses.len(), references.iter().map(Vec::len))?;
    let metrics = [Metric::Bleu(arguments.tokenize.into()), Metric::Chrf, Metric::ChrfPlusPlus, Metric::Ter];
    if arguments.per.is_some() {
        let line = |(at, hypothesis): (usize, &String)| {
            let references = Vec::from_iter(references.iter().map(|lines| &lines[at]));
            let values = metrics.map(|metric| metric.sentence(hypothesis, &references));
            if arguments.json {
                keyed(values).to_string()
            } else {
                values.map(|value| format!("{value:.2}")).join("\t")
            }
        };
        return crate::print(&hypotheses.par_iter().enumerate().map(line).collect::<Vec<_>>().join("\n"));
    }
    let scores: Vec<_> = metrics.par_iter().map(|metric| metric.corpus(&hypotheses, &references)).collect();
    if !arguments.json {
        return crate::print(&Vec::from_iter(scores.iter().map(ToString::to_string)).join("\n"));
    }
    let mut object = keyed(scores.iter().map(|score| score.value));
    object["signatures"] = keyed(scores.into_iter().map(|score| score.signature));
    crate::print(&object.to_string())
}

fn keyed(values: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    KEYS.into_iter().zip(values).collect()
}

fn score_links(arguments: &Arguments, reporter: &Reporter) -> Result<()> {
    let [gold] = &arguments.references[..] else {
        return Err(Error::new("--aer takes one file of gold links; leave out the others"));
    };
    let found = pharaoh::read(&arguments.hypotheses)?;
    let gold = pharaoh::read(gold)?;
    let mut counts = LinkCounts::default();
    // An aligner is run on the test pairs and then on its training text, which has no gold links.
    check_lengths(arguments, found.len().min(gold.len().max(1)), [gold.len()])?;
    if found.len() > gold.len() {
        reporter.notice(format_args!(
            "Scored the first {} lines of {}, as many as the gold has",
            gold.len(),
            found.len()
        ));
    }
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
