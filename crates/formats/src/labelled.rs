//! Texts with a label each: fastText's `__label__` lines, or a table.

use std::collections::HashSet;
use std::path::Path;

use lichen_core::{Error, Result};

use crate::read_lines;

const MARK: &str = "__label__";
const TEXT_NAMES: [&str; 7] = ["text", "sentence", "question", "review", "content", "message", "comment"];
const LABEL_NAMES: [&str; 7] = ["label", "class", "category", "sentiment", "intent", "topic", "target"];
/// The rows in which a header is sought, and by which the separator is known.
const FIRST_ROWS: usize = 20;

pub struct Example {
    pub text: String,
    pub label: String,
}

/// The names of a table's columns, where they are not among the usual ones.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub text: Option<String>,
    pub label: Option<String>,
}

/// Its line, and its cells.
type Row = (usize, Vec<String>);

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

type Parsed<T> = std::result::Result<T, (usize, String)>;

fn example(line: usize, text: &str, label: &str) -> Parsed<Example> {
    match [text, label].map(str::trim) {
        ["", _] => Err((line, "this label has no text; add one, or remove the line".into())),
        [_, ""] => Err((line, "this text has no label; add one, or remove the line".into())),
        [text, label] => {
            Ok(Example { text: text.into(), label: label.split_whitespace().collect::<Vec<_>>().join(" ") })
        }
    }
}

fn marked(lines: &[String]) -> Parsed<Vec<Example>> {
    let read = |(number, line): (usize, &String)| {
        let (labels, words): (Vec<_>, Vec<_>) = line.split_whitespace().partition(|word| word.starts_with(MARK));
        if labels.len() > 1 {
            return Err((number, "this text has several labels; give each text one".into()));
        }
        example(number, &words.join(" "), labels.first().map_or("", |label| &label[MARK.len()..]))
    };
    (1..).zip(lines).filter(|line| !line.1.trim().is_empty()).map(read).collect()
}

fn rows(content: &str, separator: u8, quoting: bool) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .quoting(quoting)
        .from_reader(content.as_bytes());
    let rows = reader.into_records().flatten().map(|record| {
        // The library counts from where it began to look, before any blank lines.
        let line = record.position().map_or(0, |at| {
            at.line() as usize + content[at.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count()
        });
        (line, record.iter().map(|cell| cell.trim().to_owned()).collect::<Vec<_>>())
    });
    rows.filter(|row| row.1.iter().any(|cell| !cell.is_empty()))
}

fn table(content: &str, columns: &Columns) -> Parsed<Vec<Example>> {
    // The separator that most often gives the same number of cells. The last wins a tie.
    let fit = |&separator: &u8| {
        let widths: Vec<usize> =
            rows(content, separator, separator != b'\t').take(FIRST_ROWS).map(|row| row.1.len()).collect();
        widths
            .iter()
            .filter(|&&width| width > 1)
            .map(|width| widths.iter().filter(|&other| other == width).count())
            .max()
    };
    let separator = [b',', b';', b'\t'].into_iter().max_by_key(fit).unwrap_or(b',');
    // In TSV a quotation mark is text, unless the file is just as a spreadsheet would have quoted it.
    let is_quoted = |row: &Row| {
        row.1
            .iter()
            .filter(|cell| cell.contains('"'))
            .all(|cell| cell.starts_with('"') && cell.matches('"').count() % 2 == 0 && cell.ends_with('"'))
    };
    let quoting = separator != b'\t' || rows(content, separator, false).all(|row| is_quoted(&row));
    // No line has a NUL, so this last row stands alone unless an open quotation swallows it.
    let mut all: Vec<Row> = rows(&format!("{content}\n\0"), separator, quoting).collect();
    if let Some((line, _)) = all.pop().filter(|row| row.1 != ["\0"]) {
        return Err((
            line,
            "a quotation mark opens here and never closes; close it, and double any inside a text".into(),
        ));
    }

    let find = |row: &Row, name: &Option<String>, usual: &[&str]| {
        let names = name.as_deref().map_or(usual.to_vec(), |name| vec![name.trim()]);
        names.into_iter().find_map(|name| row.1.iter().position(|cell| cell.to_lowercase() == name.to_lowercase()))
    };
    let places = |row: &Row| find(row, &columns.text, &TEXT_NAMES).zip(find(row, &columns.label, &LABEL_NAMES));
    let header =
        all.iter().take(FIRST_ROWS).enumerate().find_map(|(at, row)| Some((at + 1, row.1.len(), places(row)?)));
    let (skipped, width, (text, label)) = header.map_or_else(|| headless(&all, columns), Ok)?;
    let read = |(line, cells): &Row| {
        if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let (found, separator) = (cells.len(), char::from(separator).escape_default());
            return Err((
                *line,
                format!(
                    "this row has {found} cells, and the table {width}; put a text that holds \"{separator}\" in quotation marks"
                ),
            ));
        }
        let [text, label] = [text, label].map(|at| cells.get(at).map_or("", String::as_str));
        example(*line, text, label)
    };
    all[skipped..].iter().map(read).collect()
}

/// Of two columns with no usual names, the label's is the one that repeats itself. Returns the rows to skip, the width,
/// and the places of the text and the label.
fn headless(rows: &[Row], columns: &Columns) -> Parsed<(usize, usize, (usize, usize))> {
    let (line, cells) = rows.first().map_or((1, 0), |row| (row.0, row.1.len()));
    if cells != 2 || columns.text.is_some() || columns.label.is_some() {
        let remedy = "head them \"text\" and \"label\", or name them with --text-column and --label-column";
        return Err((line, format!("cannot tell which columns hold the text and the label; {remedy}")));
    }
    let column = |at: usize| rows.iter().filter_map(move |row| row.1.get(at));
    let variety = |at: usize| column(at).collect::<HashSet<_>>().into_iter().map(String::len).sum::<usize>();
    let label = usize::from(variety(1) < variety(0));
    let is_header =
        rows[0].1.iter().any(|cell| TEXT_NAMES.iter().chain(&LABEL_NAMES).any(|name| cell.eq_ignore_ascii_case(name)));
    Ok((
        usize::from(is_header && column(label).filter(|&cell| *cell == rows[0].1[label]).count() == 1),
        2,
        (1 - label, label),
    ))
}
