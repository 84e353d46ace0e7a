//! Texts with a label each: fastText's `__label__` lines, or a table.

use std::collections::HashSet;
use std::path::Path;

use lichen_core::{Error, Result};

use crate::read_lines;
use crate::table::{self, Layout, Parsed, Problem, Row};

const MARK: &str = "__label__";
const TEXT_NAMES: [&str; 7] = ["text", "sentence", "question", "review", "content", "message", "comment"];
const LABEL_NAMES: [&str; 7] = ["label", "class", "category", "sentiment", "intent", "topic", "target"];

/// A text with the label of its class.
pub struct Example {
    /// The text, without white space at its edges.
    pub text: String,
    /// The label, without fastText's `__label__`.
    pub label: String,
}

/// The names of a table's columns, where they are not among the usual ones.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// The heading of the column of texts.
    pub text: Option<String>,
    /// The heading of the column of labels.
    pub label: Option<String>,
}

/// Reads the examples of a file, which is taken for fastText's if its first line has a `__label__`.
pub fn read(path: &Path, columns: &Columns) -> Result<Vec<Example>> {
    let lines = read_lines(path)?;
    let first = lines.iter().find(|line| !line.trim().is_empty());
    let first = first.ok_or_else(|| Error::in_file(path, "it is empty; give a label and a text on each line"))?;
    let found = if first.split_whitespace().any(|word| word.starts_with(MARK)) {
        marked(&lines)
    } else {
        table(&lines.join("\n"), columns)
    };
    found.map_err(|(line, message)| Error::at_line(path, line, message))
}

/// A line without the fastText label at its start, if it has one.
pub fn unlabelled(line: &str) -> &str {
    line.trim_start().strip_prefix(MARK).map_or(line, |rest| rest.trim_start_matches(|c: char| !c.is_whitespace()))
}

fn example(line: usize, text: &str, label: &str) -> Parsed<Example> {
    match [text, label].map(str::trim) {
        ["", _] => Err((line, Problem::NoText)),
        [_, ""] => Err((line, Problem::NoLabel)),
        [text, label] => {
            Ok(Example { text: text.into(), label: label.split_whitespace().collect::<Vec<_>>().join(" ") })
        }
    }
}

fn marked(lines: &[String]) -> Parsed<Vec<Example>> {
    let read = |(number, line): (usize, &String)| {
        let (labels, words): (Vec<_>, Vec<_>) = line.split_whitespace().partition(|word| word.starts_with(MARK));
        if labels.len() > 1 {
            return Err((number, Problem::SeveralLabels));
        }
        example(number, &words.join(" "), labels.first().map_or("", |label| &label[MARK.len()..]))
    };
    (1..).zip(lines).filter(|line| !line.1.trim().is_empty()).map(read).collect()
}

fn table(content: &str, columns: &Columns) -> Parsed<Vec<Example>> {
    let separator = table::separator(content);
    let all = table::rows(content, separator)?;
    let find = |row: &Row, name: &Option<String>, usual: &[&str]| {
        let names = name.as_deref().map_or(usual.to_vec(), |name| vec![name.trim()]);
        names.into_iter().find_map(|name| row.1.iter().position(|cell| cell.to_lowercase() == name.to_lowercase()))
    };
    let places = |row: &Row| Some([find(row, &columns.text, &TEXT_NAMES)?, find(row, &columns.label, &LABEL_NAMES)?]);
    let Layout { skipped, width, columns } =
        table::header(&all, places).map_or_else(|| layout_without_header(&all, columns), Ok)?;
    let read = |(line, cells): &Row| {
        table::check_width(*line, cells, width, separator)?;
        let [text, label] = columns.map(|at| cells.get(at).map_or("", String::as_str));
        example(*line, text, label)
    };
    all[skipped..].iter().map(read).collect()
}

/// The layout of a table of two columns with no usual names, in which the label's column is the one that repeats
/// itself.
fn layout_without_header(rows: &[Row], columns: &Columns) -> Parsed<Layout> {
    let (line, cells) = rows.first().map_or((1, 0), |row| (row.0, row.1.len()));
    if cells != 2 || columns.text.is_some() || columns.label.is_some() {
        return Err((line, Problem::UnclearLabelColumns));
    }
    let column = |at: usize| rows.iter().filter_map(move |row| row.1.get(at));
    let variety = |at: usize| column(at).collect::<HashSet<_>>().into_iter().map(String::len).sum::<usize>();
    let label = usize::from(variety(1) < variety(0));
    let is_header =
        rows[0].1.iter().any(|cell| TEXT_NAMES.iter().chain(&LABEL_NAMES).any(|name| cell.eq_ignore_ascii_case(name)));
    let skipped = usize::from(is_header && column(label).filter(|&cell| *cell == rows[0].1[label]).count() == 1);
    Ok(Layout { skipped, width: 2, columns: [1 - label, label] })
}
