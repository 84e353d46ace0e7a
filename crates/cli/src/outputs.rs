//! Checks the outputs of any command against its inputs, before it runs. It goes by the names of the arguments, so a new
//! command is checked with no code of its own.

use std::path::{Path, PathBuf};

use clap::ArgMatches;
use lichen_core::{Error, Result};
use lichen_formats::overwriting::{Content, check_format, check_writable, holds_something, is_same_file};
use lichen_formats::{FileFormat, Lines};
use lichen_tools::training::CURVE_HEADER;

/// The arguments that name a file to write, in whichever command. Any other path is an input.
pub const OUTPUTS: [&str; 10] =
    ["output", "save", "lexicon", "t_table", "draw", "dot", "fst", "curve", "report", "phrase_table"];

/// The arguments that may name a model's folder or its id on the hub, and so are not parsed as paths.
const MODELS: [&str; 2] = ["base", "rescorer"];

/// A file that an argument names.
pub struct Named<'a> {
    pub argument: &'a str,
    pub path: PathBuf,
}

/// Refuses an output that is one of the command's inputs or another of its outputs, or that holds another kind of thing.
pub fn check(matches: &ArgMatches) -> Result<()> {
    let command = matches.subcommand_name().unwrap_or_default();
    let subcommand = matches.subcommand_matches(command).and_then(ArgMatches::subcommand_name);
    let mut matches = matches;
    while let Some((_, inner)) = matches.subcommand() {
        matches = inner;
    }
    let is_output = |file: &Named| OUTPUTS.contains(&file.argument) || (command, file.argument) == ("export", "memory");
    let (mut outputs, mut inputs): (Vec<Named>, Vec<Named>) = named_files(matches).into_iter().partition(is_output);
    // Writing OpenFst's text format also writes a table of symbols beside it.
    let is_fst = |file: &&Named| file.argument == "fst" || (command, subcommand) == ("transduce", Some("export"));
    let symbols = outputs.iter().find(is_fst).map(|fst| Named { path: fst.path.with_added_extension("syms"), ..*fst });
    outputs.extend(symbols);
    outputs.retain(|output| output.path != Path::new("-"));
    // Without a file, a command that takes one reads standard input.
    if inputs.iter().all(|input| input.argument != "file") {
        inputs.push(Named { argument: "file", path: "-".into() });
    }

    for (place, output) in outputs.iter().enumerate() {
        let path = &output.path;
        if let Some(input) = inputs.iter().find(|input| would_lose(command, path, input)) {
            let role = if input.argument == "file" { "input".to_owned() } else { input.argument.replace('_', " ") };
            let problem =
                format_args!("the command reads this as its {role}, which would be lost; choose another output");
            return Err(Error::in_file(path, problem));
        }
        let is_same = |other: &Named| is_same_file(path, &other.path) || !path.exists() && *path == other.path;
        if outputs[..place].iter().any(is_same) {
            return Err(Error::in_file(path, "this is named for two outputs; give each a name of its own"));
        }
        check_writable(path)?;
        match (command, output.argument) {
            // What it writes depends on the file that it reads.
            ("translate", "output") | ("sync", "report") => {}
            (_, "curve") if holds_curve(path) => {}
            (_, "memory") => check_format(path, Content::Tmx)?,
            (_, "lexicon") => check_format(path, Content::Lexicon)?,
            (_, "report") => check_format(path, Content::Report)?,
            _ => check_format(path, Content::Other)?,
        }
    }
    Ok(())
}

/// Whether a file is an earlier run's learning curve in CSV, which unlike any other table may be replaced.
fn holds_curve(path: &Path) -> bool {
    let first_line = || Lines::open(path).ok()?.next()?.ok();
    path.is_file() && first_line().is_some_and(|line| line.starts_with(CURVE_HEADER))
}

pub fn named_files(matches: &ArgMatches) -> Vec<Named<'_>> {
    let mut files = Vec::new();
    for argument in matches.ids().map(clap::Id::as_str) {
        let paths: Vec<PathBuf> = match matches.try_get_many::<PathBuf>(argument) {
            Ok(paths) => paths.into_iter().flatten().cloned().collect(),
            _ if MODELS.contains(&argument) => {
                matches.get_raw(argument).into_iter().flatten().map(Into::into).collect()
            }
            _ => Vec::new(),
        };
        files.extend(paths.into_iter().map(|path| Named { argument, path }));
    }
    files
}

fn would_lose(command: &str, output: &Path, input: &Named) -> bool {
    let format = FileFormat::of_path(output);
    let is_inside = || {
        let real = output.canonicalize().ok().zip(input.path.canonicalize().ok());
        real.is_some_and(|(output, folder)| output.starts_with(folder)) && holds_something(output).unwrap_or(true)
    };
    match input.argument {
        // `translate` knows whether its file is one that may be drafted in place.
        "file" if command == "translate" => false,
        // An existing output of these formats is only added to.
        "memory" if command == "translate" && format.as_ref().is_ok_and(|format| format.has_keys()) => false,
        // The names that are no format to translate include those of tables and TMX.
        "memory" if input.path.is_dir() => format.is_err() && is_inside(),
        argument if MODELS.contains(&argument) => is_inside(),
        _ => is_same_file(output, &input.path),
    }
}
