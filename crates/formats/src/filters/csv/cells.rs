//! The cells of a table with their places in its text, and how a draft is written in one.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::codes::Part;
use crate::document::{Plan, Syntax, icu};

/// The characters that make a spreadsheet take a cell for a formula. Excel in Japanese takes the wide ones too.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// How a table parts and quotes its cells.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: char,
    /// Whether quotation marks quote. In some TSV they are text.
    pub quotes: bool,
}

pub(super) struct Row {
    /// The row's cells, of which there is at least one.
    pub cells: Vec<Cell>,
}

pub(super) struct Cell {
    /// The cell's place, with any quotation marks.
    pub span: Range<usize>,
    pub text: String,
    pub is_quoted: bool,
}

/// How the drafts of one source cell are written.
pub(super) struct Spelling {
    /// Whether quotation marks go round the cell whatever it holds.
    is_quoted: bool,
    /// The escapes of the passage that the cell begins with.
    outermost: Syntax,
    /// The escapes of the branches of an ICU message.
    pub inside: Syntax,
}

impl Row {
    pub fn start(&self) -> usize {
        self.cells[0].span.start
    }

    pub fn end(&self) -> usize {
        self.cells[self.cells.len() - 1].span.end
    }

    /// The text in a column, unless it is blank.
    pub fn text(&self, column: Option<usize>) -> Option<&str> {
        Some(&*self.cells.get(column?)?.text).filter(|text| !text.trim().is_empty())
    }
}

impl Dialect {
    /// The first `most` rows of a table. An empty line is no row.
    pub fn rows(self, text: &str, most: usize) -> Vec<Row> {
        let mut reader = ReaderBuilder::new().delimiter(self.separator as u8).quoting(self.quotes).build();
        let mut buffer = [0; 1024];
        let mut rows = Vec::new();
        let mut cells = Vec::new();
        let mut value = Vec::new();
        let mut start = 0;
        let mut at = 0;
        while rows.len() < most {
            let rest = &text.as_bytes()[at..];
            let (result, read, written) = reader.read_field(rest, &mut buffer);
            at += read;
            value.extend_from_slice(&buffer[..written]);
            let record_end = match result {
                ReadFieldResult::Field { record_end } => record_end,
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
                ReadFieldResult::End => break,
            };
            // What was read has the line ends before the cell, and the separator or the line end after it.
            let end = at - usize::from(!rest.is_empty());
            let raw = text[start..end].trim_start_matches(['\r', '\n']);
            let content = String::from_utf8_lossy(&value).replace("\r\n", "\n");
            let unguarded = content.strip_prefix(' ').filter(|rest| is_formula(rest)).map(str::to_owned);
            let is_quoted = self.quotes && raw.starts_with('"');
            cells.push(Cell { span: end - raw.len()..end, text: unguarded.unwrap_or(content), is_quoted });
            rows.extend(record_end.then(|| Row { cells: std::mem::take(&mut cells) }));
            value.clear();
            start = at;
        }
        rows
    }

    /// A text as a cell, which is quoted only if it must be.
    pub fn cell(self, text: &str) -> String {
        if !self.quotes {
            return on_one_line(text);
        }
        // Many readers of TSV know no quoting, so a mark inside a cell is left as it is.
        let has_mark = if self.separator == '\t' { text.starts_with('"') } else { text.contains('"') };
        let needs_quotes = has_mark || text.contains([self.separator, '\r', '\n']);
        if needs_quotes { format!("\"{}\"", doubled(text)) } else { text.to_owned() }
    }
}

impl Spelling {
    pub fn of(dialect: Dialect, source: &Cell) -> Self {
        // An ICU message is written a stretch at a time, so its quoting must be settled before its draft is known.
        let is_icu = icu::is_icu(&source.text);
        let is_quoted = source.is_quoted || is_icu && dialect.separator != '\t';
        let outermost: fn(&str) -> String = match dialect.separator {
            _ if is_quoted => |text| doubled(&guarded(text)),
            _ if is_icu || !dialect.quotes => unquoted,
            ',' => draft::<','>,
            ';' => draft::<';'>,
            '|' => draft::<'|'>,
            _ => draft::<'\t'>,
        };
        let inside = if is_quoted { doubled } else { on_one_line };
        Self { is_quoted, outermost: Syntax::Custom(outermost), inside: Syntax::Custom(inside) }
    }

    /// The cell for a draft, whose passages were planned with the escapes [`Spelling::inside`].
    pub fn cell(&self, plan: &mut Plan, draft: Vec<Part>) -> Vec<Part> {
        if let Some(&Part::Draft(number)) = draft.first() {
            plan.passages[number].info.syntax = self.outermost;
        }
        let quote = Vec::from_iter(self.is_quoted.then(|| Part::Written("\"".into())));
        [quote.clone(), draft, quote].concat()
    }
}

fn draft<const SEPARATOR: char>(text: &str) -> String {
    match is_formula(text) && SEPARATOR != '\t' {
        // Spreadsheets may trim a cell that is not quoted.
        true => format!("\"{}\"", doubled(&guarded(text))),
        false => Dialect { separator: SEPARATOR, quotes: true }.cell(&guarded(text)),
    }
}

/// A draft for a cell that cannot be quoted, and so must not begin as if it were.
fn unquoted(text: &str) -> String {
    let text = guarded(&on_one_line(text));
    if text.starts_with('"') { format!(" {text}") } else { text }
}

/// A text with a space before it if it would be a formula. The usual apostrophe would show in the app.
fn guarded(text: &str) -> String {
    if is_formula(text) { format!(" {text}") } else { text.to_owned() }
}

fn is_formula(text: &str) -> bool {
    text.trim_start_matches(['\t', '\r', '\n']).starts_with(FORMULA_STARTS)
}

fn doubled(text: &str) -> String {
    text.replace('"', "\"\"")
}

fn on_one_line(text: &str) -> String {
    text.replace(['\t', '\r', '\n'], " ")
}
