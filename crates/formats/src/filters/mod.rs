//! The registry of the formats of files to translate.
//!
//! To add a format, implement [`Filter`] in a new file in this folder, and name it below twice: as a module, and in
//! [`FILTERS`]. `key_value.rs` is a small example.

mod android;
mod html;
mod json;
#[cfg(test)]
mod key_value;
mod markdown;
mod page;
mod xliff;

use crate::document::filter::{Filter, Kind, Properties};

/// Every format, in the order in which `--format` lists them. If two share an ending, the first has it.
pub(crate) const FILTERS: &[&dyn Filter] = &[
    &TEXT,
    &PO,
    &xliff::Xliff,
    &android::Android,
    &json::Json::Plain,
    &json::Json::Arb,
    &html::Html,
    &markdown::Markdown,
    #[cfg(test)]
    &key_value::KeyValue,
    &ANY_XML,
];

/// Plain text, which is read as [`Lines`](crate::Lines).
const TEXT: Properties = Properties {
    name: "text",
    endings: &["txt", "text"],
    description: "plain text",
    kind: Kind::Lines,
    xml_root: None,
};

/// Gettext's format, which is read as a [`Catalogue`](crate::Catalogue).
const PO: Properties = Properties {
    name: "po",
    endings: &["po", "pot"],
    description: "a PO catalogue",
    kind: Kind::Bilingual,
    xml_root: None,
};

/// A file named `.xml`, until its root element says which of the formats above it has.
const ANY_XML: Properties =
    Properties { name: "xml", endings: &["xml"], description: "XML", kind: Kind::Strings, xml_root: Some("") };
