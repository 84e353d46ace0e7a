//! `lichen lm eval`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use lichen_core::{Reporter, Result};
use lichen_engine::Precision;
use lichen_formats::{Lines, Output};
use lichen_tools::lm::{Evaluation, Scored, TextModel, no_words};
use serde_json::json;

use crate::stream::Chunks;
use crate::{send, send_all};

#[derive(Args)]
pub struct Arguments {
    /// A model, an ARPA file, or GPT-2's folder or Hugging Face id
    model: PathBuf,
    /// UTF-8 text that is split at spaces, or - for standard input
    text: PathBuf,
    /// Print each sentence's or each word's natural log probability, in place of the totals
    #[arg(long, value_enum, ignore_case = true)]
    per: Option<Unit>,
    /// Print JSON: one object, or one for each line
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Unit {
    Sentence,
    Word,
}

pub fn run(Arguments { model, text, per, json }: &Arguments, reporter: &Reporter) -> Result<()> {
    let lines = Lines::open_or_stdin(text)?;
    let mut output = Output::create(None)?;
    let total = evaluate(&TextModel::open(model, Precision::F32, reporter)?, lines, text, |sentences| {
        let shown = per.iter().flat_map(|&unit| sentences.iter().map(move |words| show(words, unit, *json)));
        send(&mut output, shown.collect::<String>().as_bytes())
    })?;
    let Evaluation { tokens, unknown, .. } = total;
    let all = total.perplexity();
    let known = total.perplexity_of_known();
    let summary = match json {
        _ if per.is_some() => String::new(),
        true => format!(
            "{}\n",
            json!({"perplexity": all, "perplexity_of_known": known, "tokens": tokens, "unknown": unknown})
        ),
        false => format!(
            "perplexity      {all:.2}\nof known words  {known:.2}\ntokens          {tokens}\nunknown         {unknown}\n"
        ),
    };
    send_all(output, summary.as_bytes())
}

/// Scores a text, and passes its sentences to `visit` as they come, until that returns false.
pub fn evaluate(
    model: &TextModel,
    lines: Lines,
    path: &Path,
    mut visit: impl FnMut(&[Vec<Scored>]) -> Result<bool>,
) -> Result<Evaluation> {
    let mut total = Evaluation::default();
    let mut recent = Vec::new();
    // An n-gram model is faster on more text at once.
    for lines in Chunks::scaled(lines, 8) {
        let lines = lines?;
        let sentences = model.score(&lines, &mut recent);
        sentences.iter().for_each(|words| total.add(words));
        if !visit(&sentences)? {
            return Ok(total);
        }
    }
    if total.tokens == 0 {
        return Err(no_words(path));
    }
    Ok(total)
}

/// One sentence's scores, for `--per`. A word comes last on its line, as it may hold a tab.
fn show(words: &[Scored], unit: Unit, as_json: bool) -> String {
    let mut total = Evaluation::default();
    total.add(words);
    let Evaluation { log_prob, tokens, unknown, .. } = total;
    if as_json {
        let mut object = json!({"log_prob": log_prob, "tokens": tokens, "unknown": unknown});
        if unit == Unit::Word {
            let show = |word: &Scored| json!({"word": word.text, "log_prob": word.log_prob, "order": word.order, "known": word.is_known});
            object["words"] = words.iter().map(show).collect();
        }
        return format!("{object}\n");
    }
    let show = |word: &Scored| {
        format!("{:.4}\t{}\t{}\n", word.log_prob, if word.is_known { word.order } else { 0 }, word.text)
    };
    match unit {
        Unit::Sentence => format!("{log_prob:.4}\t{tokens}\t{unknown}\n"),
        Unit::Word => words.iter().map(show).collect::<String>() + "\n",
    }
}
