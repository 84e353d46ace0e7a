//! `lichen compare`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use lichen_core::text::on_one_line;
use lichen_core::{Error, Reporter, Result};
use lichen_engine::{Comparison, Engine, Entrants, Method, Precision};
use lichen_formats::Output;

use crate::score::Tokenizer;

#[derive(Args)]
#[command(group(ArgGroup::new("systems").args(["engine", "translation"]).required(true).multiple(true)))]
pub struct Arguments {
    /// The test set, a sentence to a line
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// Its reference translation
    #[arg(value_name = "REF")]
    reference: PathBuf,
    /// A folder made by `lichen build`. Repeat it for several
    #[arg(long)]
    engine: Vec<PathBuf>,
    /// Any system's translation of the test set. Repeat it for several
    #[arg(long, value_name = "FILE")]
    translation: Vec<PathBuf>,
    /// The methods to compare [default: all that each engine has]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, requires = "engine")]
    methods: Vec<Method>,
    /// How BLEU finds words [default: as suits the first engine, or 13a]
    #[arg(long, value_enum, ignore_case = true)]
    tokenize: Option<Tokenizer>,
    /// Write each method's translations into this new or empty folder
    #[arg(long, value_name = "FOLDER", requires = "engine")]
    keep: Option<PathBuf>,
    /// Write a page with plots, pictures and examples
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, seed: u64, reporter: &Reporter) -> Result<()> {
    let Arguments { source, reference, engine, translation, methods, tokenize, keep, report, json } = arguments;
    let page = Output::optional(&report)?;
    keep.iter().try_for_each(|folder| claim(folder))?;
    let open = |folder: &PathBuf| {
        let mut engine = Engine::open(folder, Precision::Int8, reporter)?;
        lichen_engine::prepare_for(&mut engine, &methods, seed, reporter)?;
        Ok((folder.display().to_string(), engine))
    };
    let engines = engine.iter().map(open).collect::<Result<Vec<_>>>()?;
    let entrants =
        Entrants { engines: &engines, methods: &methods, files: &translation, tokenize: tokenize.map(Into::into) };
    let comparison = lichen_engine::compare(&entrants, &source, &reference, seed, reporter)?;
    keep.iter().try_for_each(|folder| write_translations(&comparison, folder))?;
    let first = engines.first().map(|(_, engine)| engine);
    page.map_or(Ok(()), |page| crate::send_all(page, comparison.report(first).as_bytes()))?;
    crate::print(&if json { serde_json::json!(comparison).to_string() } else { comparison.to_string() })
}

fn claim(folder: &Path) -> Result<()> {
    let listing = std::fs::create_dir_all(folder).and_then(|()| folder.read_dir());
    match listing.map_err(|cause| Error::writing(folder, cause))?.next() {
        Some(_) => Err(Error::in_file(folder, "this folder has files, which could be lost; name a new or empty one")),
        None => Ok(()),
    }
}

fn write_translations(comparison: &Comparison, folder: &Path) -> Result<()> {
    for (name, texts) in comparison.translations() {
        let parts = name.split(|character: char| !character.is_alphanumeric()).filter(|part| !part.is_empty());
        let stem = Vec::from_iter(parts).join("-");
        let numbered = (2..).map(|number| format!("{stem}-{number}.txt"));
        let mut paths = std::iter::once(format!("{stem}.txt")).chain(numbered).map(|name| folder.join(name));
        let text = String::from_iter(texts.iter().map(|text| on_one_line(text) + "\n"));
        crate::send_all(Output::create(paths.find(|path| !path.exists()).as_deref())?, text.as_bytes())?;
    }
    Ok(())
}
