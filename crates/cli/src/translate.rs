//! `lichen translate`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use lichen_core::{Error, Result};
use lichen_engine::{Console, Engine, GateRequest, Method, Options, Precision, Translation};
use lichen_formats::{Catalogue, Lines, Output, is_po};
use serde_json::json;

use crate::build::Ingredients;
use crate::stream::Chunks;
use crate::{between_one_and, send, send_all};

#[derive(Args)]
pub struct Arguments {
    /// A catalogue (.po, .pot), or UTF-8 text to translate line for line [default: standard input]
    file: Option<PathBuf>,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// A folder made by `lichen build`, in place of --from, --to, --base and the memory
    #[arg(long, conflicts_with = "Ingredients")]
    engine: Option<PathBuf>,
    /// How to translate
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    method: MethodName,
    /// Hypotheses that the search keeps
    #[arg(long, value_name = "N", default_value_t = Options::default().beam, value_parser = between_one_and(100))]
    beam: usize,
    /// Give up to N translations of each line, as "line from 0 ||| text ||| score"
    #[arg(long, value_name = "N", value_parser = between_one_and(100))]
    n_best: Option<usize>,
    /// Write a JSON object for each line
    #[arg(long)]
    json: bool,
    /// Sentences that each thread works on at once
    #[arg(long, value_name = "N", default_value_t = Options::default().batch, value_parser = between_one_and(1024))]
    batch: usize,
    /// The network's arithmetic
    #[arg(long, value_enum, default_value = "int8", ignore_case = true)]
    precision: PrecisionName,
    #[command(flatten)]
    ingredients: Ingredients,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// Guided with a memory, and neural without
    Auto,
    /// The memory steers the network
    Guided,
    /// The network alone
    Neural,
}

#[derive(Clone, Copy, ValueEnum)]
enum PrecisionName {
    Int8,
    F32,
}

pub fn run(arguments: Arguments, seed: u64, console: Console) -> Result<()> {
    let Arguments { file, output, engine, method, beam, n_best, json, batch, precision, ingredients } = arguments;
    let mut options = Options::default();
    (options.beam, options.n_best, options.batch) = (beam, n_best.unwrap_or(1), batch);
    options.method = match method {
        MethodName::Auto => Method::Auto,
        MethodName::Guided => Method::Guided,
        MethodName::Neural => Method::Neural,
    };
    let precision = match precision {
        PrecisionName::Int8 => Precision::Int8,
        PrecisionName::F32 => Precision::F32,
    };
    let load = || {
        let engine = match engine {
            Some(folder) => Engine::open(&folder, precision, console)?,
            None => {
                let mut recipe = ingredients.recipe(seed)?;
                if options.method == Method::Neural {
                    recipe.gate = GateRequest::Shipped;
                }
                Engine::build(&recipe, precision, console)?
            }
        };
        if options.method == Method::Guided && engine.info().pairs == 0 {
            return Err(Error::new("--method guided needs a memory with pairs in it; add --memory or --parallel"));
        }
        Ok(engine)
    };

    // The input and the output are opened first, so that a wrong path costs no wait.
    let file = file.filter(|path| path != Path::new("-"));
    if let Some(path) = file.as_ref().filter(|path| is_po(path)) {
        if json || n_best.is_some() {
            return Err(Error::in_file(
                path,
                "a catalogue holds one draft for each message; leave out --json and --n-best",
            ));
        }
        let (mut catalogue, output) = (Catalogue::read(path)?, Output::create(output.as_deref())?);
        let drafted = load()?.draft(&mut catalogue, options, console)?;
        send_all(output, &catalogue.to_bytes())?;
        console.notice(drafted);
        return Ok(());
    }
    let (name, mut has_msgid) = (file.clone().unwrap_or("standard input".into()), false);
    let chunks = Chunks::new(file.map_or_else(|| Ok(Lines::stdin()), Lines::open)?);
    let (mut output, engine, mut done) = (Output::create(output.as_deref())?, load()?, 0);
    for lines in chunks {
        let lines = lines?;
        for (line, number) in lines.iter().zip(done + 1..) {
            has_msgid |= line.starts_with("msgid \"");
            if has_msgid && (line.starts_with("msgstr \"") || line.starts_with("msgstr[0] \"")) {
                return Err(Error::at_line(&name, number, "this is a gettext catalogue; give it as a file named .po"));
            }
        }
        let translations = lines.iter().zip(engine.translate(&lines, options)).zip(done..);
        let text: String =
            translations.map(|((line, found), number)| show(number, line, &found, json, n_best.is_some())).collect();
        if !send(&mut output, text.as_bytes())? {
            break;
        }
        done += lines.len();
    }
    output.finish()
}

fn show(number: usize, source: &str, translation: &Translation, as_json: bool, as_list: bool) -> String {
    let (all, best) = (&translation.alternatives, &translation.alternatives[0]);
    if as_json {
        let mut object =
            json!({"source": source, "translation": best.text, "score": best.score, "origin": translation.origin});
        if as_list {
            object["n_best"] = all.iter().map(|one| json!({"translation": one.text, "score": one.score})).collect();
        }
        return format!("{object}\n");
    }
    // A stored translation may have line breaks that its source lacks.
    let one_line = |text: &str| text.replace("\r\n", " ").replace('\n', " ");
    match as_list {
        true => all.iter().map(|one| format!("{number} ||| {} ||| {:.4}\n", one_line(&one.text), one.score)).collect(),
        false => one_line(&best.text) + "\n",
    }
}
