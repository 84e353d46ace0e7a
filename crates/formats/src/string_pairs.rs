//! Strings with what each is to become, as a table.

use std::path::Path;

use lichen_core::{Error, Result};

use crate::read_lines;
use crate::table::{self, Layout, Parsed, Problem, Row};

/// The headings of the input's and the output's columns. They come in pairs, since any one of them is also a word that
/// a list may hold.
const HEADINGS: [[&str; 2]; 8] = [
    ["input", "output"],
    ["source", "target"],
    ["word", "pronunciation"],
    ["word", "phonemes"],
    ["word", "transliteration"],
    ["word", "lemma"],
    ["form", "lemma"],
    ["graphemes", "phonemes"],
];

/// Reads each input with its output, after the number of their line.
pub fn read(path: &Path) -> Result<Vec<(usize, [String; 2])>> {
    let pairs = parse(&read_lines(path)?.join("\n")).map_err(|(line, problem)| Error::at_line(path, line, problem))?;
    if pairs.is_empty() {
        return Err(Error::in_file(path, "it has no pairs; give an input, a tab and its output on each line"));
    }
    Ok(pairs)
}

fn parse(content: &str) -> Parsed<Vec<(usize, [String; 2])>> {
    let separator = table::separator(content);
    let rows = table::rows(content, separator)?;
    let places = |(_, cells): &Row| {
        let find = |name: &str| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        HEADINGS.iter().find_map(|[input, output]| Some([find(input)?, find(output)?]))
    };
    let header = table::header(&rows, places);
    let has_header = header.is_some();
    let Layout { skipped, width, columns } = header.unwrap_or(Layout { skipped: 0, width: 2, columns: [0, 1] });
    let pair = |(line, cells): &Row| {
        if !has_header && cells.iter().skip(2).any(|cell| !cell.is_empty()) {
            return Err((*line, Problem::UnclearStringColumns(cells.len())));
        }
        table::check_width(*line, cells, width, separator)?;
        match columns.map(|at| cells.get(at).map_or("", String::as_str)) {
            ["", _] => Err((*line, Problem::NoInput)),
            [_, ""] => Err((*line, Problem::NoOutput)),
            both => Ok((*line, both.map(str::to_owned))),
        }
    };
    rows[skipped..].iter().map(pair).collect()
}
