//! Pairs in the columns of CSV, TSV or a workbook.

use std::collections::BTreeSet;
use std::path::Path;

use encoding_rs::UTF_8;
use lichen_core::{Error, Language, LanguagePair, Nearness, Result};

use super::{MemoryFile, Outcome, Pair, Unusable, workbook};
use crate::languages::{choose, names, nearness};
use crate::table::{self, FIRST_ROWS, Parsed, Problem, Row};
use crate::{Tally, input};

const SIDE_NAMES: [&[&str]; 2] = [&["source", "src", "msgid", "original"], &["target", "tgt", "msgstr", "translation"]];
const CONTEXT_NAMES: [&str; 3] = ["context", "msgctxt", "key"];

pub(crate) struct Columns {
    /// The header's place among the rows.
    pub header: Option<usize>,
    pub sides: [usize; 2],
    nearness: Nearness,
}

/// A file's tables that have the two languages, and the rows that lie outside them.
#[derive(Default)]
pub(crate) struct Tables {
    pub found: Vec<(Vec<Row>, Columns)>,
    pub skipped: Tally,
}

/// A file's tables, or else the line at which its columns are unclear.
type Found = Result<std::result::Result<Tables, usize>>;

impl Tables {
    fn add(&mut self, rows: Vec<Row>, columns: Columns) {
        self.skipped.add(columns.header.unwrap_or(0), "above the header");
        self.found.push((rows, columns));
    }
}

/// The tables of a workbook, or of CSV or TSV, whichever the file's name says.
pub(crate) fn of_file(path: &Path, wanted: &LanguagePair, may_guess: bool) -> Found {
    if input::extension(path) == "xlsx" {
        of_workbook(path, wanted, may_guess)
    } else {
        of_text(path, wanted, may_guess)
    }
}

/// Reads a file of tables as a memory.
pub(super) fn read(path: &Path, wanted: &LanguagePair, may_guess: bool) -> Outcome {
    let read = |Tables { found, skipped }| {
        let mut file = MemoryFile { skipped, ..MemoryFile::new(path) };
        found.into_iter().for_each(|(rows, columns)| add(rows, &columns, &mut file));
        file
    };
    Ok(of_file(path, wanted, may_guess)?.map(read).map_err(|line| {
        let problem = format_args!("{}, or give plain text with --parallel SRC TGT", unclear(wanted));
        Unusable {
            reason: "with no header for these languages",
            error: Error::at_line(path, line, problem).of_other_languages(),
        }
    }))
}

/// Reads CSV or TSV. With `may_guess`, two columns with no header are the source and the target.
fn of_text(path: &Path, wanted: &LanguagePair, may_guess: bool) -> Found {
    let content = input::decoded(path, &input::whole(path)?, UTF_8)?.replace("\r\n", "\n").replace('\r', "\n");
    let refuse = |(line, message): (usize, Problem)| Error::at_line(path, line, message);
    let gives_header = |&separator: &u8| {
        let rows: Vec<Row> = table::records(&content, separator, true).take(FIRST_ROWS).collect();
        !matches!(columns_by_header(&rows, wanted), Ok(None))
    };
    let separator = match [b'\t', b';', b',', b'|'].into_iter().find(gives_header) {
        Some(separator) => separator,
        None if !may_guess => return Ok(Err(1)),
        None => table::separator(&content),
    };
    let rows = table::rows(&content, separator).map_err(refuse)?;
    if let Some(at) = table::misquoted(&content, separator).filter(|_| separator != b'\t') {
        let problem =
            "a cell here goes on after its closing quotation mark; quote all of it, and double the marks inside";
        return Err(Error::at_line(path, input::line_at(&content, at), problem));
    }
    let Some(columns) =
        columns_by_header(&rows, wanted).map_err(refuse)?.or_else(|| columns_without_header(&rows, wanted))
    else {
        return Ok(Err(rows.iter().find(|row| row.1.len() > 2).map_or(1, |row| row.0)));
    };
    if let Some(header) = columns.header {
        let width = rows[header].1.len();
        rows[header..]
            .iter()
            .try_for_each(|row| table::check_width(row.0, &row.1, width, separator))
            .map_err(refuse)?;
    }
    let mut tables = Tables::default();
    tables.add(rows, columns);
    Ok(Ok(tables))
}

fn of_workbook(path: &Path, wanted: &LanguagePair, may_guess: bool) -> Found {
    let mut tables = Tables::default();
    let mut others = Vec::new();
    for (name, rows) in workbook::sheets(path)?.into_iter().filter(|sheet| !sheet.1.is_empty()) {
        let refuse = |(row, message)| Error::in_file(path, format_args!("sheet {name}, row {row}: {message}"));
        match columns_by_header(&rows, wanted).map_err(refuse)? {
            Some(columns) => tables.add(rows, columns),
            None => others.push(rows),
        }
    }
    if tables.found.is_empty() {
        let only = others.pop().filter(|_| may_guess && others.is_empty());
        let Some((columns, rows)) = only.and_then(|rows| Some((columns_without_header(&rows, wanted)?, rows))) else {
            return Ok(Err(1));
        };
        tables.add(rows, columns);
    }
    tables.skipped.add(others.iter().map(Vec::len).sum(), "on sheets with no header for these languages");
    Ok(Ok(tables))
}

pub(crate) fn unclear(LanguagePair { from, to }: &LanguagePair) -> String {
    format!(
        "cannot tell which columns hold {from} and {to}; head them \"{from}\" and \"{to}\", or \"source\" and \"target\""
    )
}

fn add(rows: Vec<Row>, &Columns { header, sides, nearness }: &Columns, file: &mut MemoryFile) {
    let find = |name: &&str| rows[header?].1.iter().position(|cell| cell.eq_ignore_ascii_case(name));
    let context = CONTEXT_NAMES.iter().find_map(find);
    let fuzzy = find(&"fuzzy");
    let names = header.map(|header| rows[header].1.clone());
    file.lacks_header = header.is_none();
    // Tables that were joined have the header again.
    for (_, mut cells) in rows.into_iter().skip(header.unwrap_or(0)).filter(|row| Some(&row.1) != names.as_ref()) {
        let mut take = |at: Option<usize>| cells.get_mut(at?).map(std::mem::take).filter(|cell| !cell.is_empty());
        let is_fuzzy = take(fuzzy).is_some_and(|cell| matches!(&*cell.to_lowercase(), "true" | "yes" | "1"));
        match sides.map(|at| take(Some(at))) {
            [Some(_), Some(_)] if is_fuzzy => file.skipped.add(1, "fuzzy"),
            [Some(source), Some(target)] => {
                file.found.push(((nearness, 0), Pair { source, target, context: take(context), ..Pair::default() }))
            }
            _ => file.skipped.add(1, "with a blank side"),
        }
    }
}

/// The columns of the first row that names both languages, or else both sides.
fn columns_by_header(rows: &[Row], wanted: &LanguagePair) -> Parsed<Option<Columns>> {
    let languages = HeadingMatcher::both(wanted);
    for (at, (line, cells)) in rows.iter().take(FIRST_ROWS).enumerate() {
        let by_language =
            cells.iter().map(|cell| languages.each_ref().map(|one| nearness(&one.read(cell)?, one.language)));
        let by_side = cells.iter().map(|cell| {
            let name = cell.to_lowercase();
            let name = if name == "term" { "source" } else { name.trim_end_matches("term") };
            SIDE_NAMES.map(|names| names.contains(&name.trim_end_matches("text").trim_end_matches([' ', '_'])))
        });
        for ratings in
            [by_language.collect::<Vec<_>>(), by_side.map(|is| is.map(|is| is.then_some(Nearness::Same))).collect()]
        {
            let Some((sides, nearness)) = choose(&ratings) else { continue };
            let is_twin = |&other: &usize| {
                !sides.contains(&other) && sides.iter().any(|&side| cells[side].eq_ignore_ascii_case(&cells[other]))
            };
            if let Some(twin) = (0..cells.len()).find(is_twin) {
                return Err((*line, Problem::SameHeading(cells[twin].clone())));
            }
            return Ok(Some(Columns { header: Some(at), sides, nearness }));
        }
    }
    Ok(None)
}

/// Whether a heading such as `de` or `German` names the language.
pub(crate) fn heads(heading: &str, language: &Language) -> bool {
    let sought = HeadingMatcher { language, names: names(language, &[language]) };
    sought.read(heading).is_some_and(|found| nearness(&found, language).is_some())
}

struct HeadingMatcher<'a> {
    language: &'a Language,
    names: Vec<String>,
}

impl<'a> HeadingMatcher<'a> {
    fn both(wanted: &'a LanguagePair) -> [Self; 2] {
        let both = [&wanted.from, &wanted.to];
        both.map(|language| Self { language, names: names(language, &both) })
    }

    /// What a heading such as `de_DE`, `Deutsch`, `German (CH)` or `Target [de]` names, unless it is another language's
    /// name.
    fn read(&self, heading: &str) -> Option<Language> {
        let (name, note) = heading.split_once(['(', '[', ':']).unwrap_or((heading, ""));
        let name = name.trim().to_lowercase();
        let note = note.trim_end_matches([')', ']']).trim();
        if self.names.contains(&name) {
            let code = self.language.code();
            let spelled = [note, &format!("{code}-{note}"), code].map(|text| text.parse::<Language>().ok());
            return spelled.into_iter().flatten().find(|found| found.nearness(self.language).is_some());
        }
        let is_side = name == "term" || SIDE_NAMES.iter().any(|names| names.contains(&&*name));
        // `de_comment` is no code.
        let is_code =
            |found: &Language| found.subtags().iter().all(|subtag| matches!(subtag.len(), 2 | 3) || is_script(subtag));
        if is_side { note } else { heading }.parse().ok().filter(is_code)
    }
}

fn is_script(subtag: &str) -> bool {
    matches!(subtag, "Latn" | "Cyrl" | "Hans" | "Hant" | "Arab" | "Deva" | "latin" | "cyrillic")
}

/// The only two columns that are filled, unless their first row looks like a header for other languages.
fn columns_without_header(rows: &[Row], wanted: &LanguagePair) -> Option<Columns> {
    let filled =
        rows.iter().flat_map(|row| row.1.iter().enumerate().filter(|cell| !cell.1.is_empty()).map(|cell| cell.0));
    let sides: [usize; 2] = filled.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().try_into().ok()?;
    let first = rows.iter().find(|row| sides.iter().all(|&at| row.1.get(at).is_some_and(|cell| !cell.is_empty())))?;
    let headings = sides.map(|at| &first.1[at]);
    let languages = HeadingMatcher::both(wanted);
    let is_wanted = |cell: &&String| {
        languages.iter().any(|one| one.read(cell).is_some_and(|found| found.nearness(one.language).is_some()))
    };
    let is_code = |cell: &&String| {
        cell.split(['-', '_']).next().is_some_and(|code| code.len() == 2)
            && cell.parse::<Language>().is_ok_and(|found| found.english_name().is_some())
    };
    let is_header = headings.iter().any(is_wanted) || headings.iter().all(is_code);
    (!is_header).then_some(Columns { header: None, sides, nearness: Nearness::Same })
}
