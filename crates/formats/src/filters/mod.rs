//! The registry of the formats of files to translate.
//!
//! To add a format, implement [`Filter`] in a new file in this folder, and name it below twice: as a module, and in
//! [`FILTERS`]. `tests.rs` has a small example. A filter that is also a [`Typesetter`] goes in [`TYPESETTERS`] too.

mod android;
mod apple_strings;
mod csv;
mod fluent;
mod html;
mod json;
mod line_entries;
mod markdown;
mod office;
mod page;
mod properties;
mod qt;
mod resx;
mod stringsdict;
mod subtitles;
#[cfg(test)]
mod tests;
mod xcstrings;
mod xliff;
mod yaml;

use crate::document::{Filter, FormatKind, Properties, Typesetter};

/// Every format, in the order in which `--format` lists them. If two share an ending, the first has it.
pub(crate) const FILTERS: &[&dyn Filter] = &[
    &TEXT,
    &PO,
    &xliff::Xliff,
    &android::Android,
    &json::Json::Plain,
    &json::Json::Arb,
    &apple_strings::AppleStrings,
    &stringsdict::Stringsdict,
    &xcstrings::Xcstrings,
    &properties::JavaProperties,
    &yaml::Yaml,
    &qt::Qt,
    &fluent::Fluent,
    &resx::Resx,
    &csv::Csv,
    &html::Html,
    &markdown::Markdown,
    &subtitles::Subtitles::Srt,
    &subtitles::Subtitles::WebVtt,
    &office::Office::Docx,
    &office::Office::Pptx,
    &office::Office::Odt,
    #[cfg(test)]
    &tests::KeyValue,
    &ANY_XML,
];

/// The formats among [`FILTERS`] that lay out their drafts themselves.
pub(crate) const TYPESETTERS: &[&dyn Typesetter] = &[
    &subtitles::Subtitles::Srt,
    &subtitles::Subtitles::WebVtt,
    &office::Office::Docx,
    &office::Office::Pptx,
    &office::Office::Odt,
];

/// Plain text, which is read as [`Lines`](crate::Lines).
const TEXT: Properties = Properties {
    name: "text",
    endings: &["txt", "text"],
    description: "plain text",
    kind: FormatKind::Lines,
    xml_root: None,
};

/// Gettext's format, which is read as a [`Catalogue`](crate::Catalogue).
const PO: Properties = Properties {
    name: "po",
    endings: &["po", "pot"],
    description: "a PO catalogue",
    kind: FormatKind::Bilingual,
    xml_root: None,
};

/// A file named `.xml`, until its root element says which of the formats above it has.
const ANY_XML: Properties =
    Properties { name: "xml", endings: &["xml"], description: "XML", kind: FormatKind::Strings, xml_root: Some("") };
