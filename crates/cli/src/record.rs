//! Records a command that makes a model or an engine, and turns a record back into that command. It goes by the
//! definitions of the arguments, so a new option is recorded with no code of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
use lichen_core::{Error, Fingerprint, Record, Reporter, Result, Setting, read_file};

use crate::outputs::{OUTPUTS, named_files};

/// The commands that are recorded, each with the argument that names what it makes.
const RECORDED: [(&str, &str); 12] = [
    ("build", "engine"),
    ("import", "engine"),
    ("align", "save"),
    ("automaton", "output"),
    ("classify train", "output"),
    ("gate", "output"),
    ("lm import", "output"),
    ("lm mix", "output"),
    ("lm train", "output"),
    ("tag train", "output"),
    ("transduce import", "output"),
    ("transduce train", "output"),
];
/// Options that change nothing in what is made from the recorded files.
const PASSED_OVER: [&str; 3] = ["force", "fresh", "line"];
const SEED: &str = "seed";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Args)]
pub struct Arguments {
    /// What `lichen info --record` printed, or the model or engine itself
    record: PathBuf,
    /// The model or engine to make
    #[arg(short = 'o', long = "output", value_name = "OUT")]
    product: PathBuf,
}

/// A recorded command's definition, and the id of the argument that names what it makes.
fn definition<'a>(root: &'a Command, name: &str) -> Option<(&'a Command, &'static str)> {
    let product = RECORDED.iter().find(|command| command.0 == name)?.1;
    Some((name.split(' ').try_fold(root, |command, name| command.find_subcommand(name))?, product))
}

/// The arguments that belong in a record, each with its key there.
fn recorded<'a>(command: &'a Command, product: &'a str) -> impl Iterator<Item = (&'a str, &'a Arg)> {
    let is_input = move |id: &str| id != product && !OUTPUTS.contains(&id) && !PASSED_OVER.contains(&id);
    let inputs = command.get_arguments().filter(move |argument| is_input(argument.get_id().as_str()));
    inputs.map(|argument| (argument.get_long().unwrap_or(argument.get_id().as_str()), argument))
}

/// Begins the record of a command, if it is one that makes a model or an engine. A repeated build has the `time` of the first.
///
/// A command that reads a file in `scratch` has no record, which could never be repeated and would differ in every run.
pub fn begin(root: &Command, mut matches: &ArgMatches, seed: u64, time: Option<u64>, scratch: Option<&Path>) {
    let mut names = Vec::new();
    while let Some((name, inner)) = matches.subcommand() {
        names.push(name);
        matches = inner;
    }
    let name = names.join(" ");
    let Some((command, product)) = definition(root, &name).filter(|found| matches.contains_id(found.1)) else { return };
    let mut inputs = named_files(matches);
    inputs.retain(|file| recorded(command, product).any(|(_, argument)| argument.get_id() == file.argument));
    if inputs.iter().any(|file| scratch.is_some_and(|folder| file.path.starts_with(folder))) {
        return;
    }
    let setting = |(key, argument): (&str, &Arg)| {
        let id = argument.get_id().as_str();
        let given = matches.get_raw(id).filter(|_| matches.value_source(id) != Some(ValueSource::DefaultValue))?;
        let setting = match &Vec::from_iter(given.map(|value| value.to_string_lossy().into_owned()))[..] {
            _ if !argument.get_action().takes_values() => Setting::Switch(true),
            [one] => single(one),
            several => Setting::List(several.into()),
        };
        Some((key.to_owned(), setting))
    };
    let options =
        recorded(command, product).filter_map(setting).chain([(SEED.into(), single(&seed.to_string()))]).collect();
    let time = (name == "build").then(|| time.unwrap_or_else(Record::time));
    Record { version: VERSION.into(), command: name, time, options, data: Default::default() }.begin();
    // The readers of text note their own files, such as those in a folder. This adds the models.
    inputs.iter().for_each(|file| Record::note_input(&file.path));
}

fn single(value: &str) -> Setting {
    value
        .parse()
        .ok()
        .filter(|number: &i64| number.to_string() == value)
        .map_or_else(|| Setting::Text(value.into()), Setting::Integer)
}

/// The record in a model or an engine, as TOML.
pub fn to_toml(path: &Path, record: Option<&Record>) -> Result<String> {
    let record = record.ok_or_else(|| unrecorded(path))?;
    toml::to_string(record).map_err(|cause| Error::in_file(path, cause))
}

fn unrecorded(path: &Path) -> Error {
    Error::in_file(path, "it holds no record of how it was made; make it again with this version of Lichen")
}

fn read(path: &Path) -> Result<Record> {
    if path.is_dir() {
        return lichen_engine::verify_folder(path)?.record.ok_or_else(|| unrecorded(path));
    }
    let bytes = read_file(path)?;
    match str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')) {
        Some(text) => toml::from_str(text).map_err(|cause| {
            let line =
                1 + text.bytes().take(cause.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
            Error::at_line(path, line, format_args!("{}; give what `lichen info --record` prints", cause.message()))
        }),
        None => lichen_tools::describe(path)?.record.ok_or_else(|| unrecorded(path)),
    }
}

/// The words of the command that a record stands for, after the program's name, and its time. The data must be as it was.
pub fn words(
    root: &Command,
    Arguments { record: path, product: output }: &Arguments,
    reporter: &Reporter,
) -> Result<(Vec<OsString>, Option<u64>)> {
    let Record { version, command: name, time, mut options, data } = read(path)?;
    let refusal = |problem: String| Error::in_file(path, problem);
    let unknown = || refusal(format!("{name:?} is no command that makes a model; give one such as \"lm train\""));
    let (command, product) = definition(root, &name).ok_or_else(unknown)?;
    for (file, recorded) in data.iter().map(|(file, recorded)| (Path::new(file), recorded)) {
        if !file.is_file() || Fingerprint::of(file).map_err(|cause| Error::reading(file, cause))? != *recorded {
            let remedy =
                "run this where the first run was, on the same data, or delete the file's entry from the record";
            return Err(Error::in_file(
                file,
                format_args!("it is missing, or is not the file that was recorded; {remedy}"),
            ));
        }
    }
    if !version.is_empty() && version != VERSION {
        reporter.warn(format_args!(
            "Warning: the record is of Lichen {version}, and this is {VERSION}, so the result may differ"
        ));
    }
    let mut words = Vec::from_iter(name.split(' ').map(OsString::from));
    words.extend(options.remove(SEED).iter().flat_map(values).map(|seed| format!("--{SEED}={seed}").into()));
    let mut positionals = vec![OsString::from("--")];
    for (key, argument) in recorded(command, product) {
        let Some(setting) = options.remove(key) else { continue };
        let values = values(&setting);
        if argument.is_positional() {
            positionals.extend(values.into_iter().map(Into::into));
        } else if let Setting::Switch(is_on) = setting {
            words.extend(is_on.then(|| format!("--{key}").into()));
        } else if let Some(count @ 2..) = argument.get_num_args().map(|range| range.min_values()) {
            // These cannot be joined to their option, and one that began with a dash would pass for another option.
            let as_path = |value: &String| if value.starts_with('-') { format!("./{value}") } else { value.clone() };
            for group in values.chunks(count) {
                words.extend([format!("--{key}")].into_iter().chain(group.iter().map(as_path)).map(Into::into));
            }
        } else {
            words.extend(values.iter().map(|value| format!("--{key}={value}").into()));
        }
    }
    if let Some(key) = options.keys().next() {
        return Err(refusal(format!(
            "{key:?} is no option that `lichen {name}` records; check its spelling, or delete it"
        )));
    }
    match command.get_arguments().find(|argument| argument.get_id() == product) {
        Some(argument) if argument.is_positional() => positionals.push(output.into()),
        found => words.extend([
            found.and_then(Arg::get_long).map_or("-o".into(), |long| format!("--{long}").into()),
            output.into(),
        ]),
    }
    Ok(([words, positionals].concat(), time))
}

fn values(setting: &Setting) -> Vec<String> {
    match setting {
        Setting::Switch(value) => vec![value.to_string()],
        Setting::Integer(value) => vec![value.to_string()],
        Setting::Fraction(value) => vec![value.to_string()],
        Setting::Text(value) => vec![value.clone()],
        Setting::List(values) => values.clone(),
    }
}

/// A record as lines of `lichen info`.
pub fn lines(Record { version, command, options, data, .. }: &Record) -> String {
    let option = |(key, setting): (&String, &Setting)| format!("{key} {}", values(setting).join(" "));
    let files = data
        .iter()
        .map(|(path, Fingerprint { bytes, xxh3 })| format!("\ndata       {path}, {bytes} bytes, XXH3 {xxh3}"));
    let options = Vec::from_iter(options.iter().map(option)).join(", ");
    format!("\nmade by    lichen {command}, version {version}\noptions    {options}{}", String::from_iter(files))
}
