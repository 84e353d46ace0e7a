//! Tables of strings in CSV or TSV, with a column for each language.

mod cells;
mod headings;
mod sheet;
mod update;

use std::collections::HashMap;

use cells::{Row, Spelling};
use lichen_core::{LanguagePair, Result};
use sheet::Sheet;
use unicode_normalization::UnicodeNormalization;

use crate::codes::{Fragment, Part};
use crate::document::bilingual::{self, Bilingual, Filling, Message, Messages, Slot};
use crate::document::{FilePair, Filter, FormatKind, PassageInfo, Plan, Properties};
use crate::input::LineCounter;
use crate::{Changes, Document, FileLanguages, Pair, Units};

/// The filter for tables of strings.
pub(super) struct Csv;

impl Filter for Csv {
    fn properties(&self) -> Properties {
        Properties {
            name: "csv",
            endings: &["csv", "tsv"],
            description: "a table",
            kind: FormatKind::Bilingual,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        match plan.languages {
            Some(languages) => bilingual::read(self, plan, languages),
            None => Sheet::read(plan.document).map(drop),
        }
    }

    fn update(&self, source: Document, existing: Document, languages: &LanguagePair) -> Result<Document> {
        update::updated(&source, &existing, languages)
    }

    fn pairs(&self, document: &Document, languages: &LanguagePair) -> Result<Vec<Pair>> {
        bilingual::pairs(self, document, languages)
    }

    fn units(&self, files: FilePair) -> Result<Units> {
        bilingual::units(self, files)
    }

    fn written(&self, files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
        bilingual::written(self, files, changes)
    }

    fn languages(&self, document: &Document) -> FileLanguages {
        Sheet::read(document).map(|sheet| sheet.languages()).unwrap_or_default()
    }
}

impl Bilingual for Csv {
    fn messages(&self, files: FilePair) -> Result<Messages> {
        let document = files.target.unwrap_or(files.source);
        let sheet = Sheet::read(document)?;
        let columns = sheet.columns(files.languages)?;
        let lines = LineCounter::new(&document.text);
        let message = |(key, row): (String, &Row)| {
            let text = |column| row.text(column).map(|text| vec![Fragment::Text(text.to_owned())]);
            let trimmed = |column| row.text(column).map(|text| text.trim().to_owned());
            let source = text(Some(columns.source)).unwrap_or_default();
            let target = text(columns.target);
            let info = PassageInfo {
                at: row.start(),
                syntax: Spelling::of(sheet.dialect, &row.cells[columns.source]).inside,
                context: trimmed(columns.context).or_else(|| trimmed(columns.key)),
                ..PassageInfo::default()
            };
            Message {
                key,
                line: lines.line_at(row.start()),
                start: Some(row.start()),
                comment: trimmed(columns.comment),
                max_length: row.text(columns.max_length).and_then(limit),
                source: vec![source.clone()],
                translation: Vec::from_iter(target.clone()),
                slots: vec![Slot { source, info, is_missing: target.is_none(), target, old_source: None }],
                ..Message::default()
            }
        };
        Ok(Messages { live: sheet.keyed_rows(&columns)?.into_iter().map(message).collect(), ..Messages::default() })
    }

    fn fill(&self, plan: &mut Plan, languages: &LanguagePair, fillings: Vec<Filling>) -> Result<()> {
        let sheet = Sheet::read(plan.document)?;
        let columns = sheet.columns(languages)?;
        // Spreadsheets end their rows with CRLF, and the lines within a cell with LF.
        let mut cells = sheet.rows.iter().flat_map(|row| &row.cells);
        plan.has_crlf &= cells.any(|cell| plan.text[cell.span.clone()].contains("\r\n"));
        let contents = fillings.into_iter().filter_map(|one| Some((one.start, one.slots.into_iter().next()??)));
        let mut contents: HashMap<usize, Vec<Part>> = contents.collect();
        let adds_column = columns.target.is_none() && !contents.is_empty();
        let column = columns.target.unwrap_or(sheet.header().cells.len());
        for row in &sheet.rows {
            let content = match contents.remove(&row.start()) {
                Some(draft) => Spelling::of(sheet.dialect, &row.cells[columns.source]).cell(plan, draft),
                None if adds_column && sheet.is_header(row) => {
                    vec![Part::Written(sheet.new_heading(&columns, &languages.to))]
                }
                // Many readers want all rows to be as wide as the header.
                None if adds_column && row.cells.len() == column => Vec::new(),
                None => continue,
            };
            if let Some(cell) = row.cells.get(column) {
                plan.replace(cell.span.clone(), content);
            } else {
                let separators = sheet.dialect.separator.to_string().repeat(column + 1 - row.cells.len());
                plan.replace(row.end()..row.end(), [vec![Part::Written(separators)], content].concat());
            }
        }
        Ok(())
    }
}

/// The number that a cell such as `20`, `20.0` or `20 characters` begins with.
fn limit(cell: &str) -> Option<usize> {
    let number: f64 = cell.nfkc().collect::<String>().split_whitespace().next()?.parse().ok()?;
    (number.is_finite() && number >= 1.0).then_some(number as usize)
}
