//! Rows of text with commas, semicolons or tabs between their cells.

/// The rows in which a header is sought, and by which the separator is known.
pub(crate) const FIRST_ROWS: usize = 20;

/// A row's line in its file, and its cells.
pub(crate) type Row = (usize, Vec<String>);
/// A result whose error is a line and what is wrong there.
pub(crate) type Parsed<T> = Result<T, (usize, Problem)>;

/// What is wrong with a row of a table of pairs, labels or strings.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("a quotation mark opens here and never closes; close it, and double any inside a text")]
    OpenQuotation,
    #[error(
        "this row has {found} cells, and the table {width}; put a text that holds \"{separator}\" in quotation marks"
    )]
    TooWide { found: usize, width: usize, separator: std::char::EscapeDefault },
    #[error("two columns are headed \"{0}\"; rename the one to leave out")]
    SameHeading(String),
    #[error("this label has no text; add one, or remove the line")]
    NoText,
    #[error("this text has no label; add one, or remove the line")]
    NoLabel,
    #[error("this text has several labels; give each text one")]
    SeveralLabels,
    #[error(
        "cannot tell which columns hold the text and the label; head them \"text\" and \"label\", or name them with \
         --text-column and --label-column"
    )]
    UnclearLabelColumns,
    #[error("this output has no input; add one, or remove the line")]
    NoInput,
    #[error("this input has no output; put a tab between the two, or remove the line")]
    NoOutput,
    #[error("this row has {0} cells; give just an input and an output, or head those columns \"input\" and \"output\"")]
    UnclearStringColumns(usize),
}

/// The separator that most often gives the first rows the same number of cells. The last wins a tie.
pub(crate) fn separator(content: &str) -> u8 {
    let fit = |&separator: &u8| {
        let widths: Vec<usize> =
            records(content, separator, separator != b'\t').take(FIRST_ROWS).map(|row| row.1.len()).collect();
        widths
            .iter()
            .filter(|&&width| width > 1)
            .map(|width| widths.iter().filter(|&other| other == width).count())
            .max()
    };
    [b',', b';', b'\t'].into_iter().max_by_key(fit).unwrap_or(b',')
}

/// The rows that are not blank, with their cells trimmed. `content` has LF line ends.
pub(crate) fn rows(content: &str, separator: u8) -> Parsed<Vec<Row>> {
    // In TSV a quotation mark is text, unless the file is just as a spreadsheet would have quoted it.
    let quoting = separator != b'\t' || misquoted(content, separator).is_none();
    // No line has a NUL, so this last row stands alone unless an open quotation swallows it.
    let mut all: Vec<Row> = records(&format!("{content}\n\0"), separator, quoting).collect();
    match all.pop().filter(|row| row.1 != ["\0"]) {
        Some((line, _)) => Err((line, Problem::OpenQuotation)),
        None => Ok(all),
    }
}

/// Where the first cell starts that opens with a quotation mark and does not end with its partner. The library reads on
/// past such a cell, and loses the marks.
pub(crate) fn misquoted(content: &str, separator: u8) -> Option<usize> {
    let ends = [char::from(separator), '\n'];
    let mut rest = content;
    loop {
        let start = content.len() - rest.len();
        if rest.starts_with('"') {
            // A doubled mark reads as one quotation that ends and another that opens.
            while let Some(inside) = rest.strip_prefix('"') {
                let Some((_, after)) = inside.split_once('"') else { return Some(start) };
                rest = after;
            }
            if rest.trim_start_matches(' ').starts_with(|next| !ends.contains(&next)) {
                return Some(start);
            }
        }
        rest = rest.split_once(ends)?.1;
    }
}

pub(crate) fn check_width(line: usize, cells: &[String], width: usize, separator: u8) -> Parsed<()> {
    if cells.iter().skip(width).all(String::is_empty) {
        return Ok(());
    }
    Err((line, Problem::TooWide { found: cells.len(), width, separator: char::from(separator).escape_default() }))
}

pub(crate) fn records(content: &str, separator: u8, quoting: bool) -> impl Iterator<Item = Row> {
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

/// Where a table of two wanted columns has its data.
pub(crate) struct Layout {
    /// How many rows come before the data.
    pub skipped: usize,
    /// How many cells a row may have.
    pub width: usize,
    /// The places of the two columns.
    pub columns: [usize; 2],
}

/// The layout under the first of the first rows in which `find` finds the headings of two columns.
pub(crate) fn header(rows: &[Row], find: impl Fn(&Row) -> Option<[usize; 2]>) -> Option<Layout> {
    rows.iter()
        .take(FIRST_ROWS)
        .zip(1..)
        .find_map(|(row, skipped)| Some(Layout { skipped, width: row.1.len(), columns: find(row)? }))
}
