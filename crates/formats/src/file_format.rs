//! The formats of files to translate, and which of them a file's name stands for.

use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;

use lichen_core::{Error, Result};

use crate::document::{Filter, FormatKind, Typesetter};
use crate::filters::{FILTERS, TYPESETTERS};
use crate::xml::Xml;
use crate::{Document, Input, input};

/// The format of a file to translate. It holds the name under which the format's filter is registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileFormat(&'static str);

/// What the end of a file's name says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Named {
    Format(FileFormat),
    /// A memory or a glossary, by a description such as "a TMX memory".
    Resource(&'static str),
    /// A format that has a structure of its own and no reader, by a description such as "a template".
    Unsupported(&'static str),
    /// The name says nothing, as with a corpus's `test.en`.
    Nothing,
}

/// The endings that are refused unless the registry has a format for them, with what such a file is.
///
/// No ending here is a two-letter language code, since corpora are named `train.pl` and `dev.cs`.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("plist storyboard xib", "one of Apple's resource files"),
    ("resjson xaml wxl rc", "a Windows or .NET resource file"),
    ("tab xls xlsx xlsm ods", "a table"),
    ("ass ssa sbv sub lrc ttml dfxp", OTHER_SUBTITLES),
    ("doc docm dot dotx ppt pptm pps ppsx potx ott fodt odp rtf", OTHER_OFFICE),
    ("odg pdf epub idml", "a drawing or a publication"),
    ("ini toml cfg conf desktop lang dtd neon isl nsh", "a file of keys and values"),
    ("json5 jsonl ndjson hjson webmanifest", "a variant of JSON"),
    ("php js mjs cjs jsx tsx vue svelte astro py rb java kt swift dart go rs c h cpp lua css sql rpy", "source code"),
    ("erb haml twig jinja j2 liquid hbs njk ejs jsp cshtml mustache tpl tmpl", "a template"),
    ("rst tex latex adoc asciidoc rmd qmd ipynb texi pod dita ditamap xhtml svg ui", "a document with markup"),
];

const OTHER_SUBTITLES: &str = "a subtitle file other than SRT and WebVTT";
const OTHER_OFFICE: &str = "an office document other than DOCX, PPTX and ODT";

/// The ending that gives a file's format, which in `config.yml.dist` and `app.desktop.in` is not the last.
fn format_extension(path: &Path) -> String {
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
        let extension = format_extension(path);
        let has_ending = |format: &FileFormat| format.filter().properties().endings.contains(&&*extension);
        if let Some(format) = FileFormat::all().find(has_ending) {
            return Self::Format(format);
        }
        match &*extension {
            "tmx" => Self::Resource("a TMX memory"),
            "tbx" => Self::Resource("a TBX glossary"),
            "mo" | "gmo" => Self::Resource("a compiled MO catalogue"),
            _ => {
                let row = UNSUPPORTED.iter().find(|(endings, _)| endings.split(' ').any(|one| one == extension));
                row.map_or(Self::Nothing, |(_, description)| Self::Unsupported(description))
            }
        }
    }

    /// What such a file is, as in "a PO catalogue". `None` for a name that any text may have.
    pub fn description(self) -> Option<String> {
        match self {
            Self::Format(FileFormat::TEXT) | Self::Nothing => None,
            Self::Format(format) => Some(format.to_string()),
            Self::Resource(description) | Self::Unsupported(description) => Some(description.to_owned()),
        }
    }
}

impl FileFormat {
    /// Plain text, which is translated line for line.
    pub const TEXT: Self = Self("text");
    /// A gettext catalogue or template.
    pub const PO: Self = Self("po");
    /// An HTML page.
    pub const HTML: Self = Self("html");
    pub(crate) const TABLE: Self = Self("csv");
    const ANY_XML: Self = Self("xml");

    fn all() -> impl Iterator<Item = Self> {
        FILTERS.iter().map(|&filter| Self::of_filter(filter))
    }

    /// The formats that a user may ask for by name.
    fn named() -> impl Iterator<Item = Self> {
        Self::all().filter(|&format| format != Self::ANY_XML)
    }

    /// The names that `--format` takes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::named().map(|format| format.0)
    }

    /// The endings of the names of all the files that have a reader, without their dots.
    pub fn endings() -> impl Iterator<Item = &'static str> {
        FILTERS.iter().flat_map(|filter| filter.properties().endings).copied()
    }

    /// The format that a file's name stands for, if it names one that has a reader.
    pub fn of_ending(path: &Path) -> Option<Self> {
        if let Named::Format(format) = Named::of(path) { Some(format) } else { None }
    }

    /// The [format that a file's name stands for](Self::of_ending), if a project or a memory may have such a file.
    /// Subtitles and office documents are only ever translated whole, so they have none.
    pub fn named_by(path: &Path) -> Option<Self> {
        Self::of_ending(path).filter(|format| format.typesetter().is_none())
    }

    /// The format that a file's name stands for, which is plain text if the name says nothing. A format that has no
    /// reader is an error, because translating it as text would translate its keys and its syntax too.
    pub fn of_path(path: &Path) -> Result<Self> {
        let problem = match Named::of(path) {
            Named::Format(format) => return Ok(format),
            Named::Nothing => return Ok(Self::TEXT),
            Named::Resource(description) => match &*format_extension(path) {
                "tmx" => format!("this is {description}; give it with --memory"),
                "tbx" => format!("this is {description}; give it with --glossary"),
                _ => format!("this is {description}; turn it into a PO file with msgunfmt"),
            },
            Named::Unsupported(description @ (OTHER_SUBTITLES | OTHER_OFFICE)) => {
                format!("by its name .{} this is {description}; save it as one of those", format_extension(path))
            }
            Named::Unsupported(description) => format!(
                "by its name .{} this is {description}, a kind of file that is not translated; convert it to PO or \
                 XLIFF, or add --format text if it holds nothing but lines of text",
                format_extension(path)
            ),
        };
        Err(Error::in_file(path, problem))
    }

    /// Whether the format's texts have keys, so that an existing translation can be brought up to date.
    pub fn has_keys(self) -> bool {
        matches!(self.kind(), FormatKind::Strings | FormatKind::Bilingual)
    }

    /// Whether one file holds both the source and its translation.
    pub fn is_bilingual(self) -> bool {
        self.kind() == FormatKind::Bilingual
    }

    /// Whether the format's files are not text, as office documents are not.
    pub fn is_binary(self) -> bool {
        self.typesetter().is_some_and(|typesetter| typesetter.parts().is_some())
    }

    /// Reads and checks a file of this format, which must be neither plain text nor PO.
    pub fn read_document(self, input: Input) -> Result<Document> {
        if let Some(typesetter) = self.typesetter() {
            return Document::read_typeset(input, typesetter);
        }
        Document::read(input, self.filter(), |text| self.by_root(input.name(), text).map(Self::filter))
    }

    /// For XML, the format that the root element stands for. That must be this one, unless this is any XML.
    fn by_root(self, path: &Path, text: &str) -> Result<Self> {
        if self.xml_root().is_none() {
            return Ok(self);
        }
        let root = Xml::of_text(path, text).root()?;
        let name = root.local_name();
        let problem = match Self::named().find(|format| format.xml_root() == Some(name)) {
            Some(format) if format.may_be_named(self) => return Ok(format),
            Some(format) => format!("this is {format}, where {self} was expected; check the names of the files"),
            None if name == "tmx" => return Err(Error::in_file(path, "this is a memory; give it with --memory")),
            None => match self.xml_root().filter(|_| self != Self::ANY_XML) {
                Some(expected) => format!("its root is <{name}>, where {self} has <{expected}>; convert it to XLIFF"),
                None => format!("its root is <{name}>, and no such XML is translated; convert it to XLIFF"),
            },
        };
        Err(Error::at_line(path, root.line, problem))
    }

    /// Whether a file of this format may have a name that stands for `named`.
    pub(crate) fn may_be_named(self, named: Self) -> bool {
        self == named
            || named == Self::ANY_XML && self.xml_root().is_some()
            || matches!((self.0, named.0), ("json", "arb") | ("arb", "json"))
    }

    pub(crate) fn of_filter(filter: &dyn Filter) -> Self {
        Self(filter.properties().name)
    }

    pub(crate) fn kind(self) -> FormatKind {
        self.filter().properties().kind
    }

    fn xml_root(self) -> Option<&'static str> {
        self.filter().properties().xml_root
    }

    fn typesetter(self) -> Option<&'static dyn Typesetter> {
        TYPESETTERS.iter().copied().find(|&typesetter| Self::of_filter(typesetter) == self)
    }

    fn filter(self) -> &'static dyn Filter {
        *FILTERS.iter().find(|&&filter| Self::of_filter(filter) == self).expect("a registered format")
    }
}

impl FromStr for FileFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::names().find(|known| known.eq_ignore_ascii_case(name)).map(Self).ok_or_else(|| {
            let names = Vec::from_iter(Self::names()).join(", ");
            Error::new(format_args!("{name:?} is not a format; give one of {names}"))
        })
    }
}

impl Display for FileFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.filter().properties().description)
    }
}

#[test]
fn each_registered_format_has_a_name_and_endings_of_its_own() {
    for (place, filter) in FILTERS.iter().enumerate() {
        let format = FileFormat::of_filter(*filter);
        assert_eq!(FileFormat::all().position(|other| other == format), Some(place));
        for ending in filter.properties().endings {
            assert_eq!(FileFormat::of_ending(Path::new(&format!("a.{ending}"))), Some(format));
        }
    }
}

#[test]
fn xml_is_known_by_its_root() {
    let read = |format: FileFormat, text: &str| {
        let document = format.read_document(Input::Bytes { name: "a.xml", bytes: text.as_bytes() });
        document.map_or_else(|error| error.to_string(), |document| document.filter.properties().name.to_owned())
    };
    assert_eq!(read(FileFormat::ANY_XML, "<resources/>"), "android");
    assert_eq!(
        read(FileFormat("xliff"), "<resources/>"),
        "a.xml:1: this is an Android strings file, where XLIFF was expected; check the names of the files"
    );
    assert!(read(FileFormat::ANY_XML, "<a/>").contains("its root is <a>, and no such XML is translated"));
    assert!(read(FileFormat("xliff"), "<a/>").contains("its root is <a>, where XLIFF has <xliff>"));
}
