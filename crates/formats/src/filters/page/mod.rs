//! What the filters for HTML and Markdown pages share: prose, front matter, site generators' syntax, and units.

pub(super) mod anchors;
pub(super) mod arguments;
mod attributes;
pub(super) mod forms;
pub(super) mod front_matter;
pub(super) mod generator;
pub(super) mod masks;
pub(super) mod prose;
pub(super) mod structure;
pub(super) mod tags;
pub(super) mod templates;
pub(super) mod units;
pub(super) mod walker;

use regex::Regex;

/// Compiles a regular expression that is written in the source.
pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// A text with one space for each run of white space, and none at its edges, as a browser shows it.
pub(super) fn collapsed(text: &str) -> String {
    Vec::from_iter(text.split_ascii_whitespace()).join(" ")
}
