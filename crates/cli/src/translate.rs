//! `lichen translate`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use lichen_core::{Error, LanguagePair, Reporter, Result};
use lichen_engine::{BuildConfig, Engine, Formality, GateRequest, LiveEngine, Method, Options, Precision};
use lichen_formats::overwriting::{Content, TranslationOutput};
use lichen_formats::{FileFormat, Input, Lines, Output, Translatable};
use rayon::prelude::*;

use crate::build::BuildOptions;
use crate::llm::LlmOptions;
use crate::shown::Form;
use crate::stream::Chunks;
use crate::{above_zero, between_one_and, send, send_all};

/// The widest beam and the longest list. A network takes fewer.
const MOST_FOR_PHRASES: u64 = 5000;

#[derive(Args)]
pub struct Arguments {
    /// A locale file, a page, subtitles or an office document, or UTF-8 text to translate line for line [default: standard input]
    file: Option<PathBuf>,
    /// Where to write. An existing locale file keeps its translations [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The format of the input [default: what its name says, or else text]
    #[arg(long, value_name = "NAME", value_parser = format_names(), ignore_case = true)]
    format: Option<FileFormat>,
    /// Replace an existing page, subtitle file or office document
    #[arg(long)]
    overwrite: bool,
    /// A folder made by `lichen build`, in place of --from, --to, --base and the memory
    #[arg(long, conflicts_with = "BuildOptions")]
    engine: Option<PathBuf>,
    /// Terms in TBX, CSV, TSV or XLSX, which outrank the engine's own. Give several oldest first
    #[arg(long, value_name = "FILE")]
    glossary: Vec<PathBuf>,
    /// How drafts address the reader [default: as the engine or its memory does]
    #[arg(long, value_name = "formal|informal")]
    formality: Option<Formality>,
    /// How to translate
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    method: Method,
    /// Hypotheses that the search keeps [default: 4 for a network, and the engine's own number for phrases]
    #[arg(long, value_name = "N", value_parser = between_one_and(MOST_FOR_PHRASES))]
    beam: Option<usize>,
    /// Rank a network's translations by log probability over length to this power, from 0 to 4
    #[arg(long, value_name = "POWER", default_value_t = Options::default().length_penalty, value_parser = power)]
    length_penalty: f32,
    /// Give up to N translations of each line, as "line from 0 ||| text ||| score"
    #[arg(long, value_name = "N", value_parser = between_one_and(MOST_FOR_PHRASES))]
    n_best: Option<usize>,
    /// The form of that list
    #[arg(long, value_enum, default_value = "plain", ignore_case = true, requires = "n_best", conflicts_with = "json")]
    n_best_format: ListFormat,
    /// Add each sentence's lattice of phrases to the JSON, with the paths that score within MARGIN of the best
    #[arg(long, value_name = "MARGIN", value_parser = above_zero, requires = "json", conflicts_with = "llm")]
    lattice: Option<f32>,
    /// In joint and lattice, merge a network's states when their last N pieces agree, or with 0 only when all do
    #[arg(long, value_name = "N", default_value_t = Options::default().recombine)]
    recombine: usize,
    /// Write a JSON object for each line, with confidences, each word's origin and the closest matches
    #[arg(long)]
    json: bool,
    /// Add to the JSON the features that each confidence was computed from
    #[arg(long, requires = "json")]
    confidence_inputs: bool,
    /// Give drafts in PO and XLIFF no note of their match and confidence
    #[arg(long)]
    no_notes: bool,
    /// Sentences that each thread works on at once [default: 48, or 768 on a GPU]
    #[arg(long, value_name = "N", value_parser = between_one_and(1024))]
    batch: Option<usize>,
    /// The network's arithmetic. A GPU has bf16 in place of int8
    #[arg(long, value_enum, default_value = "int8", ignore_case = true)]
    precision: Precision,
    #[command(flatten)]
    llm: LlmOptions,
    #[command(flatten)]
    build_options: BuildOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum ListFormat {
    Plain,
    /// With the features' values, as Moses writes them
    Moses,
}

fn power(text: &str) -> std::result::Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=4.0).contains(value)).ok_or("give a number from 0 to 4")
}

fn format_names() -> impl TypedValueParser<Value = FileFormat> {
    PossibleValuesParser::new(FileFormat::names()).try_map(|name| name.parse::<FileFormat>())
}

pub fn run(arguments: Arguments, seed: u64, reporter: &Reporter) -> Result<()> {
    let Arguments {
        file,
        output,
        format,
        overwrite,
        engine,
        glossary,
        formality,
        method,
        beam,
        length_penalty,
        n_best,
        n_best_format,
        lattice,
        recombine,
        json,
        confidence_inputs,
        no_notes,
        batch,
        precision,
        llm,
        build_options,
    } = arguments;
    let llm = llm.open(reporter)?;
    let report_llm = || llm.iter().for_each(|llm| llm.report());
    let options = Options {
        method,
        beam,
        length_penalty,
        n_best: n_best.unwrap_or(1),
        batch: batch.unwrap_or(0),
        lattice,
        recombine,
        runners_up: json && n_best.is_none(),
        notes: !no_notes,
        ..Options::default()
    };
    let form = match (n_best, n_best_format) {
        _ if json => {
            Form::Json { with_list: n_best.is_some(), with_lattices: lattice.is_some(), with_inputs: confidence_inputs }
        }
        (None, _) => Form::Text,
        (_, ListFormat::Plain) => Form::List,
        (_, ListFormat::Moses) => Form::MosesList,
    };

    let fitted = |mut engine: Engine| {
        lichen_engine::prepare_for(&mut engine, &[options.method], seed, reporter)?;
        let engine = engine.with_formality(formality).with_llm(llm.clone())?;
        // Options that do not suit the engine are refused even if no line comes.
        engine.translate(&[""; 0], options).map(|_| engine)
    };
    let with_glossaries = |stored: &Engine| fitted(stored.with_glossaries(&glossary, reporter)?);

    // The input and the output are opened first, so that a wrong path costs no wait.
    let source = file.unwrap_or("-".into());
    let input = Input::of_argument(&source);
    let file = Translatable::read(input, format.map_or_else(|| FileFormat::of_path(&source), Ok)?)?;
    let content = match &file {
        Some(file) if json || n_best.is_some() => {
            let problem = "such a file holds one draft for each message; leave out --json and --n-best";
            return Err(Error::in_file(file.path(), problem));
        }
        Some(file) => Content::Translation(file.format()),
        None if json => Content::JsonLines,
        None => Content::Translation(FileFormat::TEXT),
    };
    let chunks = file.is_none().then(|| Lines::of_input(input)).transpose()?.map(Chunks::new);
    let translating =
        TranslationOutput { source: &source, content, is_format_named: format.is_some(), overwrites: overwrite };
    let updated_path = match &output {
        Some(path) if translating.check(path)? => Some(path),
        _ => None,
    };
    let mut output = Output::create(output.as_deref())?;
    let mut existing = None;
    if let Some(file) = &file {
        if file.format().is_binary() && output.is_terminal() {
            return Err(Error::in_file(file.path(), "its translation is not text to show; name a file with -o"));
        }
        output.expect_no_change();
        existing = updated_path.map_or(Ok(None), |path| Translatable::read(Input::File(path), file.format()))?;
    }

    let update = |languages: &LanguagePair| {
        file.iter().try_for_each(|file| file.check_languages(languages))?;
        match (file, existing) {
            (Some(file), Some(existing)) => file.into_update_of(existing, languages).map(Some),
            (file, _) => Ok(file),
        }
    };
    let mut followed = None;
    let (mut engine, file) = if let Some(folder) = engine {
        let live = LiveEngine::open(&folder, precision, reporter)?;
        let stored = live.engine()?;
        let file = update(stored.languages())?;
        (with_glossaries(&followed.insert((live, stored)).1)?, file)
    } else {
        let mut config = build_options.config(seed)?;
        updated_path.iter().try_for_each(|path| translating.check_is_no_memory(path, &config.memories))?;
        let file = update(&config.languages)?;
        file.iter().try_for_each(|file| config.learn_from(file))?;
        config.glossaries.clone_from(&glossary);
        match options.method {
            Method::Phrase => {
                config.base = None;
                config.train = None;
                config.network_options = Default::default();
            }
            Method::Neural | Method::Rerank | Method::Lattice | Method::Joint => config.gate = GateRequest::None,
            _ => {}
        }
        config.phrases |= options.method.needs_phrases();
        config.calibrates = false;
        let engine = match llm.is_some() && has_nothing_to_build(&config) {
            true => with_glossaries(&Engine::empty(&config.languages))?,
            false => fitted(lichen_engine::build(&config, None, precision, reporter)?)?,
        };
        (engine, file)
    };
    if let Some(file) = file {
        let (bytes, summary) = lichen_engine::draft_file(&engine, file, options, reporter)?;
        send_all(output, &bytes)?;
        reporter.notice(summary);
        report_llm();
        return Ok(());
    }

    let name = input.name();
    let mut has_msgid = false;
    let mut done = 0;
    for lines in chunks.into_iter().flatten() {
        let lines = lines?;
        for (line, number) in lines.iter().zip(done + 1..) {
            has_msgid |= line.starts_with("msgid \"");
            if has_msgid && format.is_none() && (line.starts_with("msgstr \"") || line.starts_with("msgstr[0] \"")) {
                return Err(Error::at_line(
                    name,
                    number,
                    "this is a gettext catalogue; name it .po, or add --format po",
                ));
            }
        }
        // A program that keeps the pipe open gets the benefit of what is learned meanwhile.
        if let Some((live, stored)) = followed.as_mut().filter(|_| matches!(input, Input::Stdin)) {
            let before = std::mem::replace(stored, live.engine()?);
            if !Arc::ptr_eq(&before, stored) {
                engine = with_glossaries(stored)?;
            }
        }
        let found = engine.translate(&lines, options)?;
        for (one, number) in found.iter().zip(done + 1..) {
            one.report(format_args!("{}:{number}", name.display()), reporter);
        }
        let show = |(at, (line, found)): (usize, (&String, _))| form.show(&engine, done + at, line, found);
        let text: String = lines.par_iter().zip(&found).enumerate().map(show).collect();
        if !send(&mut output, text.as_bytes())? {
            break;
        }
        done += lines.len();
    }
    output.finish().map(|()| report_llm())
}

/// Whether a build would have neither a network nor any pairs, so that only a language model can translate.
fn has_nothing_to_build(config: &BuildConfig) -> bool {
    let has_files = !(config.memories.is_empty() && config.parallel.is_empty() && config.backgrounds.is_empty());
    config.base.is_none() && config.train.is_none() && !has_files && config.own_entries.is_empty()
}
