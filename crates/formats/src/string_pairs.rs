//! Strings with what each is to become, as a table.

use std::path::Path;

use lichen_core::{Error, Result};

use crate::read_lines;
use crate::table::{self, FIRST_ROWS, Parsed, Problem, Row};

/// Headings come in pairs, since any one of them is also a word that a list may hold.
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

/// Each pair with its line.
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
    let header =
        rows.iter().take(FIRST_ROWS).enumerate().find_map(|(at, row)| Some((at + 1, row.1.len(), places(row)?)));
    let (skipped, width, columns) = header.unwrap_or((0, 2, [0, 1]));
    let pair = |(line, cells): &Row| {
        if header.is_none() && cells.iter().skip(2).any(|cell| !cell.is_empty()) {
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
