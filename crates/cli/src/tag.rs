//! `lichen tag`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use lichen_core::{Reporter, Result};
use lichen_engine::BaseRequest;
use lichen_formats::conllu::{Column, Sentence, Sentences};
use lichen_formats::{Lines, Output, conllu};
use lichen_tools::tagging;
use lichen_tools::tagging::{Design, Evaluation, Tagger};
use serde_json::json;

use crate::training::Training;
use crate::{between_one_and, print, send};

/// The number of sentences that are tagged at a time.
const CHUNK: usize = 2000;
const CONFUSIONS_SHOWN: usize = 10;

#[derive(Subcommand)]
pub enum Command {
    /// Train a tagger
    Train {
        /// CoNLL-U, or a word and its tag on each line with a blank line after each sentence
        #[arg(value_name = "CONLLU")]
        text: PathBuf,
        /// The model to write
        #[arg(short, long, value_name = "MODEL")]
        output: PathBuf,
        #[arg(long, value_enum, default_value = "bidirectional", ignore_case = true)]
        kind: tagging::Kind,
        /// Read each word by its embedding alone, without its letters, its affixes or the counts of its tags
        #[arg(long)]
        words_only: bool,
        /// A pretrained encoder whose vectors are read too: auto, a Hugging Face id or a folder
        #[arg(long, value_name = "auto|HUB_ID|DIR", conflicts_with = "words_only")]
        base: Option<BaseRequest>,
        /// The tags to learn, and where `run` writes them
        #[arg(long, value_enum, default_value = "upos", ignore_case = true)]
        column: ColumnName,
        /// Keep the weights that do best on these sentences
        #[arg(long, value_name = "CONLLU")]
        dev: Option<PathBuf>,
        #[command(flatten)]
        training: Box<Training>,
    },
    /// Tag CoNLL-U or plain text, and write CoNLL-U
    Run {
        #[command(flatten)]
        tagger: Search,
        /// CoNLL-U, two columns, or a sentence on each line [default: standard input]
        file: Option<PathBuf>,
        /// Where to write [default: standard output]
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
        /// The file is a sentence on each line, already split at spaces
        #[arg(long)]
        tokenized: bool,
    },
    /// Measure a tagger's accuracy
    Eval {
        #[command(flatten)]
        tagger: Search,
        #[arg(value_name = "CONLLU")]
        file: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub struct Search {
    model: PathBuf,
    /// Hypotheses that a window or recurrent tagger keeps
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = between_one_and(1000))]
    beam: usize,
    /// Find a window tagger's very best tags
    #[arg(long, conflicts_with = "beam")]
    viterbi: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ColumnName {
    Upos,
    Xpos,
}

impl Search {
    fn open(&self, reporter: &Reporter) -> Result<Tagger> {
        Tagger::open(&self.model, (!self.viterbi).then_some(self.beam), reporter)
    }
}

pub fn run(command: Command, seed: u64, reporter: &Reporter) -> Result<()> {
    match command {
        Command::Train { text, output, kind, words_only, base, column, dev, training } => {
            let design = Design { kind, is_words_only: words_only };
            let column = if column == ColumnName::Xpos { Column::Xpos } else { Column::Upos };
            tagging::train(
                &text,
                dev.as_deref(),
                design,
                base.as_ref(),
                column,
                &training.options(output, seed),
                reporter,
            )
        }
        Command::Run { tagger, file, output, tokenized } => {
            let tagger = tagger.open(reporter)?;
            let mut output = Output::create(output.as_deref())?;
            let mut sentences = sentences(file.as_deref().unwrap_or(Path::new("-")), tokenized, &tagger)?;
            loop {
                let mut chunk = sentences.by_ref().take(CHUNK).collect::<Result<Vec<_>>>()?;
                tagger.tag(&mut chunk);
                if !send(&mut output, chunk.iter().map(Sentence::to_string).collect::<String>().as_bytes())?
                    || chunk.is_empty()
                {
                    return output.finish();
                }
            }
        }
        Command::Eval { tagger, file, json } => print(&report(&tagger.open(reporter)?.evaluate(&file)?, json)),
    }
}

/// Reads the sentences to tag. The file is taken as columns if its name says so, or its first line that is neither
/// blank nor a comment.
fn sentences<'a>(
    path: &Path,
    tokenized: bool,
    tagger: &'a Tagger,
) -> Result<Box<dyn Iterator<Item = Result<Sentence>> + 'a>> {
    let mut rest = Lines::open_or_stdin(path)?;
    let mut first = Vec::<String>::new();
    while first.len() < 1000 && first.last().is_none_or(|line| line.trim().is_empty() || line.starts_with('#')) {
        let Some(line) = rest.next() else { break };
        first.push(line?);
    }
    let is_named = path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains(".conllu"));
    let is_columns = !tokenized && (is_named || first.last().is_some_and(|line| conllu::is_row(line)));
    let lines = first.into_iter().map(Ok).chain(rest);
    if is_columns {
        return Ok(Box::new(Sentences::new(lines, path)));
    }
    let sentence = move |line: String| {
        let mut sentence = Sentence::default();
        let parts = line.split_whitespace().collect::<Vec<_>>();
        sentence.comment(&format!("text = {}", parts.join(" ")));
        match tokenized {
            true => parts.into_iter().for_each(|word| sentence.push(word, "_", true, 0)),
            false => tagger.split(&line).iter().for_each(|token| sentence.push_token(token)),
        }
        sentence
    };
    Ok(Box::new(
        lines
            .filter(|line| !line.as_ref().is_ok_and(|line| line.trim().is_empty()))
            .map(move |line| line.map(sentence)),
    ))
}

/// A tagger's accuracy and its commonest confusions, as text or as JSON.
pub fn report(Evaluation { counts: [known, unknown], confusions }: &Evaluation, as_json: bool) -> String {
    let all = [known[0] + unknown[0], known[1] + unknown[1]];
    let accuracy = |[right, words]: [usize; 2]| (words > 0).then(|| 100.0 * right as f64 / words as f64);
    if as_json {
        let part = |counts: [usize; 2]| json!({"accuracy": accuracy(counts), "words": counts[1]});
        let confusions: Vec<_> = confusions
            .iter()
            .map(|(right, found, count)| json!({"right": right, "found": found, "count": count}))
            .collect();
        return json!({"accuracy": accuracy(all), "words": all[1], "known": part(*known), "unknown": part(*unknown), "confusions": confusions}).to_string();
    }
    let line =
        |(name, counts): (&str, [usize; 2])| Some(format!("{name:<14} {:6.2}% of {}", accuracy(counts)?, counts[1]));
    let lines = [("accuracy", all), ("known words", *known), ("unknown words", *unknown)].into_iter().filter_map(line);
    let shown = confusions
        .iter()
        .take(CONFUSIONS_SHOWN)
        .map(|(right, found, count)| format!("{count:>6}  {right} taken for {found}"));
    lines.chain((!confusions.is_empty()).then(String::new)).chain(shown).collect::<Vec<_>>().join("\n")
}
