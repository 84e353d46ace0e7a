//! The formats of files to translate, and which of them a file's name stands for.

use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;

use lichen_core::{Error, Result};

use crate::input;

/// The format of a file to translate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// Translated line for line.
    Text,
    Po,
    Xliff,
    Android,
    /// XLIFF or Android's strings, whichever its root element says.
    Xml,
    Json,
    /// Flutter's JSON, in which an apostrophe never quotes.
    Arb,
    Html,
    Markdown,
}

/// What the end of a file's name says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Named {
    Format(FileFormat),
    /// A memory or a glossary, by a description such as "a TMX memory".
    Resource(&'static str),
    /// A format that has a structure of its own and no reader, by a description such as "YAML".
    Unsupported(&'static str),
    /// The name says nothing, as with a corpus's `test.en`.
    Nothing,
}

/// No ending here is a two-letter language code, since corpora are named `train.pl` and `dev.cs`. The one exception is
/// `ts`, which is Qt's far more often than Tsonga's.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("yml yaml", "YAML"),
    ("properties", "a Java properties file"),
    ("strings stringsdict xcstrings plist storyboard xib", "one of Apple's resource files"),
    ("ts", "a Qt translation file or TypeScript"),
    ("ftl", "a Fluent file"),
    ("resx resw resjson xaml wxl rc", "a Windows or .NET resource file"),
    ("csv tsv tab xls xlsx xlsm ods", "a table"),
    ("srt vtt ass ssa sbv sub lrc ttml dfxp", "a subtitle file"),
    ("doc docx ppt pptx odt odp odg rtf pdf epub idml", "an office document or a publication"),
    ("ini toml cfg conf desktop lang dtd neon isl nsh", "a file of keys and values"),
    ("json5 jsonl ndjson hjson webmanifest", "a variant of JSON"),
    ("php js mjs cjs jsx tsx vue svelte astro py rb java kt swift dart go rs c h cpp lua css sql rpy", "source code"),
    ("erb haml twig jinja j2 liquid hbs njk ejs jsp cshtml mustache tpl tmpl", "a template"),
    ("rst tex latex adoc asciidoc rmd qmd ipynb texi pod dita ditamap xhtml svg ui", "a document with markup"),
];

/// The ending that gives a file's format, which in `config.yml.dist` and `app.desktop.in` is not the last.
fn telling_extension(path: &Path) -> String {
    let extension = input::extension(path);
    match &*extension {
        "in" | "dist" | "bak" | "orig" | "example" | "sample" | "template" => {
            input::extension(&path.with_extension(""))
        }
        _ => extension.trim_end_matches('~').to_owned(),
    }
}

impl Named {
    pub fn of(path: &Path) -> Self {
        let extension = telling_extension(path);
        Self::Format(match &*extension {
            "txt" | "text" => FileFormat::Text,
            "po" | "pot" => FileFormat::Po,
            "xlf" | "xliff" | "sdlxliff" | "mqxliff" | "mxliff" => FileFormat::Xliff,
            "xml" => FileFormat::Xml,
            "json" | "jsonc" => FileFormat::Json,
            "arb" => FileFormat::Arb,
            "html" | "htm" => FileFormat::Html,
            "md" | "markdown" | "mdx" | "mdown" | "mkd" => FileFormat::Markdown,
            "tmx" => return Self::Resource("a TMX memory"),
            "tbx" => return Self::Resource("a TBX glossary"),
            "mo" | "gmo" => return Self::Resource("a compiled MO catalogue"),
            _ => {
                let row = UNSUPPORTED.iter().find(|(endings, _)| endings.split(' ').any(|one| one == extension));
                return row.map_or(Self::Nothing, |(_, description)| Self::Unsupported(description));
            }
        })
    }

    /// Such as "a PO catalogue". `None` for a name that any text may have.
    pub fn description(self) -> Option<String> {
        match self {
            Self::Format(FileFormat::Text) | Self::Nothing => None,
            Self::Format(format) => Some(format.to_string()),
            Self::Resource(description) | Self::Unsupported(description) => Some(description.to_owned()),
        }
    }
}

impl FileFormat {
    /// Each format under the name that `--format` takes.
    pub const NAMES: [(&str, Self); 8] = [
        ("text", Self::Text),
        ("po", Self::Po),
        ("xliff", Self::Xliff),
        ("android", Self::Android),
        ("json", Self::Json),
        ("arb", Self::Arb),
        ("html", Self::Html),
        ("markdown", Self::Markdown),
    ];

    /// The format that a file's name stands for, if it names one that has a reader.
    pub fn named_by(path: &Path) -> Option<Self> {
        if let Named::Format(format) = Named::of(path) { Some(format) } else { None }
    }

    /// The format that a file's name stands for, which is plain text if the name says nothing. A format that has no
    /// reader is an error, because translating it as text would translate its keys and its syntax too.
    pub fn of_path(path: &Path) -> Result<Self> {
        let problem = match Named::of(path) {
            Named::Format(format) => return Ok(format),
            Named::Nothing => return Ok(Self::Text),
            Named::Resource(description) => match &*telling_extension(path) {
                "tmx" => format!("this is {description}; give it with --memory"),
                "tbx" => format!("this is {description}; give it with --glossary"),
                _ => format!("this is {description}; turn it into a PO file with msgunfmt"),
            },
            Named::Unsupported(description) => format!(
                "by its name .{} this is {description}, a kind of file that is not translated; convert it to PO or \
                 XLIFF, or add --format text if it holds nothing but lines of text",
                telling_extension(path)
            ),
        };
        Err(Error::in_file(path, problem))
    }

    /// Whether its texts have keys, so that an existing translation can be brought up to date.
    pub fn has_keys(self) -> bool {
        !matches!(self, Self::Text | Self::Html | Self::Markdown)
    }

    /// Whether one file holds both the source and its translation.
    pub fn is_bilingual(self) -> bool {
        matches!(self, Self::Po | Self::Xliff)
    }

    /// Whether a file of this format may have a name that stands for `named`.
    pub(crate) fn may_be_named(self, named: Self) -> bool {
        self == named
            || matches!(
                (self, named),
                (Self::Xliff | Self::Android, Self::Xml) | (Self::Json, Self::Arb) | (Self::Arb, Self::Json)
            )
    }
}

impl FromStr for FileFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|&(_, format)| format).ok_or_else(|| {
            let names = Self::NAMES.map(|(known, _)| known).join(", ");
            Error::new(format_args!("{name:?} is not a format; give one of {names}"))
        })
    }
}

impl Display for FileFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Text => "plain text",
            Self::Po => "a PO catalogue",
            Self::Xliff => "XLIFF",
            Self::Android => "an Android strings file",
            Self::Xml => "XML",
            Self::Json => "JSON",
            Self::Arb => "an ARB file",
            Self::Html => "an HTML page",
            Self::Markdown => "a Markdown page",
        })
    }
}
