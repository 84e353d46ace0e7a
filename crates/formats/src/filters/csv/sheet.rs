//! A table's header, and which of its columns hold what.

use std::cmp::Reverse;
use std::collections::HashMap;

use lichen_core::{Error, Language, LanguagePair, Result};

use super::cells::{Cell, Dialect, Row};
use super::headings::{self, Heading};
use crate::document::bilingual::Keys;
use crate::languages::nearness;
use crate::table::{self, FIRST_ROWS, Problem};
use crate::{Document, FileLanguages, input};

pub(super) struct Sheet<'a> {
    document: &'a Document,
    pub dialect: Dialect,
    /// The header and the rows under it. Any titles above it are left out.
    pub rows: Vec<Row>,
    pub headings: Vec<Heading>,
}

/// The places of the columns that bear on one pair of languages.
pub(super) struct Columns {
    pub source: usize,
    /// `None` if the language has no column yet.
    pub target: Option<usize>,
    pub key: Option<usize>,
    pub context: Option<usize>,
    pub comment: Option<usize>,
    pub max_length: Option<usize>,
}

/// A row that could be the header, if the table has some separator.
struct Candidate {
    separator: char,
    place: usize,
    headings: Vec<Heading>,
    /// How many of the headings are understood.
    known: usize,
}

impl<'a> Sheet<'a> {
    pub fn read(document: &'a Document) -> Result<Self> {
        let Document { path, text, .. } = document;
        let Some(Candidate { separator, place, headings, .. }) = header(document) else {
            let problem = "no row names a language; head the columns with codes such as \"en\" and \"de\", or add \
                           --format text if it holds nothing but lines of text";
            return Err(Error::at_line(path, 1, problem));
        };
        let plain = text.replace("\r\n", "\n").replace('\r', "\n");
        let misquoted = table::misquoted(&plain, separator as u8);
        if let Some(at) = misquoted.filter(|_| separator != '\t') {
            let problem = "a cell here begins with a quotation mark and does not end with one; quote all of it, and \
                           double the marks inside";
            return Err(Error::at_line(path, input::line_at(&plain, at), problem));
        }
        // In TSV a quotation mark is text, unless the file is just as a spreadsheet would have quoted it.
        let dialect = Dialect { separator, quotes: misquoted.is_none() };
        let mut rows = dialect.rows(text, usize::MAX);
        rows.retain(|row| row.start() >= place);
        if rows.first().is_none_or(|header| header.cells.len() != headings.len()) {
            let problem = "the header's quotation marks are not like those of the rows; save the table again";
            return Err(Error::at_line(path, input::line_at(text, place), problem));
        }
        // Spaces after the header's separators show that those in the rows are layout too.
        if rows[0].cells.iter().any(|cell| !cell.is_quoted && cell.text.trim() != cell.text) {
            let bare = rows.iter_mut().flat_map(|row| &mut row.cells).filter(|cell| !cell.is_quoted);
            bare.for_each(|cell| cell.text = cell.text.trim().to_owned());
        }
        let sheet = Self { document, dialect, rows, headings };
        let width = sheet.headings.len();
        let is_too_wide = |row: &&Row| (width..row.cells.len()).any(|column| row.text(Some(column)).is_some());
        let Some(row) = sheet.rows.iter().find(is_too_wide) else { return Ok(sheet) };
        Err(sheet.error(row, Problem::TooWide { found: row.cells.len(), width, separator: separator.escape_default() }))
    }

    pub fn header(&self) -> &Row {
        &self.rows[0]
    }

    /// Whether a row is the header, which tables that were joined have again.
    pub fn is_header(&self, row: &Row) -> bool {
        row.cells.iter().map(|cell| &cell.text).eq(self.header().cells.iter().map(|cell| &cell.text))
    }

    /// The languages that head columns. The source is taken to be the fullest, or the first of those that are as full.
    pub fn languages(&self) -> FileLanguages {
        let mut named = Vec::from_iter(self.language_columns());
        let filled = |column| self.rows.iter().filter(|row| row.text(Some(column)).is_some()).count();
        let fullest = (0..named.len()).min_by_key(|&place| Reverse(filled(named[place].0)));
        let source = fullest.filter(|_| self.column(&Heading::Source).is_none()).map(|place| named.remove(place).1);
        FileLanguages { source: source.cloned(), targets: named.into_iter().map(|(_, one)| one.clone()).collect() }
    }

    pub fn columns(&self, languages: &LanguagePair) -> Result<Columns> {
        let LanguagePair { from, to } = languages;
        let sources = self.language_columns().filter(|(_, found)| *found != to);
        let source = sources.filter_map(|(column, found)| Some((Reverse(nearness(found, from)?), column))).min();
        let Some(source) = source.map(|(_, column)| column).or_else(|| self.column(&Heading::Source)) else {
            return Err(self.error(self.header(), format_args!("no column is headed {from}; head the sources so")));
        };
        // `pt-PT` may serve as a memory for `pt-BR`, but its column is not the place for the other's drafts.
        let others = || self.language_columns().filter(|&(column, _)| column != source);
        let named = others().filter(|(_, found)| found.is_equivalent(to)).min_by_key(|(_, found)| *found != to);
        // A rare code is a heading only to one who asks for it.
        let is_spelled = |&column: &usize| self.headings[column] == Heading::Other && self.heading(column) == to.tag();
        let target = (named.map(|(column, _)| column))
            .or_else(|| (0..self.headings.len()).find(is_spelled))
            .or_else(|| self.column(&Heading::Target).filter(|_| others().next().is_none()));
        for column in [Some(source), target].into_iter().flatten() {
            let heading = &self.headings[column];
            if heading.has_texts() && self.headings.iter().filter(|&other| other == heading).count() > 1 {
                return Err(self.error(self.header(), Problem::SameHeading(self.heading(column).to_owned())));
            }
        }
        let is_unclear = |heading: &Heading| matches!(heading, Heading::About(found) if found.code() == to.code());
        if let Some(column) = self.headings.iter().position(is_unclear).filter(|_| target.is_none()) {
            let heading = self.heading(column);
            let problem =
                format_args!("cannot tell whether \"{heading}\" is {to}; head that language's column \"{to}\"");
            return Err(self.error(self.header(), problem));
        }
        Ok(Columns {
            source,
            target,
            key: self.column(&Heading::Key),
            context: self.column(&Heading::Context),
            comment: self.column(&Heading::Comment),
            max_length: self.column(&Heading::MaxLength),
        })
    }

    /// The rows that have a source, each after its unit's key. One that has no key is known by its context and source.
    pub fn keyed_rows(&self, columns: &Columns) -> Result<Vec<(String, &Row)>> {
        let mut keys = Keys::default();
        let mut seen = HashMap::new();
        let mut rows = Vec::new();
        for row in self.rows.iter().filter(|row| !self.is_header(row)) {
            let text = |column| row.text(column).map(str::trim);
            let Some(source) = text(Some(columns.source)) else { continue };
            let Some(key) = text(columns.key) else {
                rows.push((keys.unique([text(columns.context), Some(source)]), row));
                continue;
            };
            let first: &Row = seen.entry((key, text(columns.context))).or_insert(row);
            if first.text(Some(columns.source)).map(str::trim) != Some(source) {
                let line = input::line_at(&self.document.text, first.start());
                return Err(self.error(row, format_args!("line {line} has this key too; remove one of the two")));
            }
            rows.push((keys.unique([Some(key)]), row));
        }
        Ok(rows)
    }

    /// The header's cell for a new language.
    pub fn new_heading(&self, columns: &Columns, language: &Language) -> String {
        let has_region = |(_, found): &(usize, &Language)| !found.subtags().is_empty();
        let model = self.language_columns().find(has_region).map_or(columns.source, |(column, _)| column);
        let heading = headings::like(self.heading(model), language);
        if self.header().cells[model].is_quoted { format!("\"{heading}\"") } else { heading }
    }

    pub fn heading(&self, column: usize) -> &str {
        self.header().cells[column].text.trim()
    }

    fn column(&self, heading: &Heading) -> Option<usize> {
        // A table may have both a `name` and a `key`.
        let columns = (0..self.headings.len()).filter(|&column| self.headings[column] == *heading);
        columns.min_by_key(|&column| !self.heading(column).to_lowercase().contains("key"))
    }

    fn language_columns(&self) -> impl Iterator<Item = (usize, &Language)> {
        self.headings.iter().enumerate().filter_map(|(column, heading)| match heading {
            Heading::Language(language) => Some((column, language)),
            _ => None,
        })
    }

    fn error(&self, row: &Row, problem: impl std::fmt::Display) -> Error {
        Error::at_line(&self.document.path, input::line_at(&self.document.text, row.start()), problem)
    }
}

/// The first row that heads a column of texts and some other, under any separator, or else one that heads only that.
fn header(document: &Document) -> Option<Candidate> {
    let is_tsv = input::extension(&document.path) == "tsv";
    let mut best: Option<Candidate> = None;
    let rank = |one: &Candidate| (one.known < 2, one.place, Reverse(one.known), Reverse(one.headings.len()));
    let separators = if is_tsv { ['\t', ',', ';', '|'] } else { [',', ';', '\t', '|'] };
    for separator in separators.into_iter().filter(|&one| one == separators[0] || document.text.contains(one)) {
        for row in (Dialect { separator, quotes: true }).rows(&document.text, FIRST_ROWS) {
            if best.as_ref().is_some_and(|best| best.known > 1 && best.place < row.start()) {
                break;
            }
            let headings = headings::of_row(row.cells.iter().map(|cell| &*cell.text));
            let known = headings.iter().filter(|&heading| *heading != Heading::Other).count();
            // A lone word such as "No" or "It" is a text, and no language's code.
            let is_word = |cell: &Cell| {
                cell.text.len() < 4 && cell.text.contains(char::is_uppercase) && cell.text.contains(char::is_lowercase)
            };
            if known < 2 && row.cells.iter().zip(&headings).any(|(cell, heading)| heading.has_texts() && is_word(cell))
            {
                continue;
            }
            let candidate = Candidate { separator, place: row.start(), headings, known };
            let is_better = best.as_ref().is_none_or(|best| rank(&candidate) < rank(best));
            if is_better && candidate.headings.iter().any(Heading::has_texts) {
                best = Some(candidate);
            }
        }
    }
    best
}
