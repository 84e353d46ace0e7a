//! Reads `lichen.toml`. The file comes with a clone, so it can name only paths inside the repository.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use ignore::WalkBuilder;
use lichen_core::{Error, Language, Result, read_file};
use lichen_formats::FileFormat;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Settings;
use super::entry::Entry;
use super::pattern::Pattern;
use super::root::Root;

/// The name of a project's file of settings.
pub const FILE_NAME: &str = "lichen.toml";
/// The name of the glossary that reviewers add terms to. It need not be listed, and it outranks those that are.
pub const TERMS_NAME: &str = "lichen-terms.tbx";
/// The [threshold](Settings::threshold) of a project that sets none.
pub(super) const DEFAULT_THRESHOLD: f32 = 0.45;

const MAX_BYTES: u64 = 1 << 20;
const KEYS: [&str; 9] = [
    "source_language",
    "threshold",
    "base",
    "glossaries",
    "memories",
    "background",
    "formality",
    "exclude_languages",
    "files",
];
const ENTRY_KEYS: [&str; 3] = ["source", "target", "format"];

/// What a `lichen.toml` says.
pub(super) struct Config {
    /// The file's absolute path.
    pub path: PathBuf,
    pub settings: Settings,
    pub excluded: Vec<Language>,
    pub entries: Vec<Entry>,
}

type Value<'a> = Spanned<DeValue<'a>>;

impl Config {
    pub fn read(root: &Root) -> Result<Self> {
        let path = root.path.join(FILE_NAME);
        root.resolve(FILE_NAME).map_err(|problem| Error::in_file(&path, problem))?;
        if !path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES) {
            return Err(Error::in_file(&path, "this is not a file of up to 1 MiB; remove it, and run `lichen init`"));
        }
        let bytes = read_file(&path)?;
        let text = str::from_utf8(&bytes).map_err(|cause| {
            let line = bytes[..cause.valid_up_to()].split(|&byte| byte == b'\n').count();
            Error::at_line(&path, line, "this line is not valid UTF-8; save the file as UTF-8")
        })?;
        Self::parse(root, text)
    }

    pub fn parse(root: &Root, text: &str) -> Result<Self> {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        let reader = Reader { root, path: root.path.join(FILE_NAME), line_ends };
        lichen_formats::check_conflict_markers(&reader.path, text)?;
        let table = DeTable::parse(text).map_err(|cause| {
            let problem = format!("this is not valid TOML ({}); correct it", cause.message());
            reader.error(cause.span().unwrap_or_default(), problem)
        })?;
        reader.config(table.get_ref())
    }
}

/// Turns the values of a `lichen.toml` into settings, and their mistakes into errors that give the line.
struct Reader<'a> {
    root: &'a Root,
    path: PathBuf,
    line_ends: Vec<usize>,
}

impl Reader<'_> {
    fn config(&self, table: &DeTable) -> Result<Config> {
        self.check_keys(table, &KEYS)?;
        let Some(source_language) = table.get("source_language") else {
            return Err(self.error(0..0, "source_language is missing; begin the file with source_language = \"en\""));
        };
        let mut settings = Settings {
            source_language: self.parsed(source_language)?,
            threshold: table.get("threshold").map_or(Ok(DEFAULT_THRESHOLD), |value| self.threshold(value))?,
            base: table.get("base").map_or(Ok(Some("auto".into())), |value| self.base(value))?,
            glossaries: self.list(table, "glossaries", "[\"terms.csv\"]", Self::file)?,
            memories: self.list(table, "memories", "[\"old.tmx\"]", Self::file)?,
            backgrounds: self.list(table, "background", "[\"other-projects\"]", Self::file_or_folder)?,
            formality: table.get("formality").map(|value| self.parsed(value)).transpose()?,
        };
        let terms = self.root.resolve(TERMS_NAME).map_err(|problem| Error::in_file(TERMS_NAME.as_ref(), problem))?;
        settings.glossaries.extend(Some(self.root.path.join(terms)).filter(|path| path.is_file()));
        let excluded = self.list(table, "exclude_languages", "[\"ja\"]", Self::parsed)?;
        let entries = self.list(table, "files", "[[files]] above each entry", Self::entry)?;
        if entries.is_empty() {
            return Err(self.error(0..0, "no files are named; add a [[files]] with a source and a target"));
        }
        Ok(Config { path: self.path.clone(), settings, excluded, entries })
    }

    fn entry(&self, value: &Value) -> Result<Entry> {
        let DeValue::Table(table) = value.get_ref() else {
            return Err(self.error(value.span(), "this is not an entry; write [[files]], and a source and a target"));
        };
        self.check_keys(table, &ENTRY_KEYS)?;
        let pattern = |value: &Value| {
            let pattern = Pattern::parse(self.text(value)?).map_err(|problem| self.error(value.span(), problem))?;
            if !pattern.fixed_part().is_empty() {
                self.root.resolve(pattern.fixed_part()).map_err(|problem| self.error(value.span(), problem))?;
            }
            Ok(pattern)
        };

        let source = table.get("source").map(pattern).transpose()?;
        let target = table.get("target").map(pattern).transpose()?;
        let format = table.get("format").map(|value| self.parsed::<FileFormat>(value)).transpose()?;
        Entry::new(self.line(value.span()), source, target, format).map_err(|problem| self.error(value.span(), problem))
    }

    fn check_keys(&self, table: &DeTable, known: &[&str]) -> Result<()> {
        let unknown = table.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
        let Some(key) = unknown.min_by_key(|key| key.span().start) else { return Ok(()) };
        let name: &str = key.get_ref();
        let problem = if KEYS.contains(&name) {
            format!("{name} is a setting of the whole project; move it above the first [[files]]")
        } else if ENTRY_KEYS.contains(&name) {
            format!("{name} belongs to an entry; write [[files]] above it")
        } else {
            format!("{name:?} is not a setting; remove it, or write one of {}", known.join(", "))
        };
        Err(self.error(key.span(), problem))
    }

    fn list<T>(
        &self,
        table: &DeTable,
        key: &str,
        example: &str,
        item: fn(&Self, &Value) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Some(value) = table.get(key) else { return Ok(Vec::new()) };
        match value.get_ref() {
            DeValue::Array(items) => items.iter().map(|value| item(self, value)).collect(),
            _ => Err(self.error(value.span(), format!("{key} is not a list; write it with {example}"))),
        }
    }

    fn text<'v>(&self, value: &'v Value) -> Result<&'v str> {
        value.get_ref().as_str().ok_or_else(|| self.error(value.span(), "this is not a text; write one in quotes"))
    }

    fn parsed<T: FromStr<Err: Display>>(&self, value: &Value) -> Result<T> {
        self.text(value)?.parse().map_err(|cause| self.error(value.span(), cause))
    }

    fn threshold(&self, value: &Value) -> Result<f32> {
        let number = match value.get_ref() {
            DeValue::Float(number) => number.as_str().parse().ok(),
            DeValue::Integer(number) => number.as_str().parse().ok(),
            _ => None,
        };
        let problem = format!("the threshold is not a number from 0 to 1; write one such as {DEFAULT_THRESHOLD}");
        number.filter(|number| (0.0..=1.0).contains(number)).ok_or_else(|| self.error(value.span(), problem))
    }

    /// The absolute path of `path`, which `value` gives, once it is known to stay inside the project.
    fn inside(&self, path: &str, value: &Value) -> Result<PathBuf> {
        let real = self.root.resolve(path.trim_start_matches("./"));
        real.map(|real| self.root.path.join(real)).map_err(|problem| self.error(value.span(), problem))
    }

    fn file(&self, value: &Value) -> Result<PathBuf> {
        let text = self.text(value)?;
        let problem = format!("there is no file {text:?}; give the path of one, relative to {FILE_NAME}");
        Some(self.inside(text, value)?).filter(|path| path.is_file()).ok_or_else(|| self.error(value.span(), problem))
    }

    fn file_or_folder(&self, value: &Value) -> Result<PathBuf> {
        let text = self.text(value)?.trim_start_matches("./").trim_end_matches('/');
        let path = self.inside(text, value)?;
        if !path.exists() {
            let problem = format!("there is no file or folder {text:?}; give the path of one, relative to {FILE_NAME}");
            return Err(self.error(value.span(), problem));
        }
        let entries = WalkBuilder::new(&path).standard_filters(false).build().flatten();
        for link in entries.filter(|entry| entry.path_is_symlink()) {
            let names = link.path().strip_prefix(&path).into_iter().flatten().map(|name| name.to_string_lossy());
            self.inside(&format!("{text}/{}", Vec::from_iter(names).join("/")), value)?;
        }
        Ok(path)
    }

    fn base(&self, value: &Value) -> Result<Option<String>> {
        let text = match self.text(value)? {
            "none" => return Ok(None),
            name @ ("auto" | "best") => return Ok(Some(name.into())),
            text => text.trim_end_matches('/'),
        };
        let folder = self.inside(text, value)?;
        if let Ok(entries) = folder.read_dir() {
            for name in entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()) {
                if folder.join(&name).is_symlink() {
                    self.inside(&format!("{text}/{name}"), value)?;
                }
            }
            return Ok(Some(folder.to_string_lossy().into_owned()));
        }
        let is_plain = |name: &str| {
            !name.starts_with('.') && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        // An id that is also a path from the working directory would be taken for that path, wherever it leads.
        if text.split('/').count() <= 2 && text.split('/').all(is_plain) && !Path::new(text).exists() {
            return Ok(Some(text.to_owned()));
        }
        let remedy =
            "write \"auto\", \"best\", \"none\", an id such as \"google-t5/t5-small\", or a folder in the repository";
        Err(self.error(value.span(), format!("{text:?} is neither a hub id nor a folder; {remedy}")))
    }

    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_ends.partition_point(|&end| end < span.start)
    }

    fn error(&self, span: Range<usize>, problem: impl std::fmt::Display) -> Error {
        Error::at_line(&self.path, self.line(span), problem)
    }
}
